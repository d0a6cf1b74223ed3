-- Building blocks that write Spring Batch's rows. Routines are installed anew with every migration. Those that
-- the program calls take and return one JSON value and set the search path; the others inherit it.

CREATE OR REPLACE FUNCTION tranche.tranche_now() RETURNS timestamp LANGUAGE sql AS $$
    SELECT clock_timestamp() AT TIME ZONE 'UTC'
$$;

-- A context in the form that Spring's Jackson serializer reads. Spring ignores short_context when it is cut. It
-- cannot read a null, so the keys that hold one are listed apart, in a text.
CREATE OR REPLACE FUNCTION tranche.tranche_context_columns(context jsonb, OUT short text, OUT whole text)
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    IF context <> jsonb_strip_nulls(context) THEN
        context := jsonb_strip_nulls(context) || jsonb_build_object('@nulls', (
            SELECT jsonb_object_agg(key, value)::text FROM jsonb_each(context) WHERE value = 'null'));
    END IF;
    short := '{"@class":"java.util.HashMap"' || CASE WHEN context = '{}' THEN '' ELSE ',' END || substr(context::text, 2);
    IF length(short) > 2500 THEN
        whole := short;
        short := left(short, 2492) || ' ...';
    END IF;
END $$;

CREATE OR REPLACE FUNCTION tranche.tranche_context_of(short text, whole text) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    stored jsonb := coalesce(whole, short);
BEGIN
    RETURN (stored - '{@class,@nulls}'::text[]) || coalesce(stored ->> '@nulls', '{}')::jsonb;
END $$;

