-- Reads all that a decision needs, in one snapshot.

-- The share of a step's input that is committed, by the positions of its ranges; NULL if its reader cannot tell.
-- Partitions that an earlier execution completed count as a manager's too.
CREATE OR REPLACE FUNCTION tranche.tranche_progress(step bigint, load uuid) RETURNS numeric
LANGUAGE plpgsql STABLE AS $$
DECLARE
    ranges bigint[] := ARRAY(SELECT step_execution_id FROM tranche_step WHERE parent_id = step);
BEGIN
    IF ranges = '{}' THEN
        ranges := ARRAY[step];
    ELSE
        ranges := ranges || ARRAY(
            SELECT part FROM (SELECT unnest(parts) FROM tranche_load WHERE load_id = load) AS latest (part)
            WHERE part < step);
    END IF;
    RETURN (
        SELECT round(1 - sum((context -> 'read.left')::bigint) / nullif(sum((context -> 'read.size')::bigint), 0), 4)
        FROM batch_step_execution_context, tranche_context_of(short_context, serialized_context) AS context
        WHERE step_execution_id = ANY (ranges));
END $$;

-- How a manager's partitions ended, with the worst of them; NULL while it has anything to wait for.
CREATE OR REPLACE FUNCTION tranche.tranche_partitions_ended(execution bigint, step bigint) RETURNS json
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF EXISTS (SELECT FROM tranche_work WHERE step_execution_id = step)
        OR EXISTS (SELECT FROM tranche_work WHERE job_execution_id = execution AND parent_id = step)
    THEN
        RETURN NULL;
    END IF;
    RETURN json_build_object('worst', (
        SELECT json_build_object('status', p.status, 'exit_code', p.exit_code, 'exit_message', p.exit_message)
        FROM tranche_step JOIN batch_step_execution AS p USING (step_execution_id)
        WHERE parent_id = step AND p.status <> 'COMPLETED'
        ORDER BY p.status = 'STOPPED', part LIMIT 1));
END $$;

-- OFFSET keeps each of the joins a lookup, however small the tables were when this was planned.
CREATE OR REPLACE FUNCTION tranche.tranche_steps_state(ids bigint[], detail boolean) RETURNS json
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN array_to_json(ARRAY(
        SELECT step FROM (
            SELECT s.step_execution_id, job_execution_id, step_name, status, exit_code, exit_message, start_time, end_time,
                   commit_count, read_count, filter_count, write_count, read_skip_count, write_skip_count,
                   process_skip_count, rollback_count, effects, after_failure, worker, takeovers,
                   own.load_id, publishes IS NOT NULL AS loads, publishes, staged, discarded, skipped AS load_skipped,
                   CASE WHEN detail AND parent_id IS NULL THEN notes END AS notes,
                   CASE WHEN detail AND publishes IS NOT NULL AND status <> 'COMPLETED'
                       THEN tranche_progress(s.step_execution_id, own.load_id) END AS progress,
                   CASE WHEN NOT detail AND status = 'STARTED' AND own.load_id IS NOT NULL
                       THEN tranche_partitions_ended(job_execution_id, s.step_execution_id) END AS partitions_ended
            FROM batch_step_execution AS s
            LEFT JOIN LATERAL (SELECT * FROM tranche_step WHERE step_execution_id = s.step_execution_id OFFSET 0) AS own ON true
            LEFT JOIN LATERAL (SELECT * FROM tranche_load WHERE load_id = own.load_id OFFSET 0) AS load ON true
            WHERE s.step_execution_id = ANY (ids)) AS step
        ORDER BY step_execution_id));
END $$;

-- An execution's place among those of its job, if only so many may run at once.
CREATE OR REPLACE FUNCTION tranche.tranche_line(own tranche.tranche_execution) RETURNS json
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN json_build_object(
        'concurrency', own.concurrency,
        'ahead', (
            SELECT count(*) FROM (
                SELECT FROM tranche_execution
                WHERE job_name = own.job_name AND stage <> 'ended' AND job_execution_id < own.job_execution_id
                LIMIT own.concurrency) AS earlier),
        'next', (
            SELECT min(job_execution_id) FROM tranche_execution
            WHERE job_name = own.job_name AND stage <> 'ended' AND stage = 'waiting'
              AND job_execution_id > own.job_execution_id));
