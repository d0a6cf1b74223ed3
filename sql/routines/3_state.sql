-- Reads all that a decision needs, in one snapshot.

-- The share of a step's input that is committed, by the positions of its ranges; NULL if its reader cannot tell.
-- Partitions that an earlier execution completed count as a manager's too.
CREATE OR REPLACE FUNCTION tranche.tranche_progress(own tranche.tranche_step) RETURNS numeric
LANGUAGE plpgsql STABLE AS $$
DECLARE
    ranges bigint[] := ARRAY(SELECT step_execution_id FROM tranche_step WHERE parent_id = own.step_execution_id);
BEGIN
    IF ranges = '{}' THEN
        ranges := ARRAY[own.step_execution_id];
    ELSE
        ranges := ranges || ARRAY(
            SELECT part FROM (SELECT unnest(parts) FROM tranche_load WHERE load_id = own.load_id) AS latest (part)
            WHERE part < own.step_execution_id);
    END IF;
    RETURN (
        SELECT round(1 - sum((context -> 'read.left')::bigint) / nullif(sum((context -> 'read.size')::bigint), 0), 4)
        FROM batch_step_execution_context, tranche_context_of(short_context, serialized_context) AS context
        WHERE step_execution_id = ANY (ranges));
END $$;

CREATE OR REPLACE FUNCTION tranche.tranche_step_state(s tranche.batch_step_execution, detail boolean) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    own tranche_step;
    load record;
    state jsonb;
BEGIN
    SELECT * INTO own FROM tranche_step WHERE step_execution_id = s.step_execution_id;
    SELECT publishes, staged, skipped, discarded, notes INTO load FROM tranche_load WHERE load_id = own.load_id;
    state := to_jsonb(s) || jsonb_build_object(
        'after_failure', own.after_failure, 'worker', own.worker, 'takeovers', own.takeovers,
        'loads', FOUND, 'publishes', load.publishes, 'staged', load.staged,
        'load_skipped', load.skipped, 'discarded', load.discarded,
        'progress', CASE WHEN detail AND FOUND AND s.status <> 'COMPLETED' THEN tranche_progress(own) END,
        'notes', CASE WHEN detail AND own.parent_id IS NULL THEN load.notes END);
    -- A manager that has nothing left to wait for reports its worst partition.
    IF s.status = 'STARTED' AND own.parent_id IS NULL AND own.load_id IS NOT NULL AND NOT detail
        AND NOT EXISTS (SELECT FROM tranche_work WHERE step_execution_id = s.step_execution_id)
        AND NOT EXISTS (
            SELECT FROM tranche_work WHERE job_execution_id = s.job_execution_id AND parent_id = s.step_execution_id)
    THEN
        state := state || jsonb_build_object('partitions_ended', true, 'worst', (
            SELECT jsonb_build_object('status', p.status, 'exit_message', p.exit_message)
            FROM tranche_step JOIN batch_step_execution AS p USING (step_execution_id)
            WHERE parent_id = s.step_execution_id AND p.status <> 'COMPLETED'
            ORDER BY p.status = 'STOPPED', part LIMIT 1));
    END IF;
    RETURN state;
END $$;

CREATE OR REPLACE FUNCTION tranche.tranche_execution_state(e tranche.batch_job_execution) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    own tranche_execution;
    state jsonb := to_jsonb(e) || jsonb_build_object('parameters', tranche_parameters(e.job_execution_id));
BEGIN
    SELECT * INTO own FROM tranche_execution WHERE job_execution_id = e.job_execution_id;
    IF NOT FOUND THEN
        RETURN state;
    END IF;
    state := state || to_jsonb(own) || jsonb_build_object(
        'context', (
            SELECT tranche_context_of(short_context, serialized_context) FROM batch_job_execution_context
            WHERE job_execution_id = e.job_execution_id),
        'identifying', EXISTS (
            SELECT FROM tranche_work
            WHERE job_execution_id = e.job_execution_id AND parent_id IS NULL AND phase = 'identify'));
    IF own.concurrency IS NOT NULL THEN
        state := state || jsonb_build_object(
            'ahead', (
                SELECT count(*) FROM (
                    SELECT FROM tranche_execution
                    WHERE job_name = own.job_name AND stage <> 'ended' AND job_execution_id < e.job_execution_id
                    LIMIT own.concurrency) AS earlier),
            'next_in_line', (
                SELECT min(job_execution_id) FROM tranche_execution
                WHERE job_name = own.job_name AND stage <> 'ended' AND stage = 'waiting'
                  AND job_execution_id > e.job_execution_id));
    END IF;
    RETURN state;
END $$;

