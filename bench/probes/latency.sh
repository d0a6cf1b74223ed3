# From publishing a request to its first step's start, on an idle worker; and that worker's memory.
given_job ping '"task": {"type": "sql", "sql": "SELECT 1"}'
start_broker
start_workers 1 "$TRANCHE" worker
for ((round = 0; round < 20 * REPEATS; round++)); do
    "$TRANCHE" submit ping --next --wait &>/dev/null
done
# A request's origin ends in the message's timestamp, in whole milliseconds.
figure 'publish to first step started, median' "$(run_sql "
    SELECT round(percentile_cont(0.5) WITHIN GROUP (
        ORDER BY extract(epoch FROM start_time) * 1000 - split_part(origin, '/', 4)::bigint)::numeric, 1) || ' ms'
    FROM tranche.tranche_request JOIN tranche.batch_step_execution USING (job_execution_id)")"
figure 'resident memory of the idle worker' "$(awk '/^VmRSS/ { printf "%.1f MB", $2 / 1024 }' "/proc/${WORKERS[0]}/status")"
