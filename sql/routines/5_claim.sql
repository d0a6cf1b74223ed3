-- Taking work, and giving it up.

-- Whether no living worker is left who might see the work's files.
CREATE OR REPLACE FUNCTION tranche.tranche_all_blind(blind text[]) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    RETURN NOT EXISTS (SELECT FROM tranche_living() WHERE serves AND view <> ALL (blind));
END $$;

-- A worker that could not see the work's files gets it again only to fail it: when for one lease nobody else has.
CREATE OR REPLACE FUNCTION tranche.tranche_may_retry(work tranche.tranche_work, me bigint) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
    RETURN EXISTS (
        SELECT FROM tranche_worker WHERE worker_id = me
          AND (view <> ALL (work.blind) OR (work.queued_at < now() - lease AND tranche_all_blind(work.blind))));
END $$;

-- Work that keeps losing its owner may be what kills them, so a worker has one such suspect at most, and the
-- innocent ones get clear of it.
CREATE OR REPLACE FUNCTION tranche.tranche_is_suspect(losses integer) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT losses >= 3
$$;

CREATE OR REPLACE FUNCTION tranche.tranche_has_suspect(me bigint) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    RETURN EXISTS (SELECT FROM tranche_work WHERE owner = me AND tranche_is_suspect(losses));
END $$;

CREATE OR REPLACE FUNCTION tranche.tranche_suits(work tranche.tranche_work, me bigint) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
    RETURN work.due_at <= now() AND NOT (tranche_is_suspect(work.losses) AND tranche_has_suspect(me))
        AND (work.blind = '{}' OR tranche_may_retry(work, me));
END $$;

-- The jobs that have work waiting for the workers: first the one that has the fewest running and, among those,
-- has waited longest for its turn.
CREATE OR REPLACE FUNCTION tranche.tranche_jobs_in_turn() RETURNS text[] LANGUAGE plpgsql AS $$
BEGIN
    RETURN ARRAY(
        WITH RECURSIVE waiting (name, since, first) AS (
            (SELECT job_name, turn_at, work_id FROM tranche_work WHERE runner = 0 AND owner IS NULL AND NOT held
             ORDER BY job_name, work_id LIMIT 1)
            UNION ALL
            SELECT later.* FROM waiting, LATERAL (
                SELECT job_name, turn_at, work_id FROM tranche_work
                WHERE runner = 0 AND owner IS NULL AND NOT held AND job_name > waiting.name
                ORDER BY job_name, work_id LIMIT 1) AS later)
        SELECT name FROM waiting
        ORDER BY (SELECT count(*) FROM tranche_work WHERE owner IS NOT NULL AND job_name = name), since, first);
END $$;

-- Locks the work that a worker's slot should take next, if any.
CREATE OR REPLACE FUNCTION tranche.tranche_choose(me bigint, hint bigint, pick_up boolean) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    job text;
    chosen tranche_work;
BEGIN
    -- Work is also locked for a moment while its turn is noted. Whoever will not come back for it waits that out.
    IF NOT pick_up THEN
        PERFORM FROM tranche_work WHERE work_id = hint AND owner IS NULL FOR UPDATE;
    END IF;
    IF hint <> 0 THEN
        SELECT * INTO chosen FROM tranche_work AS w
        WHERE work_id = hint AND runner + 0 = 0 AND owner IS NULL AND NOT held AND tranche_suits(w, me)
        FOR UPDATE SKIP LOCKED;
    END IF;
    IF chosen.work_id IS NULL AND pick_up THEN
        FOREACH job IN ARRAY tranche_jobs_in_turn() LOOP
            SELECT * INTO chosen FROM tranche_work AS w
            WHERE runner = 0 AND owner IS NULL AND NOT held AND job_name = job AND tranche_suits(w, me)
            ORDER BY runner, job_name, work_id LIMIT 1 FOR UPDATE SKIP LOCKED;
            EXIT WHEN FOUND;
        END LOOP;
    END IF;
    IF chosen.work_id IS NULL THEN
        RETURN NULL;
    END IF;
    -- Another of the worker's slots may be taking a suspect at this moment.
    IF tranche_is_suspect(chosen.losses) THEN
        PERFORM pg_advisory_xact_lock('tranche_step'::regclass::oid::integer, tranche_lock_id(me));
        IF tranche_has_suspect(me) THEN
            RETURN NULL;
        END IF;
    END IF;
    RETURN (SELECT chosen.work_id FROM tranche_worker AS worker WHERE worker_id = me AND tranche_lives(worker));