END $$;

-- Only the unique index gives this order. Asked for equality, a new repository would as soon choose the index on
-- the name alone, and go on to read all the instances of a job.
CREATE OR REPLACE FUNCTION tranche.tranche_instance_id(job text, key text) RETURNS bigint LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT CASE WHEN job_name = job AND job_key = key THEN job_instance_id END FROM batch_job_instance
        WHERE (job_name, job_key) >= (job, key) ORDER BY job_name, job_key LIMIT 1);
END $$;

-- What only launching, stopping and their like need to know: who could run the execution, and what follows it.
CREATE OR REPLACE FUNCTION tranche.tranche_surroundings(job text, instance bigint, execution bigint, runner bigint)
RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN json_build_object(
        'arrival', (
            SELECT json_build_object('id', request_id, 'location', location, 'moving', target IS NOT NULL)
            FROM tranche_arrival WHERE job_execution_id = execution),
        'last_other', (
            SELECT job_execution_id FROM tranche_execution
            WHERE job_name <= job AND (job_name, job_execution_id) > (job, (
                  SELECT min(job_execution_id + 0) FROM batch_job_execution WHERE job_instance_id = instance))
              AND job_instance_id <> instance AND coalesce(verdict, 'COMPLETED') = 'COMPLETED'
            ORDER BY job_name DESC, job_execution_id DESC LIMIT 1),
        'superseded', EXISTS (SELECT FROM tranche_instance WHERE job_name = job AND wrote AND job_instance_id > instance),
        'owner', (SELECT min(name) FROM tranche_living() WHERE CASE runner WHEN 0 THEN serves ELSE worker_id = runner END));
END $$;

CREATE OR REPLACE FUNCTION tranche.tranche_other_views(mine text) RETURNS boolean LANGUAGE plpgsql STABLE STRICT AS $$
BEGIN
    RETURN EXISTS (SELECT FROM tranche_living() WHERE serves AND view <> mine);
END $$;

CREATE OR REPLACE FUNCTION tranche.tranche_is_identifying(execution bigint) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (SELECT FROM tranche_work WHERE job_execution_id = execution AND parent_id IS NULL AND phase = 'identify');
END $$;

