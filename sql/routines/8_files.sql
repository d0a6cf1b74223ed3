-- Keeping the rows of tranche_file. "parameters" is always an object whose keys are the job's identifying files.

-- The name of a parameter. In lower case it would be taken for the schema's, and replaced.
CREATE OR REPLACE FUNCTION tranche.tranche_generation_name() RETURNS text LANGUAGE sql IMMUTABLE AS $$
    SELECT lower('TRANCHE.GENERATION')
$$;

CREATE OR REPLACE FUNCTION tranche.tranche_scope_of(facts jsonb) RETURNS uuid LANGUAGE sql IMMUTABLE AS $$
    SELECT left(encode(sha256(convert_to(facts::text, 'UTF8')), 'hex'), 32)::uuid
$$;

CREATE OR REPLACE FUNCTION tranche.tranche_file_scope(own tranche.tranche_execution, parameters jsonb) RETURNS uuid
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN tranche_scope_of(jsonb_build_array(own.job_name, (
        SELECT jsonb_object_agg(parameter_name, parameter_value) FROM batch_job_execution_params
        WHERE job_execution_id = own.job_execution_id AND identifying IN ('Y', 'y')
          AND parameter_name <> tranche_generation_name() AND NOT parameters ? parameter_name)));
END $$;

-- Whether an execution is under way. A `run` that has died is not.
CREATE OR REPLACE FUNCTION tranche.tranche_is_live(execution bigint) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    RETURN EXISTS (
        SELECT FROM tranche_execution WHERE job_execution_id = execution AND stage <> 'ended' AND (
            runner = 0 OR EXISTS (SELECT FROM tranche_worker AS w WHERE worker_id = runner AND tranche_lives(w))));
END $$;

-- Gives an execution the turn with all these heads, until it ends; or with none, and returns who is in the way.
CREATE OR REPLACE FUNCTION tranche.tranche_take_turn(execution bigint, own_scope uuid, heads text[]) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    holder bigint;
BEGIN
    PERFORM pg_advisory_xact_lock('tranche_file_turn'::regclass::oid::integer, hashtext(own_scope::text));
    FOR holder IN
        SELECT DISTINCT job_execution_id FROM tranche_file_turn
        WHERE scope = own_scope AND head = ANY (heads) AND job_execution_id + 0 <> execution
    LOOP
        IF tranche_is_live(holder) THEN
            RETURN holder;
        END IF;
        DELETE FROM tranche_file_turn WHERE job_execution_id = holder;
    END LOOP;
    INSERT INTO tranche_file_turn SELECT own_scope, unnest(heads), execution ON CONFLICT DO NOTHING;
    RETURN NULL;
END $$;

