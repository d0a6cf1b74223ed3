# What new connections cost a load of a thousand rows: its time from launch to end, in a `run` and on a worker.
SHAPE=typed ROWS=1000
mkdir -p "$SCRATCH/input"
create_table target
given_job load '"read": {"type": "csv", "path": "'"$(input)"'"}, "write": {"type": "table", "table": "target"}'
start_broker
start_workers 1 "$TRANCHE" worker

# launch_to_end MEASURE ARGUMENT...
launch_to_end() {
    local round last
    last=$(run_sql 'SELECT coalesce(max(job_execution_id), 0) FROM tranche.batch_job_execution')
    for ((round = 0; round < 8 * REPEATS; round++)); do
        "$TRANCHE" "${@:2}" load --next &>/dev/null
    done
    figure "$1" "$(run_sql "
        SELECT round(extract(epoch FROM percentile_cont(0.5) WITHIN GROUP (ORDER BY end_time - create_time)) * 1000, 1)
            || ' ms'
        FROM tranche.batch_job_execution WHERE job_execution_id > $last")"
}
launch_to_end 'launch to end on the new connections of a run' run
launch_to_end 'launch to end on those of a worker' submit --wait
figure 'a process that only prints its version: tranche' "$(REPEATS=41 median_ms "$TRANCHE" --version)"
figure 'a process that only connects: psql' "$(REPEATS=41 median_ms psql "$TRANCHE_DB" -Xc '')"
