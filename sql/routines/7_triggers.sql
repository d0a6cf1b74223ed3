-- What triggers remember: how far each schedule has come, and where each file that arrived is.

-- Notes that a schedule is "done" up to a time. Returns the time, and how far anyone has done it. A schedule
-- that is new starts now.
CREATE OR REPLACE FUNCTION tranche.tranche_tick(p jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = tranche, pg_temp AS $$
DECLARE
    done timestamptz := to_timestamp((p ->> 'done')::bigint);
BEGIN
    INSERT INTO tranche_schedule (schedule_key, done_until) VALUES (p ->> 'key', now()) ON CONFLICT DO NOTHING;
    UPDATE tranche_schedule SET done_until = done WHERE schedule_key = p ->> 'key' AND done_until < done;
    RETURN jsonb_build_object(
        'now_ms', floor(extract(epoch FROM clock_timestamp()) * 1000)::bigint,
        'done', (
            SELECT floor(extract(epoch FROM done_until))::bigint FROM tranche_schedule
            WHERE schedule_key = p ->> 'key'));
END $$;

-- Records the files that were "taken" from a job's inbox, in their order. Returns whether any is being loaded,
-- and those that are due: for a launch if they have no "status", else for a move.
CREATE OR REPLACE FUNCTION tranche.tranche_arrivals(p jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = tranche, pg_temp AS $$
BEGIN
    IF p -> 'taken' <> '[]' THEN
        PERFORM pg_advisory_xact_lock('tranche_arrival'::regclass::oid::integer, hashtext(p ->> 'job'));
        INSERT INTO tranche_arrival (request_id, job_name, inbox, path, location)
        SELECT file ->> 'id', p ->> 'job', p ->> 'inbox', file ->> 'path', file ->> 'location'
        FROM jsonb_array_elements(p -> 'taken') WITH ORDINALITY AS taken (file, place)
        WHERE NOT EXISTS (SELECT FROM tranche_arrival WHERE request_id = file ->> 'id') ORDER BY place;
        DELETE FROM tranche_arrival WHERE stage = 'done' AND changed_at < now() - interval '7 days';
    END IF;
    RETURN (
        SELECT jsonb_build_object(
            'loading', coalesce(bool_or(e.stage <> 'ended'), false),
            'due', jsonb_agg(to_jsonb(a) || CASE
                WHEN e.stage = 'ended' THEN (
                    SELECT jsonb_build_object(
                        'status', x.status, 'exit_code', x.exit_code, 'message', x.exit_message,
                        'context', tranche_job_context(x.job_execution_id), 'file', (
                            SELECT jsonb_build_object('stamp', stamp, 'stored', stored) FROM tranche_file
                            WHERE job_instance_id = x.job_instance_id AND name = a.path AND state <> 'replaced' LIMIT 1))
                    FROM batch_job_execution AS x WHERE x.job_execution_id = a.job_execution_id)
                ELSE coalesce((
                    SELECT jsonb_build_object('status', 'REFUSED', 'message', refusal ->> 'reason')
                    FROM tranche_request WHERE request_id = a.request_id AND refusal IS NOT NULL), '{}')
                END ORDER BY a.arrival_id) FILTER (WHERE a.job_execution_id IS NULL OR e.stage = 'ended'))
        FROM tranche_arrival AS a LEFT JOIN tranche_execution AS e USING (job_execution_id)
        WHERE a.job_name = p ->> 'job' AND a.inbox = p ->> 'inbox' AND a.stage = 'open');
END $$;

-- Reserves the "target" of a move or, with a "stage", records that the move is made. Says "stale" if the arrival
-- has changed since "version", and "taken" if another one is on its way to that target.
CREATE OR REPLACE FUNCTION tranche.tranche_move(p jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = tranche, pg_temp AS $$
BEGIN
    UPDATE tranche_arrival
    SET target = p ->> 'target', location = coalesce(p ->> 'location', location),
        stage = coalesce(p ->> 'stage', stage), version = version + 1, changed_at = now()
    WHERE arrival_id = (p ->> 'arrival')::bigint AND version = (p ->> 'version')::bigint;
    RETURN jsonb_build_object('stale', NOT FOUND);
EXCEPTION WHEN unique_violation THEN
    RETURN jsonb_build_object('taken', true);
END $$;

-- Hands an arrival to the execution that has been made for it, unless its file has been moved meanwhile.
CREATE OR REPLACE FUNCTION tranche.tranche_hand_arrival(arrival jsonb, execution bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    UPDATE tranche_arrival SET job_execution_id = execution, stage = 'open', version = version + 1, changed_at = now()
    WHERE request_id = arrival ->> 'id' AND location = arrival ->> 'location' AND target IS NULL;
    IF NOT FOUND THEN
        RAISE USING errcode = 'TR002', message = 'the file has been moved';
    END IF;
END $$;

-- Whether the request with this "id" has had its answer.
CREATE OR REPLACE FUNCTION tranche.tranche_request_known(p jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = tranche, pg_temp AS $$
BEGIN
    RETURN jsonb_build_object('known', EXISTS (SELECT FROM tranche_request WHERE request_id = p ->> 'id'));
END $$;