-- Makes "rows" the files of an execution's instance. Those that are "kept" stay; of the others, one that was
-- partly loaded stays too, so that it is still known if it comes again.
CREATE OR REPLACE FUNCTION tranche.tranche_store_files(own tranche.tranche_execution, p jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    own_scope uuid := tranche_file_scope(own, p -> 'parameters');
BEGIN
    IF p ? 'kept' THEN
        DELETE FROM tranche_file
        WHERE job_instance_id = own.job_instance_id AND (loads = '{}' OR p -> 'kept' ? file_id::text);
        UPDATE tranche_file SET state = 'replaced' WHERE job_instance_id = own.job_instance_id;
    END IF;
    INSERT INTO tranche_file (
        job_name, scope, job_instance_id, job_execution_id, parameter, name, stamp, size, head, stored, digest, sample,
        loads, state, skips)
    SELECT own.job_name, own_scope, own.job_instance_id, own.job_execution_id, parameter, name, stamp, size, head,
           stored, digest, sample, coalesce(loads, '{}'), coalesce(state, 'given'), coalesce(skips, false)
    FROM jsonb_populate_recordset(NULL::tranche_file, p -> 'rows');
    UPDATE tranche_instance SET files = p -> 'parameters' WHERE job_instance_id = own.job_instance_id;
END $$;

-- For a new instance with one file: if nothing that the repository knows resembles it, takes the turn with it,
-- stores it and returns true. It then needs no phase of its own to be identified.
CREATE OR REPLACE FUNCTION tranche.tranche_admit_file(own tranche.tranche_execution, base_key text, p jsonb)
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    own_scope uuid := tranche_file_scope(own, p -> 'parameters');
    file jsonb := p -> 'rows' -> 0;
BEGIN
    IF tranche_take_turn(own.job_execution_id, own_scope, ARRAY[file ->> 'head']) IS NOT NULL THEN
        RETURN false;
    END IF;
    IF EXISTS (SELECT FROM tranche_file WHERE scope = own_scope AND state <> 'duplicate') AND (
        tranche_may_have_twin(own_scope, file)
        OR (tranche_last_of_name(own_scope, file ->> 'name')).head LIKE 'size:%'
        OR tranche_unfinished(own, own_scope) <> '{}')
        OR EXISTS (
            SELECT FROM tranche_file
            WHERE scope = tranche_scope_of(jsonb_build_array(own.job_name, base_key)) AND state = 'loaded')
        OR EXISTS (
            SELECT FROM tranche_file WHERE name IS NULL AND job_name = own.job_name AND size = (file ->> 'size')::bigint)
    THEN
        RETURN false;
    END IF;
    PERFORM tranche_store_files(own, p);
    RETURN true;
END $$;

-- Makes an execution that has done nothing yet the next one of another instance, after its execution "previous".
CREATE OR REPLACE FUNCTION tranche.tranche_join_instance(p jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = tranche, pg_temp AS $$
DECLARE
    id bigint := (tranche_fence(p)).job_execution_id;
    previous bigint := p ->> 'previous';
    left_behind bigint := p ->> 'instance';
    joined bigint;
BEGIN
    UPDATE batch_job_execution SET version = version + 1
    WHERE job_execution_id = previous AND version = (p ->> 'version')::bigint RETURNING job_instance_id INTO joined;
    IF NOT FOUND THEN
        RAISE USING errcode = 'TR002', message = 'the execution has changed';
    END IF;
    UPDATE batch_job_execution SET job_instance_id = joined WHERE job_execution_id = id;
    UPDATE tranche_execution SET job_instance_id = joined WHERE job_execution_id = id;
    UPDATE tranche_instance SET again = true
    WHERE job_instance_id = joined AND (SELECT again FROM tranche_instance WHERE job_instance_id = left_behind);
    PERFORM tranche_export(id, tranche_job_context(previous));
    DELETE FROM batch_job_execution_params WHERE job_execution_id = id AND parameter_name = tranche_generation_name();
    INSERT INTO batch_job_execution_params (job_execution_id, parameter_name, parameter_type, parameter_value, identifying)
    SELECT id, parameter_name, parameter_type, parameter_value, identifying FROM batch_job_execution_params
    WHERE job_execution_id = previous AND parameter_name = tranche_generation_name();
    IF NOT EXISTS (SELECT FROM batch_job_execution WHERE job_instance_id = left_behind) THEN
        DELETE FROM tranche_instance WHERE job_instance_id = left_behind;
        DELETE FROM batch_job_instance WHERE job_instance_id = left_behind;
    END IF;
    RETURN '{}';
END $$;

-- Forgets what a job's closed instances loaded.
CREATE OR REPLACE FUNCTION tranche.tranche_void_files(own_scope uuid) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    WITH voided AS (
        DELETE FROM tranche_file AS f WHERE scope = own_scope AND state <> 'duplicate'
          AND NOT EXISTS (SELECT FROM tranche_instance WHERE job_instance_id = f.job_instance_id AND outcome IS NULL)
        RETURNING loads)
    DELETE FROM tranche_stretch WHERE load_id = ANY (ARRAY(SELECT jsonb_object_keys(loads)::uuid FROM voided));
END $$;

CREATE OR REPLACE FUNCTION tranche.tranche_note_tables(instance bigint, tables jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    written record;
BEGIN
    FOR written IN SELECT * FROM jsonb_each_text(tables) LOOP
        IF written.value = '' THEN
            DELETE FROM tranche_last_load WHERE table_name = written.key;
        ELSE
            INSERT INTO tranche_last_load VALUES (written.key, instance, written.value)
            ON CONFLICT (table_name) DO UPDATE SET job_instance_id = instance, manner = written.value;
        END IF;
    END LOOP;
END $$;

-- Ties a load that has been planned to the files that it "reads", which come in the order of its sources, each as
-- [file_id, stored, digest, sample].
CREATE OR REPLACE FUNCTION tranche.tranche_link_files(load uuid, p jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    file jsonb;
    link jsonb := p -> 'link';
    source integer := 0;
BEGIN
    FOR file IN SELECT jsonb_array_elements(p -> 'files') LOOP
        UPDATE tranche_file
        SET stored = coalesce(file ->> 1, stored), digest = coalesce(file ->> 2, digest), sample = file ->> 3,
            loads = loads || jsonb_build_object(load, link || jsonb_build_object('source', source))
        WHERE file_id = (file ->> 0)::bigint;
        source := source + 1;
    END LOOP;
END $$;

-- Notes that a load is complete. Returns whether its runs are to be kept, for finding its records in later files.
CREATE OR REPLACE FUNCTION tranche.tranche_complete_files(load tranche.tranche_load) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    id text := load.load_id;
    -- Large archives are digested while they load.
    digests jsonb := (
        SELECT jsonb_object_agg(key, value)
        FROM batch_step_execution_context, jsonb_each(tranche_context_of(short_context, serialized_context))
        WHERE step_execution_id = ANY (load.parts) AND starts_with(key, 'read.digest.'));
    rejected jsonb;
    appends boolean;
BEGIN
    IF load.skipped > 0 THEN
        SELECT jsonb_object_agg(source, true) INTO rejected
        FROM (SELECT DISTINCT source FROM tranche_reject WHERE load_id = load.load_id) AS sources;
    END IF;
    WITH completed AS (
        UPDATE tranche_file
        SET loads = jsonb_set(loads, ARRAY[id, 'complete'], 'true'), skips = skips OR coalesce(rejected ? name, false),
            stored = coalesce(stored, split_part(digests ->> ('read.digest.' || (loads -> id ->> 'source')), ' ', 1)),
            digest = coalesce(digest, split_part(digests ->> ('read.digest.' || (loads -> id ->> 'source')), ' ', 2))
        WHERE job_instance_id = load.job_instance_id AND loads ? id AND state <> 'replaced'
        RETURNING loads -> id -> 'appends' = 'true' AS appended)
    SELECT bool_or(appended) INTO appends FROM completed;
    RETURN coalesce(appends, false);
END $$;

-- Whether one of a file's `loads` is incomplete. That of a renamed step does not count: the last execution has
-- not run it, and another has filled the same tables.
CREATE OR REPLACE FUNCTION tranche.tranche_has_failed_load(instance bigint, loads jsonb) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (
        SELECT FROM jsonb_each(loads) AS own (id, link)
        WHERE NOT link ? 'complete' AND (
            NOT EXISTS (
                SELECT FROM jsonb_each(loads) AS other
                WHERE other.value ? 'complete' AND other.value -> 'tables' = link -> 'tables' AND link -> 'tables' <> '{}')
            OR EXISTS (
                SELECT FROM tranche_step AS s JOIN batch_step_execution USING (step_execution_id)
                WHERE s.job_instance_id = instance AND s.load_id = id::uuid AND job_execution_id = (
                    SELECT max(job_execution_id + 0) FROM batch_job_execution WHERE job_instance_id = instance))));
END $$;

-- An instance is closed. If it `completed`, its files are loaded, unless the flow got round a load that failed.
CREATE OR REPLACE FUNCTION tranche.tranche_close_files(instance bigint, completed boolean) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF completed THEN
        UPDATE tranche_file SET state = 'loaded', changed_at = now()
        WHERE job_instance_id = instance AND (state = 'given' OR state IN ('duplicate', 'copy') AND loads <> '{}')
          AND NOT (loads @? '$.* ? (!exists(@.complete))' AND tranche_has_failed_load(instance, loads));
    END IF;
    -- A trigger has yet to compare a single file with what was identified.
    DELETE FROM tranche_file
    WHERE job_instance_id = instance AND state <> 'loaded' AND loads = '{}'
      AND (NOT completed AND state <> 'duplicate' OR EXISTS (
          SELECT FROM tranche_file WHERE job_instance_id = instance OFFSET 1));
END $$;

-- Counts as loaded the doubtful files of a "job" whose names hold "name". Returns how many there were.
CREATE OR REPLACE FUNCTION tranche.tranche_adopt_files(p jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = tranche, pg_temp AS $$
DECLARE
    asking tranche_instance;
    adopted integer;
    total integer := 0;
BEGIN
    FOR asking IN SELECT * FROM tranche_instance WHERE job_name = p ->> 'job' AND outcome IS NULL LOOP
        WITH taken AS (
            UPDATE tranche_file SET state = 'loaded', job_instance_id = NULL, job_execution_id = NULL, changed_at = now()
            WHERE job_instance_id = asking.job_instance_id AND state = 'doubtful'
              AND strpos(name, coalesce(p ->> 'name', '')) > 0
            RETURNING scope
        ), patterns AS (
            DELETE FROM tranche_file
            WHERE scope = (SELECT scope FROM taken LIMIT 1) AND head LIKE 'size:%' AND name IN (
                SELECT value ->> 'pattern' FROM jsonb_each(asking.files)))
        SELECT count(*) INTO adopted FROM taken;
        total := total + adopted;
    END LOOP;
    RETURN jsonb_build_object('adopted', total);
END $$;