CREATE OR REPLACE FUNCTION tranche.tranche_set_context(step bigint, context jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    stored record := tranche_context_columns(context);
BEGIN
    UPDATE batch_step_execution_context SET short_context = stored.short, serialized_context = stored.whole
    WHERE step_execution_id = step;
END $$;

-- Adds values to a job execution's context.
CREATE OR REPLACE FUNCTION tranche.tranche_export(execution bigint, exported jsonb) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF exported <> '{}' THEN
        UPDATE batch_job_execution_context
        SET (short_context, serialized_context) = (
            SELECT * FROM tranche_context_columns(tranche_context_of(short_context, serialized_context) || exported))
        WHERE job_execution_id = execution;
    END IF;
END $$;

CREATE OR REPLACE FUNCTION tranche.tranche_announce(work tranche.tranche_work, step text DEFAULT NULL) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF work.runner <> 0 OR work.held THEN
        RETURN;
    ELSIF step IS NULL THEN
        SELECT step_name INTO step FROM batch_step_execution WHERE step_execution_id = work.step_execution_id;
    END IF;
    INSERT INTO tranche_outbox (kind, facts)
    VALUES ('assignment', jsonb_build_object(
        'work_id', work.work_id, 'job', work.job_name, 'execution_id', work.job_execution_id,
        'step_execution_id', work.step_execution_id, 'phase', work.phase, 'step', step));
END $$;

CREATE OR REPLACE FUNCTION tranche.tranche_queue(
    execution tranche.tranche_execution, phase text,
    step bigint DEFAULT NULL, name text DEFAULT NULL, parent bigint DEFAULT NULL, held boolean DEFAULT false
) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    work tranche_work;
BEGIN
    INSERT INTO tranche_work (job_name, job_execution_id, step_execution_id, parent_id, runner, phase, held)
    VALUES (execution.job_name, execution.job_execution_id, step, parent, execution.runner, phase, held)
    RETURNING * INTO work;
    IF work.runner = 0 THEN
        PERFORM tranche_announce(work, name);
    END IF;
END $$;

-- Adds a step execution that is STARTING, and returns its id.
CREATE OR REPLACE FUNCTION tranche.tranche_add_step(execution bigint, name text, context jsonb) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    id bigint := nextval('batch_step_execution_seq');
    at timestamp := tranche_now();
    stored record := tranche_context_columns(context);
BEGIN
    INSERT INTO batch_step_execution (
        step_execution_id, version, step_name, job_execution_id, create_time, status, commit_count, read_count,
        filter_count, write_count, read_skip_count, write_skip_count, process_skip_count, rollback_count,
        exit_code, exit_message, last_updated)
    VALUES (id, 0, name, execution, at, 'STARTING', 0, 0, 0, 0, 0, 0, 0, 0, 'EXECUTING', '', at);
    INSERT INTO batch_step_execution_context (step_execution_id, short_context, serialized_context)
    VALUES (id, stored.short, stored.whole);
    RETURN id;
END $$;

-- Gives a manager step the sums of its partitions. Any other step is left as it is.
CREATE OR REPLACE FUNCTION tranche.tranche_sum_partitions(step bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF EXISTS (SELECT FROM tranche_step WHERE parent_id = step) THEN
        UPDATE batch_step_execution
        SET (commit_count, read_count, filter_count, write_count, read_skip_count, write_skip_count,
             process_skip_count, rollback_count) = (
            SELECT sum(p.commit_count), sum(p.read_count), sum(p.filter_count), sum(p.write_count),
                   sum(p.read_skip_count), sum(p.write_skip_count), sum(p.process_skip_count), sum(p.rollback_count)
            FROM tranche_step JOIN batch_step_execution AS p USING (step_execution_id)
            WHERE parent_id = step)
        WHERE step_execution_id = step;
    END IF;
END $$;

-- Effects are an object of figures, such as {"inserted": 3}; one that is missing is 0. This is one expression, so
-- that it becomes part of its caller's statement.
CREATE OR REPLACE FUNCTION tranche.tranche_add_effects(sum jsonb, more jsonb) RETURNS jsonb LANGUAGE sql STABLE AS $$
    SELECT jsonb_build_object(
        'inserted', coalesce((sum -> 'inserted')::bigint, 0) + coalesce((more -> 'inserted')::bigint, 0),
        'updated', coalesce((sum -> 'updated')::bigint, 0) + coalesce((more -> 'updated')::bigint, 0),
        'unchanged', coalesce((sum -> 'unchanged')::bigint, 0) + coalesce((more -> 'unchanged')::bigint, 0),
        'deleted', coalesce((sum -> 'deleted')::bigint, 0) + coalesce((more -> 'deleted')::bigint, 0),
        'deferred', coalesce((sum -> 'deferred')::bigint, 0) + coalesce((more -> 'deferred')::bigint, 0))
$$;

-- The counts of a step execution that has ended, with its partitions', as a summary has them.
CREATE OR REPLACE FUNCTION tranche.tranche_result_counts(step tranche.batch_step_execution) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    own tranche_step;
    sums jsonb;
    more jsonb;
    unseen bigint := 0;
BEGIN
    SELECT * INTO own FROM tranche_step WHERE step_execution_id = step.step_execution_id;
    sums := tranche_add_effects(own.effects, '{}');
    IF own.parent_id IS NULL THEN
        FOR more IN SELECT effects FROM tranche_step WHERE parent_id = step.step_execution_id LOOP
            sums := tranche_add_effects(sums, more);
        END LOOP;
    END IF;
    IF step.write_count > 0 AND (own.parent_id IS NOT NULL OR step.status <> 'COMPLETED') THEN
        unseen := CASE WHEN (SELECT staged FROM tranche_load WHERE load_id = own.load_id) THEN step.write_count
                       ELSE (sums -> 'deferred')::bigint END;
    END IF;
    RETURN (sums - 'deferred') || jsonb_build_object(
        'read', step.read_count + step.read_skip_count, 'written', step.write_count - unseen, 'staged', unseen,
        'filtered', step.filter_count, 'skipped', step.read_skip_count + step.process_skip_count + step.write_skip_count);
END $$;

-- `result` holds status, exit_code and exit_message, and may hold written and rollbacks. Returns the step's row.
CREATE OR REPLACE FUNCTION tranche.tranche_close_step(step bigint, result jsonb) RETURNS record LANGUAGE plpgsql AS $$
DECLARE
    at timestamp := tranche_now();
    written bigint := coalesce((result ->> 'written')::bigint, 0);
    closed batch_step_execution;
BEGIN
    UPDATE batch_step_execution
    SET status = result ->> 'status', exit_code = result ->> 'exit_code',
        exit_message = left(coalesce(result ->> 'exit_message', ''), 2500),
        read_count = read_count + written, write_count = write_count + written,
        rollback_count = rollback_count + coalesce((result ->> 'rollbacks')::bigint, 0),
        version = version + 1, end_time = at, last_updated = at
    WHERE step_execution_id = step RETURNING * INTO closed;
    RETURN closed;
END $$;

-- The same for a step that may have a load: it gets its partitions' sums, and if it is complete, its records
-- need not be found again, unless a later file may repeat them.
CREATE OR REPLACE FUNCTION tranche.tranche_end_step(step bigint, result jsonb) RETURNS record LANGUAGE plpgsql AS $$
DECLARE
    load tranche_load;
BEGIN
    SELECT * INTO load FROM tranche_load
    WHERE load_id = (SELECT load_id FROM tranche_step WHERE step_execution_id = step AND parent_id IS NULL);
    IF FOUND THEN
        PERFORM tranche_sum_partitions(step), tranche_note_tables(load.job_instance_id, load.tables);
        IF result ->> 'status' = 'COMPLETED' AND NOT tranche_complete_files(load) THEN
            DELETE FROM tranche_stretch WHERE load_id = load.load_id;
        END IF;
    END IF;
    RETURN tranche_close_step(step, result);
END $$;

CREATE OR REPLACE FUNCTION tranche.tranche_is_stopping(execution bigint) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    RETURN (SELECT status NOT IN ('STARTING', 'STARTED') FROM batch_job_execution WHERE job_execution_id = execution);
END $$;

CREATE OR REPLACE FUNCTION tranche.tranche_job_context(execution bigint) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT tranche_context_of(short_context, serialized_context) FROM batch_job_execution_context
        WHERE job_execution_id = execution);
END $$;

CREATE OR REPLACE FUNCTION tranche.tranche_parameters(execution bigint) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN array_to_json(ARRAY(
        SELECT parameter FROM (
            SELECT parameter_name AS name, parameter_type AS type, coalesce(parameter_value, '') AS value,
                   identifying IN ('Y', 'y') AS identifying
            FROM batch_job_execution_params WHERE job_execution_id = execution) AS parameter));
END $$;
