# Commands on a repository of a thousand executions, and of a million.
given_job ping '"task": {"type": "sql", "sql": "SELECT 1"}'
"$TRANCHE" run ping &>/dev/null

# Copies the first execution, with all that belongs to it, until there are this many.
grow_to() {
    run_sql "\\set total $1" "\\i $ROOT/bench/probes/history.sql" 'VACUUM ANALYZE' CHECKPOINT >/dev/null
}

for total in 1000 1000000; do
    grow_to "$total"
    figure "$total executions: run" "$(median_ms "$TRANCHE" run ping n=@N@)"
    figure "$total executions: status" "$(median_ms "$TRANCHE" status)"
    figure "$total executions: history JOB" "$(median_ms "$TRANCHE" history ping)"
    figure "$total executions: a sweep, through psql" "$(median_ms run_sql "SELECT tranche.tranche_sweep('{\"overdue_ms\": 0}')")"
done
