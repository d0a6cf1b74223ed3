# shellcheck shell=bash
# Generated input, and tables for it, in the shape that SHAPE names. Every shape starts with its key, `id`, and
# has a `quantity`.

# run_sql STATEMENT...: in one session.
run_sql() {
    local statement options=()

    for statement in 'SET client_min_messages = warning' 'SET search_path = public' "$@"; do
        options+=(-c "$statement")
    done
    psql "$TRANCHE_DB" -XAtq -v ON_ERROR_STOP=1 "${options[@]}"
}

# columns TEMPLATE [SEPARATOR]: the template for each column, with NAME, KIND and TYPE filled in.
columns() {
    TEMPLATE=$1 awk -v separator="${2:-, }" '{
        count = split($1, name, "*") > 1 ? name[2] : 1
        kind = $2
        sub(/^[^ ]+ +[^ ]+ +/, "")
        for (i = 1; i <= count; i++) {
            text = ENVIRON["TEMPLATE"]
            gsub("NAME", name[1] (count > 1 ? i : ""), text); gsub("KIND", kind, text); gsub("TYPE", $0, text)
            printf "%s%s", (printed++ ? separator : ""), text
        }
    }' "$ROOT/bench/shapes/$SHAPE.columns"
}

build_generator() {
    cc -O2 -o "$SCRATCH/generate" "$ROOT/bench/generate.c"
}

generate() {
    columns NAME:KIND ' ' | xargs "$SCRATCH/generate" "$@"
}

# input [OPTION...]: prints the path of a file of $ROWS rows, made on first use.
input() {
    local variant="$*"
    local path=$SCRATCH/input/$SHAPE.$ROWS.${variant// /}csv

    [[ -f $path ]] || generate -n "$ROWS" "$@" >"$path"
    echo "$path"
}

# copy_from TABLE FILE: prints the command for psql.
copy_from() {
    echo "\\copy $1 FROM '$2' (FORMAT csv, HEADER)"
}

create_types() {
    [[ ! -f $ROOT/bench/shapes/$SHAPE.sql ]] || run_sql "$(<"$ROOT/bench/shapes/$SHAPE.sql")"
}

create_table() {
    run_sql "DROP TABLE IF EXISTS $1" "CREATE TABLE $1 ($(columns 'NAME TYPE'))"
}

reset_target() {
    create_table target
    [[ -z $KEYED ]] || run_sql 'ALTER TABLE target ADD PRIMARY KEY (id)'
}

# digest TABLE: the same for the same rows in any order.
digest() {
    run_sql "SELECT count(*) || ' rows, hash ' || coalesce(sum(hash_record_extended(t, 0)), 0) FROM $1 AS t"
}
