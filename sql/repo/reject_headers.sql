SELECT s.step_name, l.plan::json -> 'reader' ->> 'header', l.plan::json -> 'reader' ->> 'encoding'
FROM tranche.batch_job_execution AS e
JOIN tranche.tranche_load AS l USING (job_instance_id)
JOIN tranche.tranche_step AS t ON t.job_instance_id = l.job_instance_id AND t.parent_id IS NULL AND t.load_id = l.load_id
JOIN tranche.batch_step_execution AS s USING (step_execution_id)
WHERE e.job_execution_id = $1 AND l.skipped > 0 AND NOT l.discarded
