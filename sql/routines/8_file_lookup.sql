-- Finding what the repository knows of an execution's files. Each lookup is by an index, and bounded.

CREATE OR REPLACE FUNCTION tranche.tranche_file_json(file tranche.tranche_file) RETURNS jsonb
LANGUAGE sql STABLE AS $$
    SELECT jsonb_strip_nulls(to_jsonb(file) - '{job_name,scope,changed_at}'::text[])
$$;

CREATE OR REPLACE FUNCTION tranche.tranche_last_of_name(own_scope uuid, wanted text) RETURNS tranche.tranche_file
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT f FROM tranche_file AS f
        WHERE scope = own_scope AND hashtextextended(name, 0) = hashtextextended(wanted, 0) AND name = wanted
          AND state <> 'duplicate' AND state || '' = 'loaded'
        ORDER BY scope DESC, hashtextextended(name, 0) DESC, file_id DESC LIMIT 1);
END $$;

-- Whether a loaded file has the same head and, unless one of the two is compressed, the same size.
CREATE OR REPLACE FUNCTION tranche.tranche_may_have_twin(own_scope uuid, file jsonb) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (
        SELECT FROM tranche_file
        WHERE scope = own_scope AND state = 'loaded' AND head IN (file ->> 'head', 'size:' || (file ->> 'size'))
          AND (size = (file ->> 'size')::bigint OR stored <> digest OR file ? 'compressed'));
END $$;

-- The digests of the files of this size whose history version 2 has purged. Their names and parameters are gone, so
-- they count only where no parameter separates loads, other than the table of an import.
CREATE OR REPLACE FUNCTION tranche.tranche_purged_digests(own tranche.tranche_execution, parameters jsonb, file jsonb)
RETURNS text[] LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT stored FROM tranche_file
        WHERE name IS NULL AND job_name = own.job_name AND size = (file ->> 'size')::bigint AND sample IS NULL
          AND NOT EXISTS (
              SELECT FROM batch_job_execution_params
              WHERE job_execution_id = own.job_execution_id AND identifying IN ('Y', 'y')
                AND parameter_name <> tranche_generation_name() AND NOT parameters ? parameter_name
                AND NOT (parameter_name = 'table' AND starts_with(own.job_name, 'import-'))));
END $$;

-- The other instances that wait for a restart, newest first: those of the same key, and those that have begun
-- to load one of the scope's latest incomplete files.
CREATE OR REPLACE FUNCTION tranche.tranche_unfinished(own tranche.tranche_execution, own_scope uuid) RETURNS bigint[]
LANGUAGE plpgsql AS $$
DECLARE
    key text := (SELECT base_key FROM tranche_instance WHERE job_instance_id = own.job_instance_id);
BEGIN
    RETURN ARRAY(
        SELECT job_instance_id FROM tranche_instance AS i
        WHERE job_instance_id = ANY (ARRAY(
            (SELECT job_instance_id FROM tranche_instance WHERE job_name = own.job_name AND base_key = key
             ORDER BY job_name DESC, base_key DESC, generation DESC LIMIT 64)
            UNION
            (SELECT job_instance_id FROM tranche_file
             WHERE scope = own_scope AND (state IN ('given', 'replaced') OR skips) AND (state = 'loaded') <= false
               AND (loads <> '{}' OR head LIKE 'size:%')
             ORDER BY scope DESC, state = 'loaded' DESC, file_id DESC LIMIT 64)))
          AND outcome IS NULL AND files IS NOT NULL AND job_instance_id <> own.job_instance_id
          AND NOT tranche_is_live((
              SELECT max(job_execution_id + 0) FROM batch_job_execution WHERE job_instance_id = i.job_instance_id))
        ORDER BY job_instance_id DESC);
END $$;

