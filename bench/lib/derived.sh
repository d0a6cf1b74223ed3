# shellcheck shell=bash
# What several cases make from the generated input.

# The table `source`, holding the input.
create_source() {
    create_table source
    run_sql "$(copy_from source "$(input)")" 'VACUUM ANALYZE source'
}

# lines_of EXPRESSION: a line for each row of `source`.
lines_of() {
    run_sql '\set FETCH_COUNT 10000' "SELECT $1 FROM source ORDER BY id"
}

# A target that holds yesterday's version of the input: a twentieth of its rows are missing, a twentieth are no
# longer in it, and a tenth differ.
reset_to_yesterday() {
    reset_target
    run_sql "$(copy_from target "$(input)")" 'UPDATE target SET id = -id WHERE id % 20 = 0' \
        'UPDATE target SET quantity = -1 WHERE id % 10 = 1' 'VACUUM ANALYZE target'
}

# reset_to_changed N: a target that holds every Nth row of the input, each with another quantity.
reset_to_changed() {
    reset_target
    run_sql "$STAGE" "$(copy_from staged "$(input)")" "INSERT INTO target SELECT $(columns NAME | sed 's/, quantity/, -1/')
        FROM staged WHERE id % $1 = 0" 'VACUUM ANALYZE target'
}

# Statements for psql that copy the input into a temporary table and merge it into the target.
STAGE='CREATE TEMP TABLE staged (LIKE target)'
merge_staged() {
    echo "INSERT INTO target SELECT * FROM staged ON CONFLICT (id) DO UPDATE SET $(columns 'NAME = excluded.NAME')"
}

# job_file STEP_MEMBERS: prints the path of the one-step job `bench`, whose `file` parameter is optional.
job_file() {
    mkdir -p "$SCRATCH/jobs"
    echo '{"name": "bench", "parameters": {"file": {"type": "file", "required": false}},' \
        "\"steps\": [{\"name\": \"load\", \"write\": {\"type\": \"table\", \"table\": \"target\"}, $1}]}" \
        >"$SCRATCH/jobs/bench.json"
    echo "$SCRATCH/jobs/bench.json"
}

# Kafka, until the case or probe ends; its workers end with it.
start_broker() {
    local exports

    trap 'stop_workers; "$ROOT/scripts/services" down kafka' EXIT
    exports=$("$ROOT/scripts/services" up kafka --owner $$)
    eval "$exports"
}
