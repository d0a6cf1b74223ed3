-- The plan of a chunk step, and its checkpoints.

-- A stretch is [source, first_offset, first_line, last_line, records, digest, anchor].
CREATE OR REPLACE FUNCTION tranche.tranche_add_stretches(load uuid, stretches jsonb) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO tranche_stretch (load_id, source, first_offset, first_line, last_line, records, digest, anchor)
    SELECT load, (s -> 0)::integer, (s -> 1)::bigint, (s -> 2)::bigint, (s -> 3)::bigint, (s -> 4)::integer, (s -> 5)::bigint,
           (s ->> 6)::bigint
    FROM jsonb_array_elements(stretches) AS s;
END $$;

-- Those of a "load", or of one "source" of it.
CREATE OR REPLACE FUNCTION tranche.tranche_stretches(p jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path = tranche, pg_temp AS $$
BEGIN
    RETURN (
        SELECT coalesce(jsonb_agg(
            jsonb_build_array(source, first_offset, first_line, last_line, records, digest, anchor)
            ORDER BY source, first_offset), '[]')
        FROM tranche_stretch WHERE load_id = (p ->> 'load')::uuid
          AND source BETWEEN coalesce((p ->> 'source')::integer, 0) AND coalesce((p ->> 'source')::integer, 2147483647));
END $$;

-- The latest context of each range, in order.
CREATE OR REPLACE FUNCTION tranche.tranche_parts(p jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path = tranche, pg_temp AS $$
BEGIN
    RETURN (
        SELECT coalesce(jsonb_agg(tranche_context_of(c.short_context, c.serialized_context) ORDER BY part.place), '[]')
        FROM tranche_load, unnest(parts) WITH ORDINALITY AS part (step, place)
        JOIN batch_step_execution_context AS c ON c.step_execution_id = part.step
        WHERE load_id = (p ->> 'load')::uuid);
END $$;

-- An instance's loads that still count. "step" is the latest step execution of each, and "planned_step" the latest
-- of those that were given a range, which belongs to the execution "planned_in".
CREATE OR REPLACE FUNCTION tranche.tranche_loads(p jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path = tranche, pg_temp AS $$
BEGIN
    RETURN (
        SELECT coalesce(jsonb_agg(jsonb_build_object(
            'id', replace(load_id::text, '-', ''), 'plan', plan, 'parts', tranche_parts(jsonb_build_object('load', load_id)),
            'step', steps.latest, 'written', steps.written, 'published', steps.published,
            'planned_step', planned.step_execution_id, 'planned_in', planned.job_execution_id) ORDER BY steps.latest), '[]')
        FROM tranche_load AS load,
        LATERAL (
            SELECT max(own.step_execution_id) AS latest, bool_or(status = 'COMPLETED') AS published,
                   sum(coalesce((
                       SELECT sum(part.write_count) FROM tranche_step JOIN batch_step_execution AS part USING (step_execution_id)
                       WHERE parent_id = own.step_execution_id), write_count)) AS written
            FROM tranche_step AS own JOIN batch_step_execution USING (step_execution_id)
            WHERE own.job_instance_id = load.job_instance_id AND own.parent_id IS NULL AND own.load_id = load.load_id) AS steps,
        LATERAL (
            SELECT step_execution_id, job_execution_id FROM batch_step_execution
            WHERE step_execution_id = (SELECT max(id) FROM unnest(parts) AS id)) AS planned
        WHERE job_instance_id = (p ->> 'instance')::bigint AND NOT discarded);
END $$;

-- The plans of an instance's loads that have staged something and not published it.
CREATE OR REPLACE FUNCTION tranche.tranche_staged_loads(p jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path = tranche, pg_temp AS $$
BEGIN
    RETURN (
        SELECT coalesce(jsonb_object_agg(replace(load_id::text, '-', ''), plan), '{}') FROM tranche_load
        WHERE job_instance_id = (p ->> 'instance')::bigint AND publishes AND NOT discarded);
END $$;

-- A changed input is read again wherever it was not committed, so the earlier rejects no longer stand.
CREATE OR REPLACE FUNCTION tranche.tranche_withdraw_rejects(load uuid) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    steps bigint[];
BEGIN
    WITH withdrawn AS (DELETE FROM tranche_reject WHERE load_id = load RETURNING step_execution_id)
    SELECT array_agg(DISTINCT step_execution_id) INTO steps FROM withdrawn;
    UPDATE batch_step_execution
    SET read_count = read_count - process_skip_count - write_skip_count,
        read_skip_count = 0, process_skip_count = 0, write_skip_count = 0
    WHERE step_execution_id = ANY (steps);
    PERFORM tranche_sum_partitions(parent_id)
    FROM (SELECT DISTINCT parent_id FROM tranche_step WHERE step_execution_id = ANY (steps)) AS managers;
    UPDATE tranche_load SET skipped = 0 WHERE load_id = load;
END $$;

-- Stores the plan. "ranges" holds each range's context, or null for one that is complete. A single range stays
-- with the step and its lease; several become partitions, and the step waits for them.
CREATE OR REPLACE FUNCTION tranche.tranche_plan(p jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = tranche, pg_temp AS $$
DECLARE
    work tranche_work := tranche_fence(p);
    load uuid := p ->> 'load';
    own tranche_step;
    execution tranche_execution;
    steps bigint[] := '{}';
    earlier bigint[];
    queued integer := 0;
    context jsonb;
    name text;
    place integer := 0;
BEGIN
    SELECT * INTO own FROM tranche_step WHERE step_execution_id = work.step_execution_id;
    IF own.load_id <> load THEN
        UPDATE tranche_load SET discarded = true WHERE load_id = own.load_id;
        DELETE FROM tranche_stretch WHERE load_id = own.load_id;
        DELETE FROM tranche_reject WHERE load_id = own.load_id;
        UPDATE tranche_file SET loads = loads - own.load_id::text WHERE job_instance_id = own.job_instance_id;
        UPDATE tranche_step SET load_id = load WHERE step_execution_id = work.step_execution_id;
    END IF;
    IF p ? 'stretches' THEN
        PERFORM tranche_withdraw_rejects(load);
        DELETE FROM tranche_stretch WHERE load_id = load;
        PERFORM tranche_add_stretches(load, p -> 'stretches');
    END IF;

    IF jsonb_array_length(p -> 'ranges') = 1 THEN
        PERFORM tranche_set_context(work.step_execution_id, p -> 'ranges' -> 0);
        UPDATE tranche_work SET phase = 'range' WHERE work_id = work.work_id;
        steps := ARRAY[work.step_execution_id];
    ELSE
        SELECT * INTO execution FROM tranche_execution WHERE job_execution_id = work.job_execution_id;
        SELECT parts INTO earlier FROM tranche_load WHERE load_id = load;
        FOR context IN SELECT jsonb_array_elements(p -> 'ranges') LOOP
            place := place + 1;
            IF context = 'null' THEN
                steps[place] := earlier[place];
                CONTINUE;
            END IF;
            name := (p ->> 'name') || ':partition' || (place - 1);
            steps[place] := tranche_add_step(work.job_execution_id, name, context);
            INSERT INTO tranche_step (step_execution_id, job_instance_id, parent_id, part, load_id)
            VALUES (steps[place], own.job_instance_id, work.step_execution_id, place - 1, load);
            queued := queued + 1;
            PERFORM tranche_queue(
                execution, 'range', steps[place], name, work.step_execution_id, queued > (p ->> 'max_parallel')::bigint);
        END LOOP;
        PERFORM tranche_retire(work);
    END IF;

    INSERT INTO tranche_load (load_id, job_instance_id, plan, planned_by, notes, publishes, staged, parts, tables)
    VALUES (load, own.job_instance_id, p ->> 'plan', work.epoch, p -> 'notes', (p ->> 'publishes')::boolean,
            (p ->> 'staged')::boolean, steps, p -> 'tables')
    ON CONFLICT (load_id) DO UPDATE
    SET plan = excluded.plan, planned_by = excluded.planned_by, notes = excluded.notes, parts = excluded.parts,
        tables = excluded.tables;
    PERFORM tranche_note_tables(own.job_instance_id, p -> 'tables');
    PERFORM tranche_export(work.job_execution_id, p -> 'exported');
    IF p ? 'reads' THEN
        PERFORM tranche_link_files(load, p -> 'reads');
    END IF;
    RETURN '{}';
END $$;

-- A reject is [source, line, kind, sqlstate, column, reason, raw in Base64].
CREATE OR REPLACE FUNCTION tranche.tranche_add_rejects(load uuid, step bigint, rejects jsonb) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO tranche_reject (load_id, step_execution_id, source, line, kind, sqlstate, column_name, reason, raw)
    SELECT load, step, r ->> 0, (r -> 1)::bigint, r ->> 2, r ->> 3, r ->> 4, r ->> 5, decode(r ->> 6, 'base64')
    FROM jsonb_array_elements(rejects) AS r;
END $$;

-- Stores some of a chunk's rejects in its transaction, ahead of the checkpoint that counts them.
CREATE OR REPLACE FUNCTION tranche.tranche_record_rejects(p jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = tranche, pg_temp AS $$
DECLARE
    work tranche_work := tranche_fence(p);
BEGIN
    PERFORM tranche_add_rejects(load_id, step_execution_id, p -> 'checkpoint' -> 'rejects')
    FROM tranche_step WHERE step_execution_id = work.step_execution_id;
    RETURN '{}';
END $$;

-- Moves a step's checkpoint, in the transaction that holds the chunk's rows. It raises unless the caller owns
-- the work and the checkpoint is the next one; a "replay" of one that is already stored does nothing. One that
-- names its "part" is known to be that range's next, and goes to whichever step execution has the range now.
CREATE OR REPLACE FUNCTION tranche.tranche_record(p jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = tranche, pg_temp AS $$
DECLARE
    work tranche_work := tranche_fence(p);
    c jsonb := p -> 'checkpoint';
    n jsonb := c -> 'counts';
    step bigint := c ->> 'step';
    load uuid;
    skips bigint;
    total bigint;
    next bigint := c ->> 'serial';
    manager bigint;
BEGIN
    IF (p ->> 'replay')::boolean AND c ? 'part' THEN
        SELECT parts[(c ->> 'part')::integer + 1] INTO step FROM tranche_load
        WHERE load_id = (SELECT load_id FROM tranche_step WHERE step_execution_id = work.step_execution_id);
        SELECT serial + 1, parent_id INTO next, manager FROM tranche_step WHERE step_execution_id = step;
    END IF;
    UPDATE tranche_step SET serial = serial + 1, effects = tranche_add_effects(effects, c -> 'effects')
    WHERE step_execution_id = step AND serial = next - 1 RETURNING load_id INTO load;
    IF NOT FOUND AND (p ->> 'replay')::boolean THEN
        RETURN '{}';
    ELSIF NOT FOUND THEN
        RAISE USING errcode = 'TR001', message = 'the checkpoint has moved';
    END IF;
    UPDATE batch_step_execution
    SET commit_count = commit_count + (n -> 'commit_count')::bigint,
        read_count = read_count + (n -> 'read_count')::bigint,
        filter_count = filter_count + (n -> 'filter_count')::bigint,
        write_count = write_count + (n -> 'write_count')::bigint,
        read_skip_count = read_skip_count + (n -> 'read_skip_count')::bigint,
        process_skip_count = process_skip_count + (n -> 'process_skip_count')::bigint,
        write_skip_count = write_skip_count + (n -> 'write_skip_count')::bigint,
        rollback_count = rollback_count + (n -> 'rollback_count')::bigint,
        version = version + 1, last_updated = tranche_now()
    WHERE step_execution_id = step;
    IF manager IS NOT NULL AND work.phase = 'start' THEN
        PERFORM tranche_sum_partitions(manager);
    END IF;
    PERFORM tranche_set_context(step, c -> 'context');
    PERFORM tranche_add_stretches(load, c -> 'stretches');

    IF c -> 'rejects' <> '[]' THEN
        PERFORM tranche_add_rejects(load, step, c -> 'rejects');
    END IF;
    skips := (n -> 'read_skip_count')::bigint + (n -> 'process_skip_count')::bigint + (n -> 'write_skip_count')::bigint;
    IF skips > 0 THEN
        UPDATE tranche_load SET skipped = skipped + skips WHERE load_id = load RETURNING skipped INTO total;
    END IF;
    RETURN jsonb_build_object('skipped', total, 'stopping', tranche_is_stopping(work.job_execution_id));
END $$;
