# shellcheck shell=bash
# Times a case's contenders in turn, checks their results and prints their rows of the table.

# contender LABEL PEER [ARGUMENT...]: for a case's file. Times are compared with the first contender's.
contender() {
    LABELS+=("$1")
    CALLS+=("$(printf '%q ' "${@:2}")")
}

# The steps that a case or a peer may replace.
reset() { reset_target; }
outcome() { digest target; }
elapsed() { echo "$1"; }

# Prints microseconds, peak kilobytes and the outcome. A subshell keeps one peer's functions from the next.
time_once() (
    local start end

    reset
    eval "set -- $1"
    # shellcheck source=/dev/null
    source "$ROOT/bench/peers/$1.sh" "${@:2}"
    run_sql CHECKPOINT
    start=${EPOCHREALTIME/./}
    /usr/bin/time -f %M -o "$SCRATCH/peak" "${COMMAND[@]}" >"$SCRATCH/out" 2>"$SCRATCH/err" ||
        die "${COMMAND[*]} failed: $(tail "$SCRATCH/err")"
    end=${EPOCHREALTIME/./}
    echo -n "$(elapsed $((end - start))) $(<"$SCRATCH/peak") "
    outcome
)

median_of() {
    sort -n "$1" | awk '{ t[NR] = $1 } END { printf "%d\n", (t[int((NR + 1) / 2)] + t[int(NR / 2) + 1]) / 2 }'
}

print_heading() {
    printf '| %-30s | %-24s | %8s | %15s | %6s | %7s |\n' case contender 'median s' 'fastest-slowest' ratio 'peak MB'
    echo '|--------------------------------|--------------------------|---------:|----------------:|-------:|--------:|'
}

print_rows() {
    local i

    for i in "${!LABELS[@]}"; do
        sort -n "$SCRATCH/times.$i" | LABEL=${LABELS[i]} awk -v name="$1" \
            -v median="$(median_of "$SCRATCH/times.$i")" -v first="$(median_of "$SCRATCH/times.0")" '
            NR == 1 { fastest = $1 }
            { slowest = $1; if ($2 > peak) peak = $2 }
            END { printf "| %-30s | %-24s | %8.3f | %15s | %6.2f | %7.1f |\n", name, ENVIRON["LABEL"], median / 1e6,
                  sprintf("%.3f-%.3f", fastest / 1e6, slowest / 1e6), median / first, peak / 1024 }'
    done
}

# A new server has yet to create its WAL files and touch its buffers, which would count against whoever goes first.
warm_server() {
    run_sql "CREATE TABLE warming AS SELECT repeat('x', 250) FROM generate_series(1, least($ROWS, 2000000))" \
        'DROP TABLE warming' CHECKPOINT
}

# race CASE[:SHAPE[:ROWS]]
race() {
    local name given size
    IFS=: read -r name given size <<<"$1"
    SHAPE=${given:-typed} ROWS=${size:-$ROWS} race_case "$1" "$name"
}

# race_case LABEL CASE
race_case() (
    local round i result time peak found expected=''
    KEYED='' LABELS=() CALLS=()
    mkdir -p "$SCRATCH"/{data,input}
    # Cases in a row share their input, but the largest would not all fit on a disk.
    find "$SCRATCH/input" -type f ! -name "$SHAPE.$ROWS.*csv" -delete
    run_sql 'DROP SCHEMA public CASCADE; CREATE SCHEMA public'
    create_types
    # shellcheck source=/dev/null
    source "$ROOT/bench/cases/$2.sh"
    rm -f "$SCRATCH"/times.*
    for ((round = 0; round < REPEATS; round++)); do
        for i in "${!LABELS[@]}"; do
            result=$(time_once "${CALLS[i]}")
            read -r time peak found <<<"$result"
            [[ $found == "${expected:=$found}" ]] || die "$1: ${LABELS[i]} left $found, but ${LABELS[0]} left $expected"
            echo "$time $peak" >>"$SCRATCH/times.$i"
        done
    done
    print_rows "$1"
    rm -rf "${SCRATCH:?}/data"
)
