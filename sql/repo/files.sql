-- The newest $3 files that were loaded in whole or in part, of the job $1 and with $2 in their names where those are
-- not NULL.
SELECT json_strip_nulls(json_build_object(
    'job', job_name, 'execution_id', job_execution_id, 'instance_id', job_instance_id, 'name', name, 'size', size,
    'digest', digest, 'time', to_char(changed_at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"'),
    'state', CASE WHEN state <> 'loaded' THEN 'unfinished' WHEN skips THEN 'loaded with skips' ELSE state END))
FROM tranche.tranche_file
WHERE (state = 'loaded' OR state <> 'replaced' AND loads <> '{}')
  AND ($1::text IS NULL OR job_name = $1) AND ($2::text IS NULL OR strpos(name, $2) > 0)
ORDER BY file_id DESC LIMIT $3