-- By "execution", or by "job" and its "keys", which gives the latest generation and its latest execution.
-- "detail" adds partitions; "presence" adds whether anyone who could run the execution is alive.
CREATE OR REPLACE FUNCTION tranche.tranche_state(p jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path = tranche, pg_temp AS $$
DECLARE
    e batch_job_execution;
    own tranche_instance;
    job text := p ->> 'job';
    instance bigint;
    latest bigint;
    state jsonb;
BEGIN
    IF job IS NULL THEN
        SELECT * INTO e FROM batch_job_execution WHERE job_execution_id = (p ->> 'execution')::bigint;
        instance := e.job_instance_id;
        SELECT job_name INTO job FROM batch_job_instance WHERE job_instance_id = instance;
        SELECT * INTO own FROM tranche_instance WHERE job_instance_id = instance;
        state := '{}';
    ELSE
        SELECT * INTO own FROM tranche_instance WHERE job_name = job AND base_key = p -> 'keys' ->> 0
        ORDER BY generation DESC LIMIT 1;
        -- What Spring Batch 5 ran keeps its key when it is purged.
        IF NOT FOUND THEN
            SELECT * INTO own FROM tranche_instance
            WHERE job_name = job AND base_key = p -> 'keys' ->> 1 AND generation = 1;
        END IF;
        instance := coalesce(own.job_instance_id, (
            SELECT max(job_instance_id + 0) FROM batch_job_instance
            WHERE job_name = job AND job_key IN (p -> 'keys' ->> 0, p -> 'keys' ->> 1)));
        state := jsonb_build_object('last_run_id', (
            SELECT max(run_id) FROM tranche_instance WHERE job_name = job AND run_id IS NOT NULL));
    END IF;
    IF (p ->> 'presence')::boolean THEN
        state := state || jsonb_build_object(
            'other_views', EXISTS (SELECT FROM tranche_living() WHERE serves AND view <> p ->> 'view'),
            'arrival', (
                SELECT jsonb_build_object('id', request_id, 'location', location, 'moving', target IS NOT NULL)
                FROM tranche_arrival WHERE job_execution_id = e.job_execution_id));
    END IF;
    IF instance IS NULL THEN
        RETURN state;
    END IF;

    SELECT max(job_execution_id + 0) INTO latest FROM batch_job_execution WHERE job_instance_id = instance;
    IF e.job_execution_id IS NULL THEN
        SELECT * INTO e FROM batch_job_execution WHERE job_execution_id = latest;
    END IF;
    state := state || to_jsonb(own) || jsonb_build_object('job_instance_id', instance, 'job_name', job, 'latest', latest);
    IF e.job_execution_id IS NULL THEN
        RETURN state;
    END IF;

    state := state || jsonb_build_object('execution', tranche_execution_state(e));
    IF (p ->> 'detail')::boolean THEN
        state := state || jsonb_build_object('steps', (
            SELECT jsonb_agg(tranche_step_state(s, true) ORDER BY s.step_execution_id)
            FROM batch_job_execution AS x JOIN batch_step_execution AS s USING (job_execution_id)
            WHERE x.job_instance_id = instance AND x.job_execution_id <= e.job_execution_id));
    ELSE
        state := state || jsonb_build_object('steps', (
            SELECT jsonb_agg(tranche_step_state(s, false) ORDER BY s.step_execution_id)
            FROM tranche_step AS t JOIN batch_step_execution AS s USING (step_execution_id)
            WHERE t.job_instance_id = instance AND t.parent_id IS NULL));
    END IF;
    IF (p ->> 'presence')::boolean THEN
        state := state || jsonb_build_object(
            'superseded', EXISTS (
                SELECT FROM tranche_instance WHERE job_name = job AND wrote AND job_instance_id > instance),
            'owner', (
                SELECT min(name) FROM tranche_living()
                WHERE CASE WHEN state -> 'execution' ->> 'runner' = '0' THEN serves
                    ELSE worker_id = (state -> 'execution' ->> 'runner')::bigint END));
    END IF;
    RETURN state;
END $$;

-- The files of the generations that completed before this instance's, newest first.
CREATE OR REPLACE FUNCTION tranche.tranche_earlier_files(p jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path = tranche, pg_temp AS $$
BEGIN
    RETURN (
        SELECT coalesce(jsonb_agg(
            jsonb_build_object('instance_id', o.job_instance_id, 'files', o.files, 'wrote', o.wrote)
            ORDER BY o.generation DESC), '[]')
        FROM tranche_instance AS i JOIN tranche_instance AS o USING (job_name, base_key)
        WHERE i.job_instance_id = (p ->> 'instance')::bigint AND o.generation < i.generation AND o.outcome = 'COMPLETED');
END $$;
