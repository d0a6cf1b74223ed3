# shellcheck shell=bash
# Generated input, and the table `target` that it is loaded into. Both follow the file shapes/$SHAPE, in which
# each line is a column: its name, its kind in generate.c, and its SQL type. The first column is the key.

run_sql() {
    psql "$TRANCHE_DB" -XAtq -v ON_ERROR_STOP=1 -c 'SET client_min_messages = warning' -c "$1"
}

build_generator() {
    cc -O2 -o "$SCRATCH/generate" "$ROOT/bench/generate.c"
}

# generate SHAPE [OPTION...]
generate() {
    local columns

    mapfile -t columns < <(awk '{ print $1 ":" $2 }' "$ROOT/bench/shapes/$1")
    "$SCRATCH/generate" "${@:2}" "${columns[@]}"
}

# input [OPTION...]: prints the path of a file of $ROWS rows, made on first use.
input() {
    local options="$*"
    local path=$SCRATCH/$SHAPE${options// /}.csv

    [[ -f $path ]] || generate "$SHAPE" -n "$ROWS" "$@" >"$path"
    echo "$path"
}

# create_table NAME SHAPE
create_table() {
    run_sql "CREATE TABLE public.$1 ($(awk '{ $2 = ""; print }' "$ROOT/bench/shapes/$2" | paste -sd,))"
}

reset_target() {
    run_sql "DROP TABLE IF EXISTS target"
    create_table target "$SHAPE"
    [[ -z $KEYED ]] || run_sql "ALTER TABLE target ADD PRIMARY KEY ($(awk '{ print $1; exit }' "$ROOT/bench/shapes/$SHAPE"))"
}

# digest TABLE: the same for the same rows in any order.
digest() {
    run_sql "SELECT count(*) || ' rows, hash ' || coalesce(sum(hashtextextended(t::text, 0)), 0) FROM $1 AS t"
}
