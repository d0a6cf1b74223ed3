-- Carries out a decision. It is one statement, so a frozen manager holds no lock; a decision that was made on
-- an older version of the execution raises TR002 and is made again.

CREATE OR REPLACE FUNCTION tranche.tranche_change_steps(own tranche.tranche_execution, p jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    change jsonb;
    step bigint;
    load uuid;
BEGIN
    IF p ? 'identify' THEN
        PERFORM tranche_queue(own, 'identify');
    END IF;
    FOR place IN 0..coalesce(jsonb_array_length(p -> 'steps'), 0) - 1 LOOP
        change := p -> 'steps' -> place;
        step := change ->> 'step';
        CASE change ->> 'action'
        WHEN 'start' THEN
            IF step <> 0 THEN
                SELECT load_id INTO load FROM tranche_step WHERE step_execution_id = step;
            ELSE
                load := tranche_new_load_id(own.job_instance_id, change ->> 'name');
            END IF;
            step := tranche_add_step(own.job_execution_id, change ->> 'name', '{}');
            INSERT INTO tranche_step (step_execution_id, job_instance_id, load_id, after_failure)
            VALUES (step, own.job_instance_id, load, (change ->> 'after_failure')::boolean);
            PERFORM tranche_queue(own, 'start', step, change ->> 'name');
        WHEN 'publish' THEN
            PERFORM tranche_queue(own, 'publish', step);
        WHEN 'end' THEN
            PERFORM tranche_end_step(step, change);
        END CASE;
    END LOOP;
END $$;

-- With an "opening", which is its first decision, the execution is made as that would leave it. With a "file",
-- that decision takes the file for new; if it may not be, it is identified instead.
CREATE OR REPLACE FUNCTION tranche.tranche_create_execution(c jsonb, instance bigint, previous bigint, request text)
RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    id bigint;
    at timestamp := tranche_now();
    opens boolean := c ? 'opening';
    context jsonb := '{}';
    stored record;
    own tranche_execution;
    sequence_of_6 regclass;
BEGIN
    -- A job's launches take their ids in the order in which they commit, which is their order in line.
    IF c ->> 'concurrency' IS NOT NULL THEN
        PERFORM pg_advisory_xact_lock('tranche_execution'::regclass::oid::integer, hashtext(c ->> 'job'));
    END IF;
    IF instance IS NULL THEN
        -- Spring Batch 6 renamed the sequence and changed the key, and a shared repository may be upgraded on any day.
        sequence_of_6 := to_regclass('batch_job_instance_seq');
        INSERT INTO batch_job_instance (job_instance_id, version, job_name, job_key)
        VALUES (nextval(coalesce(sequence_of_6, to_regclass('batch_job_seq'))), 0,
                c ->> 'job', c ->> CASE WHEN sequence_of_6 IS NULL THEN 'spring5_key' ELSE 'key' END)
        ON CONFLICT DO NOTHING RETURNING job_instance_id INTO instance;
        IF NOT FOUND THEN
            RAISE USING errcode = 'TR002', message = 'someone else made the instance';
        END IF;
        INSERT INTO tranche_instance (job_instance_id, job_name, base_key, generation, run_id, again)
        VALUES (instance, c ->> 'job', c ->> 'base_key', (c ->> 'generation')::integer, (c ->> 'run_id')::bigint,
                (c ->> 'again')::boolean);
    ELSE
        UPDATE tranche_instance SET again = true WHERE job_instance_id = instance AND (c ->> 'again')::boolean;
        context := tranche_job_context(previous);
    END IF;

    id := nextval('batch_job_execution_seq');
    INSERT INTO batch_job_execution (
        job_execution_id, version, job_instance_id, create_time, start_time, status, exit_code, exit_message, last_updated)
    VALUES (id, 0, instance, at, CASE WHEN opens THEN at END, CASE WHEN opens THEN 'STARTED' ELSE 'STARTING' END,
            'UNKNOWN', '', at);
    INSERT INTO batch_job_execution_params (job_execution_id, parameter_name, parameter_type, parameter_value, identifying)
    SELECT id, v ->> 'name', v ->> 'type', v ->> 'value', CASE WHEN (v ->> 'identifying')::boolean THEN 'Y' ELSE 'N' END
    FROM jsonb_array_elements(c -> 'parameters') AS v;
    stored := tranche_context_columns(coalesce(context, '{}'));
    INSERT INTO batch_job_execution_context (job_execution_id, short_context, serialized_context)
    VALUES (id, stored.short, stored.whole);
    INSERT INTO tranche_execution (
        job_execution_id, job_instance_id, job_name, definition, runner, request_id, concurrency, stage, heard)
    VALUES (id, instance, c ->> 'job', c ->> 'definition', (c ->> 'runner')::bigint, request,
            (c ->> 'concurrency')::integer, CASE WHEN opens THEN 'running' ELSE 'waiting' END, opens::integer)
    RETURNING * INTO own;
    IF c ? 'arrival' THEN
        PERFORM tranche_hand_arrival(c -> 'arrival', id);
    END IF;
    IF own.runner = 0 THEN
        INSERT INTO tranche_outbox (kind, facts) VALUES ('accepted', jsonb_build_object(
            'request_id', request, 'job', c ->> 'job', 'execution_id', id, 'instance_id', instance));
    END IF;
    IF NOT c ? 'file' THEN
        PERFORM tranche_change_steps(own, c -> 'opening');
    ELSIF tranche_admit_file(own, c ->> 'base_key', c -> 'file') THEN
        UPDATE tranche_execution SET verdict = 'COMPLETED' WHERE job_execution_id = id;
        PERFORM tranche_change_steps(own, c -> 'opening');
    ELSE
        PERFORM tranche_queue(own, 'identify');
    END IF;
    RETURN id;
END $$;

-- Ends an execution's work that nobody owns or, with "all", every step that is not over.
CREATE OR REPLACE FUNCTION tranche.tranche_cancel(execution bigint, result jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    everything boolean := (result ->> 'all')::boolean;
    step bigint;
BEGIN
    IF everything THEN
        PERFORM tranche_evict(epoch) FROM tranche_work WHERE job_execution_id = execution AND owner IS NOT NULL;
    END IF;
    FOR step IN
        DELETE FROM tranche_work WHERE job_execution_id = execution AND (everything OR owner IS NULL)
        RETURNING step_execution_id
    LOOP
        PERFORM tranche_end_step(step, result) WHERE step IS NOT NULL;
    END LOOP;
    IF everything THEN
        PERFORM tranche_end_step(step_execution_id, result) FROM batch_step_execution
        WHERE job_execution_id = execution AND status IN ('STARTING', 'STARTED', 'STOPPING');
    END IF;
    UPDATE tranche_execution SET news = news + 1, news_at = now() WHERE job_execution_id = execution;
END $$;

CREATE OR REPLACE FUNCTION tranche.tranche_set_status(execution bigint, s jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    at timestamp := tranche_now();
    ends boolean := s ->> 'status' NOT IN ('STARTED', 'STOPPING');
    own tranche_execution;
    closed tranche_instance;
BEGIN
    UPDATE batch_job_execution
    SET status = s ->> 'status', exit_code = coalesce(s ->> 'exit_code', exit_code),
        exit_message = left(coalesce(s ->> 'exit_message', exit_message), 2500),
        start_time = coalesce(start_time, at), end_time = CASE WHEN ends THEN coalesce(end_time, at) END
    WHERE job_execution_id = execution;
    UPDATE tranche_execution SET stage = CASE WHEN ends THEN 'ended' ELSE 'running' END
    WHERE job_execution_id = execution AND stage <> 'ended' RETURNING * INTO own;
    IF ends THEN
        DELETE FROM tranche_file_turn WHERE job_execution_id = execution;
    END IF;
    IF ends AND own.runner = 0 THEN
        INSERT INTO tranche_outbox (kind, facts)
        VALUES ('finished', jsonb_build_object('request_id', own.request_id, 'execution_id', execution));
    END IF;
    IF s ->> 'status' IN ('COMPLETED', 'ABANDONED') THEN
        UPDATE tranche_instance
        SET outcome = CASE WHEN s ->> 'exit_code' = 'NOOP' THEN 'NOOP' ELSE s ->> 'status' END,
            wrote = s ->> 'status' = 'COMPLETED' AND (s ->> 'wrote')::boolean
        WHERE job_instance_id = (SELECT job_instance_id FROM batch_job_execution WHERE job_execution_id = execution)
        RETURNING * INTO closed;
        IF closed.files IS NOT NULL THEN
            PERFORM tranche_close_files(closed.job_instance_id, closed.outcome = 'COMPLETED');
        END IF;
    END IF;
END $$;

CREATE OR REPLACE FUNCTION tranche.tranche_change_execution(execution bigint, p jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    own tranche_execution;
BEGIN
    IF p ? 'cancel' THEN
        PERFORM tranche_cancel(execution, p -> 'cancel');
    END IF;
    -- Nothing is queued with an ending, and nothing more will be heard of it.
    IF coalesce(p -> 'status' ->> 'status', 'STARTED') IN ('STARTED', 'STOPPING') THEN
        UPDATE tranche_execution SET heard = greatest(heard, (p ->> 'heard')::bigint)
        WHERE job_execution_id = execution RETURNING * INTO own;
    END IF;
    PERFORM tranche_change_steps(own, p);
    IF p ? 'exported' THEN
        PERFORM tranche_export(execution, p -> 'exported');
    END IF;
    IF p ? 'status' THEN
        PERFORM tranche_set_status(execution, p -> 'status');
    END IF;
END $$;

-- Returns the id of the execution that was made, if any. For a request that was answered before, changes
-- nothing and returns that answer.
CREATE OR REPLACE FUNCTION tranche.tranche_apply(p jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = tranche, pg_temp AS $$
DECLARE
    execution bigint := p ->> 'execution';
    request text := p -> 'request' ->> 'id';
    earlier tranche_request;
    created bigint;
BEGIN
    IF request IS NOT NULL THEN
        PERFORM pg_advisory_xact_lock('tranche_request'::regclass::oid::integer, hashtext(request));
        SELECT * INTO earlier FROM tranche_request WHERE request_id = request;
        IF FOUND THEN
            IF earlier.origin <> p -> 'request' ->> 'origin' THEN
                INSERT INTO tranche_outbox (kind, facts) VALUES ('duplicate', coalesce(earlier.refusal, '{}') ||
                    jsonb_strip_nulls(jsonb_build_object('request_id', request, 'execution_id', earlier.job_execution_id)));
            END IF;
            RETURN jsonb_build_object('duplicate', true, 'created', earlier.job_execution_id, 'refusal', earlier.refusal);
        END IF;
    END IF;

    IF execution IS NOT NULL THEN
        IF p ? 'version' THEN
            UPDATE batch_job_execution SET version = version + 1, last_updated = tranche_now()
            WHERE job_execution_id = execution AND version = (p ->> 'version')::bigint;
            IF NOT FOUND THEN
                RAISE USING errcode = 'TR002', message = 'the execution has changed';
            END IF;
        END IF;
        PERFORM tranche_change_execution(execution, p);
    END IF;
    IF p ? 'create' THEN
        created := tranche_create_execution(p -> 'create', (p -> 'create' ->> 'instance')::bigint, execution, request);
    END IF;

    IF request IS NOT NULL THEN
        INSERT INTO tranche_request (request_id, origin, job_execution_id, refusal)
        VALUES (request, p -> 'request' ->> 'origin', created, p -> 'refusal');
        IF p ? 'refusal' THEN
            INSERT INTO tranche_outbox (kind, facts)
            VALUES ('refused', (p -> 'refusal') || jsonb_build_object('request_id', request));
        END IF;
    END IF;
    RETURN jsonb_build_object('created', created);
END $$;