-- What the execution's work waits for, once for each step: a lock, or else what it was postponed for, or else a
-- slot. A try that is under way does not end a postponement, unless it has lasted.
CREATE OR REPLACE FUNCTION tranche.tranche_waits(execution bigint) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN array_to_json(ARRAY(
        WITH work AS (
            SELECT *, coalesce(parent_id, step_execution_id) AS step FROM tranche_work WHERE job_execution_id = execution
        ), waits (step, rank, reason, since) AS (
            SELECT step, 1, entry ->> 'reason', to_timestamp((entry ->> 'since')::bigint)
            FROM work, LATERAL (SELECT blocked -> epoch::text AS entry FROM tranche_worker WHERE worker_id = owner) AS told
            WHERE entry IS NOT NULL
            UNION ALL
            SELECT step, 2, (array_agg(wait_reason ORDER BY due_at DESC))[1], min(waiting_since) FROM work
            WHERE wait_reason IS NOT NULL AND (owner IS NULL OR now() < due_at + '5 s') GROUP BY step
            UNION ALL
            SELECT step, 3, 'queued until a worker has a free slot', min(queued_at) FROM work
            WHERE NOT held AND runner = 0 GROUP BY step
            HAVING count(owner) = 0 AND bool_and(blind = '{}') AND max(queued_at) < now() - interval '3 s')
        SELECT DISTINCT ON (step) json_build_object(
            'step', (SELECT step_name FROM batch_step_execution WHERE step_execution_id = step), 'reason', reason,
            'since', to_char(since AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"'))
        FROM waits ORDER BY step, rank, since));
END $$;

-- By "execution", or by "job" and its "keys", which gives the latest generation and its latest execution; a "job"
-- without keys gives its last run.id. "detail" adds partitions, "presence" the surroundings, and "view" whether a
-- worker has another. With "if_news", an execution that calls for no decision gives only its stage.
CREATE OR REPLACE FUNCTION tranche.tranche_state(p jsonb) RETURNS json
LANGUAGE plpgsql STABLE SET search_path = tranche, pg_temp AS $$
DECLARE
    id bigint := p ->> 'execution';
    job text := p ->> 'job';
    keys jsonb := p -> 'keys';
    instance bigint;
    latest bigint;
    own tranche_instance;
    e batch_job_execution;
    x tranche_execution;
    steps bigint[];
BEGIN
    IF job IS NULL THEN
        SELECT * INTO x FROM tranche_execution WHERE job_execution_id = id;
        IF p ? 'if_news' AND (x.stage = 'ended' AND x.concurrency IS NULL OR x.stage = 'running' AND x.news <= x.heard) THEN
            RETURN json_build_object('execution', json_build_object('job_execution_id', id, 'stage', x.stage));
        END IF;
        SELECT * INTO e FROM batch_job_execution WHERE job_execution_id = id;
        instance := e.job_instance_id;
        SELECT * INTO own FROM tranche_instance WHERE job_instance_id = instance;
        job := own.job_name;
        IF NOT FOUND THEN
            SELECT job_name INTO job FROM batch_job_instance WHERE job_instance_id = instance;
        END IF;
    ELSIF keys IS NULL THEN
        RETURN json_build_object('last_run_id', (
            SELECT max(run_id) FROM tranche_instance WHERE job_name = job AND run_id IS NOT NULL));
    ELSE
        -- What Spring Batch 5 ran keeps its key, the second, when it is purged.
        FOR place IN 0..1 LOOP
            SELECT * INTO own FROM tranche_instance
            WHERE job_name = job AND base_key = keys ->> place AND (place = 0 OR generation = 1)
            ORDER BY generation DESC LIMIT 1;
            EXIT WHEN FOUND;
        END LOOP;
        instance := coalesce(
            own.job_instance_id, greatest(tranche_instance_id(job, keys ->> 0), tranche_instance_id(job, keys ->> 1)));
    END IF;
    IF instance IS NULL THEN
        RETURN json_build_object('other_views', tranche_other_views(p ->> 'view'));
    END IF;
    SELECT max(job_execution_id + 0) INTO latest FROM batch_job_execution WHERE job_instance_id = instance;
    IF keys IS NOT NULL THEN
        id := latest;
        SELECT * INTO e FROM batch_job_execution WHERE job_execution_id = id;
        SELECT * INTO x FROM tranche_execution WHERE job_execution_id = id;
    END IF;
    IF p ? 'detail' THEN
        steps := ARRAY(
            SELECT step_execution_id FROM batch_step_execution WHERE job_execution_id = ANY (ARRAY(
                SELECT job_execution_id FROM batch_job_execution WHERE job_instance_id = instance AND job_execution_id + 0 <= id)));
    ELSE
        steps := ARRAY(SELECT step_execution_id FROM tranche_step WHERE job_instance_id = instance AND parent_id IS NULL);
    END IF;
    RETURN json_build_object(
        'job_name', job, 'job_instance_id', instance, 'latest', latest,
        'generation', own.generation, 'again', own.again, 'outcome', own.outcome, 'files', own.files,
        'other_views', tranche_other_views(p ->> 'view'),
        'surroundings', CASE WHEN p ? 'presence' AND id IS NOT NULL THEN tranche_surroundings(job, instance, id, x.runner) END,
        'steps', tranche_steps_state(steps, p ? 'detail'),
        'execution', json_build_object(
            'job_execution_id', id, 'version', e.version, 'status', e.status, 'exit_code', e.exit_code,
            'exit_message', e.exit_message, 'create_time', e.create_time, 'start_time', e.start_time, 'end_time', e.end_time,
            'definition', x.definition, 'request_id', x.request_id, 'runner', x.runner, 'stage', x.stage,
            'news', x.news, 'heard', x.heard, 'verdict', x.verdict, 'verdict_message', x.verdict_message,
            'parameters', tranche_parameters(id),
            'line', CASE WHEN x.concurrency IS NOT NULL THEN tranche_line(x) END,
            'context', CASE WHEN x.stage <> 'ended' OR x.stage = 'ended' AND p ? 'detail' THEN tranche_job_context(id) END,
            'waiting', CASE WHEN p ? 'detail' AND x.stage <> 'ended' THEN tranche_waits(id) END,
            'identifying', x.stage <> 'ended' AND tranche_is_identifying(id)));
END $$;
