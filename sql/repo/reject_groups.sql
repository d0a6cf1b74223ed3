-- The same rejects by cause, commonest first, each group with its first record.
SELECT count(*), r.kind, r.sqlstate, r.column_name, (array_agg(r.source ORDER BY r.source, r.line))[1],
       (array_agg(r.line ORDER BY r.source, r.line))[1], (array_agg(r.reason ORDER BY r.source, r.line))[1]
FROM tranche.batch_job_execution AS e
JOIN tranche.tranche_load AS l USING (job_instance_id)
JOIN tranche.tranche_reject AS r USING (load_id)
JOIN tranche.batch_step_execution AS s USING (step_execution_id)
WHERE e.job_execution_id = $1 AND s.job_execution_id <= $1 AND split_part(s.step_name, ':', 1) = coalesce($2, split_part(s.step_name, ':', 1))
GROUP BY r.kind, r.sqlstate, r.column_name,
         -- Without a SQLSTATE the reason tells causes apart, once its values and numbers are taken out.
         CASE WHEN r.sqlstate IS NULL THEN regexp_replace(r.reason, '".*"|[0-9]+', '', 'g') END
ORDER BY 1 DESC, 6