END $$;

-- Gives a slot work under a new epoch: what it already owns, since it cannot know how its last transaction
-- ended; else the work it was sent; else what waits. The plan is left out if it is among the "known_plans".
-- Without any, it tells which postponed work is due next.
CREATE OR REPLACE FUNCTION tranche.tranche_claim(p jsonb) RETURNS json
LANGUAGE plpgsql SET search_path = tranche, pg_temp AS $$
DECLARE
    me bigint := p ->> 'worker';
    at timestamp := tranche_now();
    queue bigint := p ->> 'runner';
    work tranche_work;
    execution tranche_execution;
    own tranche_step;
    step record;
    load record;
    cluster_slots bigint;
BEGIN
    SELECT * INTO work FROM tranche_work WHERE owner = me AND slot = (p ->> 'slot')::integer;
    IF FOUND THEN
        PERFORM tranche_evict(work.epoch);
    ELSIF queue = 0 THEN
        work.work_id := tranche_choose(me, (p ->> 'hint')::bigint, (p ->> 'pick_up')::boolean);
    ELSE
        SELECT work_id INTO work.work_id FROM tranche_work
        WHERE runner = queue AND owner IS NULL AND NOT held AND due_at <= now()
        ORDER BY runner, job_name, work_id LIMIT 1 FOR UPDATE SKIP LOCKED;
    END IF;
    IF work.work_id IS NULL THEN
        RETURN coalesce((
            SELECT json_build_object('due_id', work_id, 'due_ms', ceil(extract(epoch FROM due_at - now()) * 1000)::bigint)
            FROM tranche_work WHERE runner = queue AND owner IS NULL AND wait_reason IS NOT NULL AND due_at > now()
            ORDER BY runner, due_at LIMIT 1), '{}');
    END IF;
    UPDATE tranche_work SET owner = me, slot = (p ->> 'slot')::integer, epoch = nextval('tranche_epoch')
    WHERE work_id = work.work_id AND epoch IS NOT DISTINCT FROM work.epoch RETURNING * INTO work;
    IF NOT FOUND THEN
        RETURN '{}';
    END IF;
    SELECT * INTO execution FROM tranche_execution WHERE job_execution_id = work.job_execution_id;
    UPDATE batch_step_execution
    SET status = 'STARTED', start_time = coalesce(start_time, at), last_updated = at, version = version + 1
    WHERE step_execution_id = work.step_execution_id
    RETURNING step_name AS name, read_skip_count + process_skip_count + write_skip_count AS skipped INTO step;
    UPDATE tranche_step SET worker = p ->> 'name' WHERE step_execution_id = work.step_execution_id RETURNING * INTO own;
    SELECT skipped, planned_by, CASE WHEN p -> 'known_plans' @> to_jsonb(planned_by) THEN NULL ELSE plan END AS plan
    INTO load FROM tranche_load WHERE load_id = own.load_id;
    IF work.phase = 'start' AND queue = 0 THEN
        SELECT sum(slots) INTO cluster_slots FROM tranche_worker AS worker WHERE serves AND tranche_lives(worker);
    END IF;
    RETURN json_build_object(
        'work_id', work.work_id, 'epoch', work.epoch, 'phase', work.phase, 'runner', work.runner, 'losses', work.losses,
        'more', EXISTS (
            SELECT FROM tranche_work WHERE runner = work.runner AND owner IS NULL AND NOT held AND due_at <= now()),
        'breaks', work.breaks, 'wait_reason', work.wait_reason,
        'waited_ms', (extract(epoch FROM now() - work.waiting_since) * 1000)::bigint,
        'cluster_slots', cluster_slots,
        'job_name', work.job_name, 'job_instance_id', execution.job_instance_id, 'job_execution_id', work.job_execution_id,
        'definition', execution.definition, 'parameters', tranche_parameters(work.job_execution_id),
        'job_context', tranche_job_context(work.job_execution_id), 'stopping', tranche_is_stopping(work.job_execution_id),
        'again', (SELECT again FROM tranche_instance WHERE job_instance_id = execution.job_instance_id AND work.phase <> 'range'),
        'step_execution_id', work.step_execution_id, 'parent_id', work.parent_id, 'step_name', step.name,
        'part', own.part, 'serial', own.serial, 'takeovers', own.takeovers, 'own_skipped', step.skipped,
        'load_id', own.load_id, 'skipped', load.skipped, 'planned_by', load.planned_by, 'plan', load.plan,
        'context', (
            SELECT tranche_context_of(short_context, serialized_context) FROM batch_step_execution_context
            WHERE step_execution_id = work.step_execution_id));
