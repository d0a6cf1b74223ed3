-- Removes the history of instances that are closed. Their rows in tranche_instance, tranche_request and
-- tranche_file stay, and go on answering for them: nothing that was loaded or asked for counts as new afterwards.

CREATE OR REPLACE FUNCTION tranche.tranche_may_purge(instance bigint, cutoff timestamp, spring boolean) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT bool_and(
                   coalesce(x.end_time < cutoff, false) AND coalesce(e.stage = 'ended', spring)
                   AND NOT EXISTS (
                       SELECT FROM tranche_arrival AS a WHERE a.job_execution_id = x.job_execution_id AND a.stage = 'open')
                   AND NOT EXISTS (SELECT FROM tranche_outbox WHERE facts -> 'execution_id' = to_jsonb(x.job_execution_id)))
               AND (array_agg(x.status ORDER BY x.job_execution_id DESC))[1] IN ('COMPLETED', 'ABANDONED')
               AND NOT EXISTS (SELECT FROM tranche_instance WHERE job_instance_id = instance AND outcome IS NULL)
        FROM batch_job_execution AS x LEFT JOIN tranche_execution AS e USING (job_execution_id)
        WHERE x.job_instance_id = instance);
END $$;

-- Returns how many executions they had.
CREATE OR REPLACE FUNCTION tranche.tranche_remove(instances bigint[], loads uuid[]) RETURNS integer
LANGUAGE plpgsql AS $$
DECLARE
    executions bigint[] := ARRAY(SELECT job_execution_id FROM batch_job_execution WHERE job_instance_id = ANY (instances));
    steps bigint[] := ARRAY(SELECT step_execution_id FROM batch_step_execution WHERE job_execution_id = ANY (executions));
BEGIN
    -- What Spring ran has no such row yet.
    INSERT INTO tranche_instance (job_instance_id, job_name, base_key, generation, again, outcome)
    SELECT job_instance_id, job_name, job_key, 1, false, 'COMPLETED' FROM batch_job_instance
    WHERE job_instance_id = ANY (instances) ON CONFLICT DO NOTHING;

    DELETE FROM batch_step_execution_context WHERE step_execution_id = ANY (steps);
    DELETE FROM batch_step_execution WHERE step_execution_id = ANY (steps);
    DELETE FROM batch_job_execution_context WHERE job_execution_id = ANY (executions);
    DELETE FROM batch_job_execution_params WHERE job_execution_id = ANY (executions);
    DELETE FROM batch_job_execution WHERE job_execution_id = ANY (executions);
    DELETE FROM batch_job_instance WHERE job_instance_id = ANY (instances);
    DELETE FROM tranche_file AS f WHERE job_instance_id = ANY (instances) AND state <> 'loaded' AND f.loads = '{}';
    DELETE FROM tranche_stretch WHERE load_id = ANY (ARRAY(
        SELECT unnest(loads)
        EXCEPT
        SELECT link.key::uuid FROM tranche_file AS f, jsonb_each(f.loads) AS link
        WHERE job_instance_id = ANY (instances) AND link.value -> 'appends' = 'true'));
    DELETE FROM tranche_load WHERE load_id = ANY (loads);
    DELETE FROM tranche_step WHERE step_execution_id = ANY (steps);
    DELETE FROM tranche_execution WHERE job_execution_id = ANY (executions);
    RETURN cardinality(executions);
END $$;

-- One short transaction's worth, among the instances "after" an id. The answer has the "after" to go on with,
-- unless all is done.
CREATE OR REPLACE FUNCTION tranche.tranche_purge(p jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = tranche, pg_temp AS $$
DECLARE
    most_instances CONSTANT integer := 100;
    most_rejects CONSTANT integer := 10000;
    cutoff timestamp := tranche_now() - least((p ->> 'age_ms')::bigint, 1e13) * interval '1 millisecond';
    seen bigint[] := ARRAY(
        SELECT job_instance_id FROM batch_job_instance WHERE job_instance_id > (p ->> 'after')::bigint
        ORDER BY job_instance_id LIMIT most_instances);
    instances bigint[] := ARRAY(
        SELECT job_instance_id FROM batch_job_instance
        WHERE job_instance_id = ANY (seen) AND tranche_may_purge(job_instance_id, cutoff, (p ->> 'spring')::boolean)
        FOR UPDATE SKIP LOCKED);
    loads uuid[] := ARRAY(SELECT load_id FROM tranche_load WHERE job_instance_id = ANY (instances));
    rejects integer;
BEGIN
    DELETE FROM tranche_reject
    WHERE ctid = ANY (ARRAY(SELECT ctid FROM tranche_reject WHERE load_id = ANY (loads) LIMIT most_rejects));
    GET DIAGNOSTICS rejects = ROW_COUNT;
    IF rejects = most_rejects THEN
        RETURN jsonb_build_object('rejects', rejects, 'after', p -> 'after');
    END IF;
    RETURN jsonb_strip_nulls(jsonb_build_object(
        'rejects', rejects, 'instances', cardinality(instances), 'executions', tranche_remove(instances, loads),
        'after', seen[most_instances]));
END $$;
