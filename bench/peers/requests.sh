# requests NAME COUNT: publishes COUNT requests for the job `task` to the workers whose schema and topic prefix are
# NAME, and waits until every execution has ended.
seq -f "{\"job\": \"task\", \"parameters\": {\"round\": \"$BASHPID\", \"n\": %.0f}}" "$2" >"$SCRATCH/requests"
last=$(run_sql "SELECT coalesce(max(job_execution_id), 0) + $2 FROM $1.tranche_execution")
COMMAND=(psql "$TRANCHE_DB" -Xq -v ON_ERROR_STOP=1
    -c "\\! kcat -P -b $TRANCHE_BROKERS -t $1.launch -X sticky.partitioning.linger.ms=0 -l '$SCRATCH/requests'"
    -c "SET statement_timeout = '30min'"
    -c "DO 'BEGIN WHILE (SELECT coalesce(max(job_execution_id), 0) FROM $1.tranche_execution) < $last
                  OR EXISTS (SELECT FROM $1.tranche_execution WHERE stage <> ''ended'') LOOP
            PERFORM pg_sleep(0.02); COMMIT; END LOOP; END'")