END $$;

-- The first statement of each of a claim's transactions: makes it findable for eviction.
CREATE OR REPLACE FUNCTION tranche.tranche_enter(p jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = tranche, pg_temp AS $$
BEGIN
    PERFORM pg_advisory_xact_lock('tranche_work'::regclass::oid::integer, tranche_lock_id((p ->> 'epoch')::bigint));
    IF NOT EXISTS (SELECT FROM tranche_work WHERE work_id = (p ->> 'work')::bigint AND epoch = (p ->> 'epoch')::bigint) THEN
        RAISE USING errcode = 'TR001', message = 'the work has been taken over';
    END IF;
    RETURN '{}';
END $$;

-- Locks the work if the caller still owns it. Otherwise it raises, so that a COMMIT sent along does not commit.
CREATE OR REPLACE FUNCTION tranche.tranche_fence(p jsonb) RETURNS tranche.tranche_work LANGUAGE plpgsql AS $$
DECLARE
    work tranche_work;
BEGIN
    SELECT * INTO work FROM tranche_work
    WHERE work_id = (p ->> 'work')::bigint AND epoch = (p ->> 'epoch')::bigint FOR NO KEY UPDATE;
    IF NOT FOUND THEN
        RAISE USING errcode = 'TR001', message = 'the work has been taken over';
    END IF;
    IF work.losses > 0 OR work.wait_reason IS NOT NULL THEN
        UPDATE tranche_work SET losses = 0, breaks = 0, wait_reason = NULL, waiting_since = NULL WHERE work_id = work.work_id;
    END IF;
    RETURN work;
END $$;

-- Takes work off the queue and calls for a decision.
CREATE OR REPLACE FUNCTION tranche.tranche_retire(work tranche.tranche_work) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM tranche_work WHERE work_id = work.work_id;
    -- The job has had its turn, and goes to the back.
    IF work.runner = 0 THEN
        UPDATE tranche_work SET turn_at = clock_timestamp()
        WHERE work_id = (
            SELECT work_id FROM tranche_work
            WHERE runner = 0 AND job_name = work.job_name AND owner IS NULL AND NOT held
            ORDER BY runner, job_name, work_id LIMIT 1 FOR UPDATE SKIP LOCKED);
    END IF;
    UPDATE tranche_execution SET news = news + 1, news_at = CASE WHEN news > heard THEN news_at ELSE now() END
    WHERE job_execution_id = work.job_execution_id;
END $$;

CREATE OR REPLACE FUNCTION tranche.tranche_finish(p jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = tranche, pg_temp AS $$
DECLARE
    work tranche_work := tranche_fence(p);
    step batch_step_execution;
    successor tranche_work;
    execution tranche_execution;
BEGIN
    PERFORM tranche_retire(work);
    IF work.phase = 'identify' THEN
        UPDATE tranche_execution SET verdict = p ->> 'exit_code', verdict_message = p ->> 'exit_message'
        WHERE job_execution_id = work.job_execution_id RETURNING * INTO execution;
        IF p ? 'files' THEN
            PERFORM tranche_store_files(execution, p -> 'files');
        END IF;
    ELSIF work.phase = 'start' OR work.parent_id IS NOT NULL THEN
        step := tranche_close_step(work.step_execution_id, p);
    ELSE
        step := tranche_end_step(work.step_execution_id, p);
    END IF;
    IF p -> 'effects' <> '{}' THEN
        UPDATE tranche_step SET effects = tranche_add_effects(effects, p -> 'effects')
        WHERE step_execution_id = work.step_execution_id;
    END IF;
    IF p -> 'exported' <> '{}' THEN
        PERFORM tranche_export(work.job_execution_id, p -> 'exported');
    END IF;
    IF work.parent_id IS NOT NULL THEN
        UPDATE tranche_work SET held = false, queued_at = now(), turn_at = clock_timestamp()
        WHERE work_id = (
            SELECT work_id FROM tranche_work WHERE parent_id = work.parent_id AND held
            ORDER BY parent_id, work_id LIMIT 1 FOR UPDATE SKIP LOCKED)
        RETURNING * INTO successor;
        PERFORM tranche_announce(successor) WHERE FOUND;
    END IF;
    IF work.runner = 0 THEN
        INSERT INTO tranche_outbox (kind, facts)
        VALUES ('result', jsonb_strip_nulls(jsonb_build_object(
            'job', work.job_name, 'execution_id', work.job_execution_id, 'step_execution_id', step.step_execution_id,
            'step', step.step_name, 'status', p ->> 'status', 'exit_code', p ->> 'exit_code')
            || CASE WHEN work.phase = 'identify' THEN '{}' ELSE tranche_result_counts(step) END));
    END IF;
    RETURN '{}';
END $$;

-- Hands work over to the other workers.
CREATE OR REPLACE FUNCTION tranche.tranche_release(p jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = tranche, pg_temp AS $$
DECLARE
    work tranche_work := tranche_fence(p);
BEGIN
    UPDATE tranche_work SET owner = NULL, slot = NULL, epoch = NULL, queued_at = now() WHERE work_id = work.work_id;
    PERFORM tranche_announce(work);
    RETURN '{}';
END $$;

-- Leaves work without an owner for "wait_ms". A stop that comes later cancels it; after an earlier one it is due
-- at once. The lock rules out one that comes in between. The step's other partitions would only meet the same, so
-- they wait as long, and the job's turn comes no sooner.
CREATE OR REPLACE FUNCTION tranche.tranche_postpone(p jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = tranche, pg_temp AS $$
DECLARE
    execution bigint := p ->> 'execution';
    work tranche_work;
    due timestamptz := now();
BEGIN
    PERFORM FROM batch_job_execution WHERE job_execution_id = execution FOR SHARE;
    work := tranche_fence(p);
    IF NOT tranche_is_stopping(execution) THEN
        due := due + (p ->> 'wait_ms')::bigint * interval '1 ms';
    END IF;
    UPDATE tranche_work
    SET owner = NULL, slot = NULL, epoch = NULL, due_at = due, queued_at = due, turn_at = due,
        losses = work.losses, breaks = (p ->> 'breaks')::integer, wait_reason = p ->> 'reason',
        waiting_since = coalesce(CASE WHEN (p ->> 'continued')::boolean THEN work.waiting_since END, now())
    WHERE work_id = work.work_id;
    UPDATE tranche_work SET due_at = due, queued_at = due, turn_at = due
    WHERE work_id = ANY (ARRAY(
        SELECT work_id FROM tranche_work
        WHERE job_execution_id = execution AND parent_id = work.parent_id AND owner IS NULL AND NOT held AND due_at <= now()
        FOR UPDATE SKIP LOCKED));
    RETURN '{}';
END $$;

-- Leaves work to the workers that may see its files. If there are none, the caller keeps it; but a range's files
-- were seen by whoever planned it, who gets one lease in which to come back.
CREATE OR REPLACE FUNCTION tranche.tranche_decline(p jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = tranche, pg_temp AS $$
DECLARE
    work tranche_work := tranche_fence(p);
    mine text := (SELECT view FROM tranche_worker WHERE worker_id = work.owner);
BEGIN
    IF tranche_all_blind(work.blind || mine) AND (work.phase <> 'range' OR mine = ANY (work.blind)) THEN
        RETURN jsonb_build_object('left', false);
    END IF;
    UPDATE tranche_work SET blind = blind || mine WHERE work_id = work.work_id;
    PERFORM tranche_release(p);
    RETURN jsonb_build_object('left', true);
END $$;
