-- The rejects that stand for the instance of execution $1, of the step $2 if that is not NULL: $4 of them after
-- the first $3, or all if those are NULL.
SELECT r.source, r.line, r.column_name, r.reason, r.kind, r.sqlstate, split_part(s.step_name, ':', 1), r.raw
FROM tranche.batch_job_execution AS e
JOIN tranche.tranche_load AS l USING (job_instance_id)
JOIN tranche.tranche_reject AS r USING (load_id)
JOIN tranche.batch_step_execution AS s USING (step_execution_id)
WHERE e.job_execution_id = $1 AND s.job_execution_id <= $1 AND split_part(s.step_name, ':', 1) = coalesce($2, split_part(s.step_name, ':', 1))
ORDER BY l.planned_by, r.source COLLATE "C", r.line
OFFSET $3 LIMIT $4
