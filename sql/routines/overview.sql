-- The cluster at a glance. Each of these reads only what is running, or a few rows a job, however long the
-- history is.

CREATE OR REPLACE FUNCTION tranche.tranche_workers(p jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = tranche, pg_temp SET timezone = 'UTC' AS $$
BEGIN
    RETURN (
        SELECT coalesce(jsonb_agg(jsonb_build_object(
            'name', w.name, 'slots', w.slots, 'foreground', NOT w.serves,
            'started', w.started_at, 'heartbeat', w.heartbeat_at,
            'work', (
                SELECT coalesce(jsonb_agg(jsonb_build_object(
                    'slot', k.slot, 'job', k.job_name, 'execution_id', k.job_execution_id, 'phase', k.phase,
                    'step', (SELECT step_name FROM batch_step_execution WHERE step_execution_id = k.step_execution_id)
                ) ORDER BY k.slot), '[]')
                FROM tranche_work AS k WHERE k.owner = w.worker_id)
        ) ORDER BY w.name), '[]')
        FROM tranche_living() AS w);
END $$;

CREATE OR REPLACE FUNCTION tranche.tranche_load_figures(p jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = tranche, pg_temp AS $$
BEGIN
    RETURN (
        SELECT to_jsonb(figures) FROM (
            SELECT * FROM
                (SELECT count(*) AS workers, coalesce(sum(slots), 0) AS slots FROM tranche_living() WHERE serves) AS living,
                (SELECT count(*) AS slots_busy FROM tranche_work WHERE runner = 0 AND owner IS NOT NULL) AS busy,
                (SELECT count(*) AS queue_depth, coalesce(extract(epoch FROM now() - min(queued_at)), 0) AS queue_age_seconds
                 FROM tranche_work WHERE runner = 0 AND owner IS NULL AND NOT held AND due_at <= now()) AS queue,
                (SELECT count(*) AS postponed, coalesce(extract(epoch FROM now() - min(waiting_since)), 0) AS postponed_age_seconds
                 FROM tranche_work WHERE runner = 0 AND owner IS NULL AND wait_reason IS NOT NULL) AS postponed,
                (SELECT count(*) AS outbox_depth, coalesce(extract(epoch FROM now() - min(created_at)), 0) AS outbox_lag_seconds
                 FROM tranche_outbox) AS outbox
        ) AS figures);
END $$;

-- For each name in "jobs": how many executions run and wait, the last one that ended, and when one last
-- completed, as far as the last hundred tell.
CREATE OR REPLACE FUNCTION tranche.tranche_job_figures(p jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path = tranche, pg_temp SET timezone = 'UTC' AS $$
BEGIN
    RETURN (
        SELECT coalesce(jsonb_object_agg(name, to_jsonb(active) || to_jsonb(past)), '{}')
        FROM jsonb_array_elements_text(p -> 'jobs') AS name,
        LATERAL (
            SELECT count(*) FILTER (WHERE stage = 'running') AS running, count(*) FILTER (WHERE stage = 'waiting') AS waiting
            FROM tranche_execution WHERE job_name = name AND stage <> 'ended') AS active,
        LATERAL (
            SELECT (array_agg(jsonb_build_object(
                        'execution_id', job_execution_id, 'status', status, 'exit_code', exit_code,
                        'ended', end_time AT TIME ZONE 'UTC') ORDER BY job_execution_id DESC))[1] AS last,
                   extract(epoch FROM max(end_time) FILTER (WHERE status = 'COMPLETED')) AS completed_at
            FROM (SELECT job_execution_id FROM tranche_execution
                  WHERE job_name BETWEEN name AND name AND stage = 'ended' -- with "=" the planner may walk all ids
                  ORDER BY job_name DESC, job_execution_id DESC LIMIT 100) AS recent
            JOIN batch_job_execution USING (job_execution_id)) AS past);
END $$;
