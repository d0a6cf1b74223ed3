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

-- Locks the next waiting work of the job that has the fewest running and, among those, has waited longest for
-- its turn. Work that keeps losing its owner may be what kills them, so a worker has one such suspect at most,
-- and the innocent ones get clear of it.
CREATE OR REPLACE FUNCTION tranche.tranche_choose(me bigint, queue bigint, hint bigint, pick_up boolean)
RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    suspect constant integer := 3;
    tolerated integer := CASE WHEN EXISTS (SELECT FROM tranche_work WHERE owner = me AND losses >= suspect)
        THEN suspect - 1 ELSE 2147483647 END;
    job text;
    chosen bigint;
BEGIN
    IF queue = 0 AND NOT EXISTS (SELECT FROM tranche_living() WHERE worker_id = me) THEN
        RETURN NULL;
    END IF;
    -- Work is also locked for a moment while its turn is noted. Whoever will not come back for it waits that out.
    PERFORM FROM tranche_work WHERE work_id = hint AND owner IS NULL AND NOT pick_up FOR UPDATE;
    IF hint <> 0 THEN
        SELECT work_id INTO chosen FROM tranche_work AS w
        WHERE work_id = hint AND runner = queue AND owner IS NULL AND NOT held AND losses <= tolerated
          AND (blind = '{}' OR tranche_may_retry(w, me))
        FOR UPDATE SKIP LOCKED;
    END IF;
    FOR job IN
        WITH RECURSIVE waiting (name, since, first) AS (
            (SELECT job_name, turn_at, work_id FROM tranche_work WHERE runner = queue AND owner IS NULL AND NOT held
             ORDER BY job_name, work_id LIMIT 1)
            UNION ALL
            SELECT later.* FROM waiting, LATERAL (
                SELECT job_name, turn_at, work_id FROM tranche_work
                WHERE runner = queue AND owner IS NULL AND NOT held AND job_name > waiting.name
                ORDER BY job_name, work_id LIMIT 1) AS later)
        SELECT name FROM waiting WHERE chosen IS NULL AND pick_up
        ORDER BY (SELECT count(*) FROM tranche_work WHERE owner IS NOT NULL AND job_name = name), since, first
    LOOP
        SELECT work_id INTO chosen FROM tranche_work AS w
        WHERE runner = queue AND owner IS NULL AND NOT held AND job_name = job AND losses <= tolerated
          AND (blind = '{}' OR tranche_may_retry(w, me))
        ORDER BY runner, job_name, work_id LIMIT 1 FOR UPDATE SKIP LOCKED;
        EXIT WHEN FOUND;
    END LOOP;
    -- Another of the worker's slots may be taking a suspect at this moment.
    IF EXISTS (SELECT FROM tranche_work WHERE work_id = chosen AND losses >= suspect) THEN
        PERFORM pg_advisory_xact_lock('tranche_step'::regclass::oid::integer, tranche_lock_id(me));
        IF EXISTS (SELECT FROM tranche_work WHERE owner = me AND losses >= suspect) THEN
            RETURN NULL;
        END IF;
    END IF;
    RETURN chosen;
END $$;