-- The files that an "instance" has now or, with "replaced", has had. Defaults are left out, as a pattern has many.
CREATE OR REPLACE FUNCTION tranche.tranche_own_files(p jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path = tranche, pg_temp AS $$
BEGIN
    RETURN (
        SELECT coalesce(jsonb_agg(jsonb_strip_nulls(jsonb_build_object(
            'file_id', file_id, 'parameter', parameter, 'name', name, 'stamp', stamp, 'size', size, 'head', head,
            'stored', stored, 'digest', digest, 'sample', sample, 'loads', nullif(loads, '{}'),
            'state', nullif(state, 'given'), 'skips', nullif(skips, false))) ORDER BY file_id), '[]')
        FROM tranche_file
        WHERE job_instance_id = (p ->> 'instance')::bigint AND (state <> 'replaced' OR p ? 'replaced'));
END $$;

CREATE OR REPLACE FUNCTION tranche.tranche_unfinished_instances(p jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = tranche, pg_temp AS $$
DECLARE
    own tranche_execution := (SELECT e FROM tranche_execution AS e WHERE job_execution_id = (p ->> 'execution')::bigint);
    instances bigint[] := tranche_unfinished(own, tranche_file_scope(own, p -> 'parameters'));
BEGIN
    RETURN (
        SELECT coalesce(jsonb_agg(jsonb_build_object(
            'instance', job_instance_id,
            'execution', (
                SELECT max(job_execution_id + 0) FROM batch_job_execution WHERE job_instance_id = i.job_instance_id),
            'same_key', base_key = (SELECT base_key FROM tranche_instance WHERE job_instance_id = own.job_instance_id)
        ) ORDER BY job_instance_id DESC), '[]')
        FROM tranche_instance AS i WHERE job_instance_id = ANY (instances));
END $$;

-- What was loaded that is like one file, of which as much is known as has been worked out. "twin" has its stamp or
-- its digest; "alike" says that a digest may find one; "doubt" is the last of its name, if version 2 loaded that
-- in a pattern, or "pattern" says that this is one.
CREATE OR REPLACE FUNCTION tranche.tranche_recognize(own_scope uuid, file jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    last tranche_file := tranche_last_of_name(own_scope, file ->> 'name');
    twin tranche_file;
BEGIN
    IF file ? 'digest' THEN
        SELECT * INTO twin FROM (
            SELECT f.* FROM unnest(ARRAY[file ->> 'digest', file ->> 'stored']) AS wanted, LATERAL (
                SELECT * FROM tranche_file WHERE scope = own_scope AND state = 'loaded' AND digest = wanted
                ORDER BY scope DESC, digest DESC, file_id DESC LIMIT 64) AS f) AS found
        WHERE parameter = file ->> 'parameter' ORDER BY name = file ->> 'name' DESC, file_id DESC LIMIT 1;
    END IF;
    IF twin.file_id IS NULL AND last.stamp = file ->> 'stamp' THEN
        twin := last;
    END IF;
    IF twin.file_id IS NOT NULL THEN
        RETURN jsonb_build_object('twin', tranche_file_json(twin) - 'sample' || jsonb_build_object(
            'empty', twin.sample = '',
            'among', (SELECT files -> twin.parameter -> 'count' FROM tranche_instance WHERE job_instance_id = twin.job_instance_id)));
    END IF;
    RETURN jsonb_strip_nulls(jsonb_build_object(
        'alike', tranche_may_have_twin(own_scope, file) OR last.head LIKE 'size:%',
        'doubt', last.head = 'size:' OR file ? 'pattern' AND last.head LIKE 'size:%' AND NOT EXISTS (
            SELECT FROM tranche_instance AS i JOIN tranche_instance AS later USING (job_name, base_key)
            WHERE i.job_instance_id = last.job_instance_id AND later.generation > i.generation
              AND later.outcome = 'COMPLETED')));
END $$;

-- tranche_recognize for each of "files". Those that have a head take the turn first; if they cannot, the answer is
-- who is "ahead". One that is "purged" is in doubt for its content. With "void", the job's table is new.
CREATE OR REPLACE FUNCTION tranche.tranche_find_twins(p jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = tranche, pg_temp AS $$
DECLARE
    own tranche_execution := (SELECT e FROM tranche_execution AS e WHERE job_execution_id = (p ->> 'execution')::bigint);
    own_scope uuid := tranche_file_scope(own, p -> 'parameters');
    ahead bigint := tranche_take_turn(own.job_execution_id, own_scope, ARRAY(
        SELECT DISTINCT file ->> 'head' FROM jsonb_array_elements(p -> 'files') AS file WHERE file ? 'head'));
BEGIN
    IF ahead IS NOT NULL THEN
        RETURN jsonb_build_object('ahead', ahead);
    END IF;
    -- What version 2 purged has only its key, and this execution has the parameters that make that key.
    UPDATE tranche_file SET scope = own_scope, name = (
        SELECT parameter_value FROM batch_job_execution_params
        WHERE job_execution_id = own.job_execution_id AND parameter_name = parameter)
    WHERE state = 'loaded' AND scope = (
        SELECT tranche_scope_of(jsonb_build_array(job_name, base_key)) FROM tranche_instance
        WHERE job_instance_id = own.job_instance_id);
    IF p ? 'void' THEN
        PERFORM tranche_void_files(own_scope);
    END IF;
    IF NOT EXISTS (SELECT FROM tranche_file WHERE scope = own_scope AND state = 'loaded')
        AND NOT EXISTS (SELECT FROM tranche_file WHERE job_name = own.job_name AND name IS NULL)
    THEN
        RETURN '{}';
    END IF;
    RETURN jsonb_build_object('found', (
        SELECT jsonb_agg(tranche_recognize(own_scope, file) || CASE
            WHEN file ->> 'stored' = ANY (purged) THEN '{"doubt": true, "purged": true}'::jsonb
            WHEN purged <> '{}' THEN '{"alike": true}' ELSE '{}' END ORDER BY place)
        FROM jsonb_array_elements(p -> 'files') WITH ORDINALITY AS asked (file, place),
             tranche_purged_digests(own, p -> 'parameters', file) AS purged));
END $$;

-- Whether the instance "loader" is the last to have written each of these "tables", and in this manner.
CREATE OR REPLACE FUNCTION tranche.tranche_loaded_last(p jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path = tranche, pg_temp AS $$
BEGIN
    RETURN jsonb_build_object('last', NOT EXISTS (
        SELECT FROM jsonb_each_text(p -> 'tables') AS wanted WHERE NOT EXISTS (
            SELECT FROM tranche_last_load
            WHERE table_name = wanted.key AND manner = wanted.value AND job_instance_id = (p ->> 'loader')::bigint)));
END $$;

-- A file as one whose records a step may be about to repeat, with each load that has appended some of them and
-- up to `most_runs` of that load's runs. NULL if none has; but version 2 kept no runs of a completed load, so its
-- file comes with the "slack" by which fixing its rejects may change its size. Its other runs have no anchor and are
-- slow to look for, so the longest stands for them.
CREATE OR REPLACE FUNCTION tranche.tranche_appended(file tranche.tranche_file, most_runs integer) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    appended jsonb;
BEGIN
    SELECT jsonb_agg(link || jsonb_build_object('load', id, 'runs', (
               SELECT coalesce(jsonb_agg(jsonb_build_array(0, 0, 0, 0, records, digest, anchor)), '[]') FROM (
                   (SELECT * FROM tranche_stretch
                    WHERE load_id = id::uuid AND source = (link ->> 'source')::integer AND anchor IS NOT NULL
                    ORDER BY load_id, source, first_offset LIMIT most_runs)
                   UNION ALL
                   (SELECT * FROM tranche_stretch
                    WHERE file.head LIKE 'size:%' AND load_id = id::uuid AND source = (link ->> 'source')::integer
                      AND anchor IS NULL
                    ORDER BY records DESC, first_offset LIMIT least(most_runs, 1))) AS runs)))
    INTO appended FROM jsonb_each(file.loads) AS links (id, link)
    WHERE link -> 'appends' = 'true' AND (link ? 'complete' OR link -> 'staged' = 'false')
      AND EXISTS (SELECT FROM tranche_stretch WHERE load_id = id::uuid AND source = (link ->> 'source')::integer);
    IF appended IS NULL AND file.state = 'loaded' AND file.sample IS NULL AND file.head LIKE 'size:_%' THEN
        RETURN tranche_file_json(file) || jsonb_strip_nulls(jsonb_build_object('loads', '[]'::jsonb, 'slack', (
            SELECT sum(length(raw) + 2) FROM tranche_load JOIN tranche_reject USING (load_id)
            WHERE job_instance_id = file.job_instance_id AND skipped > 0 AND NOT discarded)));
    END IF;
    -- What a load in another mode has put into a table has no runs.
    RETURN CASE
        WHEN appended IS NOT NULL OR file.state = 'loaded' AND file.loads @? '$.*.tables.*' AND NOT file.loads @? '$.*.appends ? (@ == true)'
        THEN tranche_file_json(file) || jsonb_build_object('loads', coalesce(appended, '[]')) END;
END $$;

-- The earlier files that an instance's may repeat: the latest of each of their names, and the latest that were
-- loaded in part; or, given "samples", those that have one of them, and the latest that have nearly all of a single
-- one. Newest first. One of the same name "may_be_sorted" anew if it is unfinished or has the same size.
CREATE OR REPLACE FUNCTION tranche.tranche_earlier_files(p jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = tranche, pg_temp AS $$
DECLARE
    most_files CONSTANT integer := 4000;
    most_runs CONSTANT integer := 20000;
    instance bigint := p ->> 'instance';
    own_scope uuid;
    job text;
    names text[];
    sizes bigint[];
    only_sample text := CASE jsonb_array_length(p -> 'samples') WHEN 1 THEN p -> 'samples' ->> 0 END;
    ids bigint[];
BEGIN
    SELECT min(scope::text)::uuid, min(job_name), array_agg(name) FILTER (WHERE state = 'given'), array_agg(size)
    INTO own_scope, job, names, sizes
    FROM tranche_file WHERE job_instance_id = instance;
    IF p ? 'samples' THEN
        ids := ARRAY(
            SELECT file_id FROM jsonb_array_elements_text(p -> 'samples') AS wanted, LATERAL (
                SELECT file_id FROM tranche_file
                WHERE scope = own_scope AND hashtextextended(sample, 0) = hashtextextended(wanted, 0) AND sample = wanted
                  AND job_instance_id + 0 IS DISTINCT FROM instance AND (state = 'loaded' OR loads <> '{}')
                ORDER BY scope DESC, hashtextextended(sample, 0) DESC, file_id DESC LIMIT 32) AS alike);
        IF length(only_sample) = 600 THEN
            ids := ids || ARRAY(
                SELECT file_id FROM (
                    SELECT job_instance_id FROM tranche_instance WHERE job_name >= job AND job_name <= job AND wrote
                    ORDER BY job_name DESC, job_instance_id DESC LIMIT 32) AS latest, LATERAL (
                    SELECT * FROM tranche_file WHERE job_instance_id = latest.job_instance_id LIMIT 4) AS f
                WHERE scope = own_scope AND state = 'loaded' AND 90 <= (
                    SELECT count(DISTINCT substr(only_sample, place, 6)) FROM generate_series(1, 595, 6) AS place
                    WHERE strpos(sample, substr(only_sample, place, 6)) % 6 = 1));
        END IF;
    ELSE
        ids := ARRAY(
            SELECT file_id FROM unnest(names) AS wanted, LATERAL (
                SELECT file_id FROM tranche_file
                WHERE scope = own_scope AND hashtextextended(name, 0) = hashtextextended(wanted, 0) AND name = wanted
                  AND state <> 'duplicate' AND job_instance_id + 0 IS DISTINCT FROM instance AND (state = 'loaded' OR loads <> '{}')
                ORDER BY scope DESC, hashtextextended(name, 0) DESC, file_id DESC
                LIMIT least(32, greatest(1, most_files / cardinality(names)))) AS namesakes
            UNION
            SELECT file_id FROM unnest('{t,f}'::boolean[]) AS completed, LATERAL (
                SELECT file_id FROM tranche_file
                WHERE scope = own_scope AND (state IN ('given', 'replaced') OR skips) AND (state = 'loaded') = completed
                  AND loads <> '{}' AND job_instance_id + 0 <> instance
                ORDER BY scope DESC, state = 'loaded' DESC, file_id DESC LIMIT 32) AS incomplete);
    END IF;
    IF ids = '{}' THEN
        RETURN '[]';
    END IF;
    -- Looking for runs slows the pass over the input, so under another name only recent ones are looked for, and
    -- not those of loads that are under way.
    RETURN (
        SELECT coalesce(jsonb_agg(
            earlier || jsonb_build_object('may_be_sorted', name = ANY (names) AND (
                cardinality(sizes) = 1 AND size = sizes[1] OR state <> 'loaded' AND EXISTS (
                    SELECT FROM tranche_instance
                    WHERE job_instance_id = f.job_instance_id AND outcome IS DISTINCT FROM 'COMPLETED')))
            ORDER BY file_id DESC) FILTER (WHERE earlier IS NOT NULL), '[]')
        FROM tranche_file AS f, tranche_appended(f, CASE
            WHEN p ? 'samples' THEN 0
            WHEN name = ANY (names) OR state <> 'replaced' AND changed_at > now() - interval '30 days'
                AND NOT tranche_is_live(job_execution_id)
                THEN greatest(2, most_runs / cardinality(ids))
            ELSE 0 END) AS earlier
        WHERE file_id = ANY (ids));
END $$;

-- For each step of an instance whose latest load has read files: its path, and their names, stamps and digests.
CREATE OR REPLACE FUNCTION tranche.tranche_files_read(p jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path = tranche, pg_temp AS $$
BEGIN
    RETURN (
        SELECT coalesce(jsonb_agg(jsonb_build_object(
            'path', plan -> 'read' -> 'path', 'sources', plan -> 'reader' -> 'sources',
            'files', plan -> 'reader' -> 'files', 'digests', plan -> 'digests', 'parameter', plan -> 'parameter')), '[]')
        FROM (
            SELECT DISTINCT ON (step_name) plan::jsonb
            FROM tranche_step JOIN batch_step_execution USING (step_execution_id) JOIN tranche_load AS l USING (load_id)
            WHERE tranche_step.job_instance_id = (p ->> 'instance')::bigint AND parent_id IS NULL
            ORDER BY step_name, step_execution_id DESC) AS latest
        WHERE plan -> 'reader' ? 'files');
END $$;
