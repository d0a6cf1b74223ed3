# One-task jobs, one for every 1,000 rows: through Kafka on two workers, against Spring Batch launching in process.
jobs=$(((ROWS + 999) / 1000))
start_broker
mkdir "$SCRATCH/data/jobs"
echo '{"name": "task", "parameters": {"round": {}, "n": {"type": "long"}},
       "steps": [{"name": "task", "task": {"type": "sql", "sql": "INSERT INTO target VALUES (:n)"}}]}' \
    >"$SCRATCH/data/jobs/task.json"
start_workers 2 "$TRANCHE" worker --schema launches --topic-prefix launches --jobs "$SCRATCH/data/jobs"
reset() { run_sql 'DROP TABLE IF EXISTS target' 'CREATE TABLE target (n bigint)'; }
contender "$jobs jobs through Kafka" requests launches "$jobs"
contender 'Spring, less start-up' spring job Launches "$jobs" 'INSERT INTO target VALUES (?)'
