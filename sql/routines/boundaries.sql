-- The boundaries of the windows that an "instance"'s job reads of a Kafka "topic".

CREATE OR REPLACE FUNCTION tranche.tranche_boundary_version(job text, topic_name text) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT coalesce(max(version), 0) FROM tranche_boundary WHERE job_name = job AND topic = topic_name);
END $$;

-- Lists those from "first_ms" to "last_ms" and the nearest on either side, in order of time.
CREATE OR REPLACE FUNCTION tranche.tranche_boundaries(p jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path = tranche, pg_temp AS $$
DECLARE
    job text := (SELECT job_name FROM tranche_instance WHERE job_instance_id = (p ->> 'instance')::bigint);
    first_ms bigint := p ->> 'first_ms';
    last_ms bigint := p ->> 'last_ms';
BEGIN
    SELECT coalesce(max(time_ms), first_ms) INTO first_ms FROM tranche_boundary
    WHERE job_name = job AND topic = p ->> 'topic' AND time_ms < first_ms;
    SELECT coalesce(min(time_ms), last_ms) INTO last_ms FROM tranche_boundary
    WHERE job_name = job AND topic = p ->> 'topic' AND time_ms > last_ms;
    RETURN jsonb_build_object(
        'version', tranche_boundary_version(job, p ->> 'topic'),
        'now_ms', floor(extract(epoch FROM clock_timestamp()) * 1000)::bigint,
        'list', (
            SELECT coalesce(jsonb_agg(jsonb_build_object(
                'time_ms', time_ms, 'offsets', offsets, 'instance', job_instance_id) ORDER BY time_ms), '[]')
            FROM tranche_boundary WHERE job_name = job AND topic = p ->> 'topic' AND time_ms BETWEEN first_ms AND last_ms));
END $$;

-- Removes those from "void_from_ms" on, if given, and stores those "added". Says "stale", and changes nothing, if
-- another window has stored any since "version".
CREATE OR REPLACE FUNCTION tranche.tranche_add_boundaries(p jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = tranche, pg_temp AS $$
DECLARE
    instance bigint := p ->> 'instance';
    job text := (SELECT job_name FROM tranche_instance WHERE job_instance_id = instance);
    seen bigint := p ->> 'version';
BEGIN
    PERFORM pg_advisory_xact_lock('tranche_boundary'::regclass::oid::integer, hashtext(job));
    IF tranche_boundary_version(job, p ->> 'topic') <> seen THEN
        RETURN jsonb_build_object('stale', true);
    END IF;
    DELETE FROM tranche_boundary
    WHERE job_name = job AND topic = p ->> 'topic' AND time_ms >= (p ->> 'void_from_ms')::bigint;
    INSERT INTO tranche_boundary (job_name, topic, time_ms, offsets, job_instance_id, version)
    SELECT job, p ->> 'topic', (added ->> 'time_ms')::bigint, added -> 'offsets', instance, seen + 1
    FROM jsonb_array_elements(p -> 'added') AS added;
    RETURN '{}';
END $$;