-- Gives a slot work under a new epoch: what it already owns, since it cannot know how its last transaction
-- ended; else the work it was sent; else what waits. The plan is left out if the slot has it ("planned_by").
CREATE OR REPLACE FUNCTION tranche.tranche_claim(p jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = tranche, pg_temp AS $$
DECLARE
    me bigint := p ->> 'worker';
    at timestamp := tranche_now();
    work tranche_work;
    lease jsonb;
BEGIN
    SELECT * INTO work FROM tranche_work WHERE owner = me AND slot = (p ->> 'slot')::integer;
    IF FOUND THEN
        PERFORM tranche_evict(work.epoch);
    ELSE
        work.work_id := tranche_choose(me, (p ->> 'runner')::bigint, (p ->> 'hint')::bigint, (p ->> 'pick_up')::boolean);
    END IF;
    UPDATE tranche_work SET owner = me, slot = (p ->> 'slot')::integer, epoch = nextval('tranche_epoch')
    WHERE work_id = work.work_id AND epoch IS NOT DISTINCT FROM work.epoch RETURNING * INTO work;
    IF NOT FOUND THEN
        RETURN '{}';
    END IF;

    SELECT to_jsonb(work) || jsonb_build_object(
        'job_instance_id', e.job_instance_id, 'definition', e.definition,
        'parameters', tranche_parameters(e.job_execution_id),
        'job_context', tranche_context_of(c.short_context, c.serialized_context),
        'more', EXISTS (SELECT FROM tranche_work WHERE runner = work.runner AND owner IS NULL AND NOT held),
        'stopping', x.status NOT IN ('STARTING', 'STARTED'))
    INTO lease
    FROM tranche_execution AS e, batch_job_execution AS x, batch_job_execution_context AS c
    WHERE e.job_execution_id = work.job_execution_id AND x.job_execution_id = work.job_execution_id
      AND c.job_execution_id = work.job_execution_id;
    IF work.phase = 'identify' THEN
        RETURN lease;
    END IF;

    WITH started AS (
        UPDATE batch_step_execution
        SET status = 'STARTED', start_time = coalesce(start_time, at), last_updated = at, version = version + 1
        WHERE step_execution_id = work.step_execution_id
        RETURNING step_name, read_skip_count + process_skip_count + write_skip_count AS own_skipped
    ), owned AS (
        UPDATE tranche_step SET worker = p ->> 'name' WHERE step_execution_id = work.step_execution_id
        RETURNING part, load_id, serial, takeovers
    )
    SELECT lease || to_jsonb(started) || to_jsonb(owned) || jsonb_build_object(
        'context', tranche_context_of(c.short_context, c.serialized_context),
        'skipped', l.skipped, 'planned_by', l.planned_by,
        'plan', CASE WHEN l.planned_by <> (p ->> 'planned_by')::bigint THEN l.plan END)
    INTO lease
    FROM started, batch_step_execution_context AS c, owned LEFT JOIN tranche_load AS l USING (load_id)
    WHERE c.step_execution_id = work.step_execution_id;
    IF work.phase = 'start' THEN
        lease := lease || jsonb_build_object(
            'files', (SELECT files FROM tranche_instance WHERE job_instance_id = (lease ->> 'job_instance_id')::bigint),
            'cluster_slots', (SELECT sum(slots) FROM tranche_living() WHERE serves AND work.runner = 0));
    END IF;
    RETURN lease;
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
    UPDATE tranche_work SET losses = 0
    WHERE work_id = (p ->> 'work')::bigint AND epoch = (p ->> 'epoch')::bigint RETURNING * INTO work;
    IF NOT FOUND THEN
        RAISE USING errcode = 'TR001', message = 'the work has been taken over';
    END IF;
    RETURN work;
END $$;

-- Takes work off the queue and calls for a decision.
CREATE OR REPLACE FUNCTION tranche.tranche_retire(work tranche.tranche_work) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM tranche_work WHERE work_id = work.work_id;
    -- The job has had its turn, and goes to the back.
    UPDATE tranche_work SET turn_at = clock_timestamp()
    WHERE work_id = (
        SELECT work_id FROM tranche_work
        WHERE runner = work.runner AND job_name = work.job_name AND owner IS NULL AND NOT held
        ORDER BY runner, job_name, work_id LIMIT 1 FOR UPDATE SKIP LOCKED);
    UPDATE tranche_execution SET news = news + 1, news_at = CASE WHEN news > heard THEN news_at ELSE now() END
    WHERE job_execution_id = work.job_execution_id;
END $$;

CREATE OR REPLACE FUNCTION tranche.tranche_finish(p jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = tranche, pg_temp AS $$
DECLARE
    work tranche_work := tranche_fence(p);
    successor tranche_work;
    instance bigint;
BEGIN
    PERFORM tranche_retire(work);
    IF work.phase = 'identify' THEN
        UPDATE tranche_execution SET verdict = p ->> 'exit_code', verdict_message = p ->> 'exit_message'
        WHERE job_execution_id = work.job_execution_id RETURNING job_instance_id INTO instance;
        UPDATE tranche_instance SET files = p -> 'files' WHERE job_instance_id = instance AND p ? 'files';
    ELSE
        PERFORM tranche_end_step(work.step_execution_id, p);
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
        SELECT 'result', jsonb_strip_nulls(jsonb_build_object(
            'job', work.job_name, 'execution_id', work.job_execution_id, 'step_execution_id', s.step_execution_id,
            'step', s.step_name, 'status', p ->> 'status', 'exit_code', p ->> 'exit_code',
            'read', s.read_count + s.read_skip_count, 'written', s.write_count, 'filtered', s.filter_count,
            'skipped', s.read_skip_count + s.process_skip_count + s.write_skip_count))
        FROM (VALUES (1)) AS one LEFT JOIN batch_step_execution AS s ON s.step_execution_id = work.step_execution_id;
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
