# A step whose processor waits, on one worker and on sixteen, each with one slot.
run_sql 'CREATE TABLE target (id int, waited bool)'
given_job wait '"read": {"type": "query", "sql": "SELECT :n::int AS id", "ranges": "SELECT generate_series(1, 16) AS n"},
    "process": {"type": "sql", "sql": "SELECT pg_sleep(4 + 0 * :id::int) IS NOT NULL AS waited"},
    "write": {"type": "table", "table": "target"}'
start_broker
for workers in 1 16; do
    start_workers "$workers" "$TRANCHE" worker --slots 1
    figure "workers: $workers" "$(REPEATS=1 median_ms "$TRANCHE" submit wait --next --wait)"
done
