-- The newest $2 executions below the id $3, of the job $1 and in the status $5 where those are not NULL; with $4,
-- only running ones. One job's executions are found by their own index and, for Spring's, by their instances.
-- The name is compared as a range, since with "=" the planner walks all newer ids in search of an old job.
WITH chosen AS (
    (SELECT job_execution_id FROM tranche.batch_job_execution
     WHERE $1::text IS NULL AND NOT $4::boolean AND job_execution_id < $3 AND ($5::text IS NULL OR status = $5)
     ORDER BY job_execution_id DESC LIMIT $2)
    UNION
    (SELECT job_execution_id FROM tranche.tranche_execution JOIN tranche.batch_job_execution USING (job_execution_id)
     WHERE job_name >= $1 AND (job_name, job_execution_id) < ($1, $3) AND NOT $4 AND ($5 IS NULL OR status = $5)
     ORDER BY job_name DESC, job_execution_id DESC LIMIT $2)
    UNION
    (SELECT e.job_execution_id
     FROM (SELECT job_instance_id FROM tranche.batch_job_instance AS i
           WHERE job_name BETWEEN $1 AND $1 AND NOT $4 AND EXISTS (
               SELECT FROM tranche.batch_job_execution
               WHERE job_instance_id = i.job_instance_id AND job_execution_id < $3 AND ($5 IS NULL OR status = $5))
           ORDER BY job_name DESC, job_instance_id DESC LIMIT $2) AS newest
     JOIN tranche.batch_job_execution AS e USING (job_instance_id)
     WHERE e.job_execution_id < $3 AND ($5 IS NULL OR e.status = $5))
    UNION
    (SELECT job_execution_id FROM tranche.tranche_execution
     WHERE $4 AND stage <> 'ended' AND job_name = coalesce($1, job_name) AND job_execution_id < $3)
)
SELECT job_execution_id FROM chosen ORDER BY job_execution_id DESC LIMIT $2
