-- Work that was postponed waits without an owner until it is due.
ALTER TABLE tranche.tranche_work
    ADD due_at timestamptz NOT NULL DEFAULT '-infinity',
    ADD breaks integer NOT NULL DEFAULT 0, -- connections that ended under it since the last progress
    ADD wait_reason text, -- why it was postponed, until it makes progress
    ADD waiting_since timestamptz; -- for that reason
CREATE INDEX tranche_work_postponed ON tranche.tranche_work (runner, due_at)
WHERE owner IS NULL AND wait_reason IS NOT NULL;

-- By epoch, the "reason" and "since" of the worker's work that waits for a lock. It is not kept with the work,
-- whose row the blocked transaction may have locked.
ALTER TABLE tranche.tranche_worker ADD blocked jsonb NOT NULL DEFAULT '{}';

-- A publication refuses deletes from a table that has no replica identity.
ALTER TABLE tranche.tranche_reject REPLICA IDENTITY FULL;

-- What a step execution did to the rows of tables. A manager step has only what publishing did.
ALTER TABLE tranche.tranche_step ADD effects jsonb NOT NULL DEFAULT '{}';

-- The offsets that a time stands for in a job's windows on a Kafka topic. They outlive the job's history.
CREATE TABLE tranche.tranche_boundary (
    job_name text NOT NULL,
    topic text NOT NULL,
    time_ms bigint NOT NULL, -- since 1970
    offsets jsonb NOT NULL, -- one for each partition that the topic had
    job_instance_id bigint NOT NULL, -- whose window set it
    version bigint NOT NULL, -- greater than that of all that the job had set on this topic before
    PRIMARY KEY (job_name, topic, time_ms)
);
CREATE INDEX tranche_boundary_by_version ON tranche.tranche_boundary (job_name, topic, version);

-- A job's next window begins where its last one before the upgrade ended. A plan or a time that PostgreSQL cannot
-- read leaves that to the broker.
DO $$
DECLARE
    load record;
    plan jsonb;
    until timestamptz;
BEGIN
    FOR load IN
        SELECT i.job_name, i.job_instance_id, l.plan
        FROM tranche.tranche_load AS l JOIN tranche.tranche_instance AS i USING (job_instance_id)
        WHERE l.plan LIKE '%"type":"kafka"%"until":%' AND NOT l.discarded ORDER BY l.planned_by DESC
    LOOP
        BEGIN
            plan := load.plan;
            until := (plan -> 'read' ->> 'until') || CASE WHEN plan -> 'read' ->> 'until' ~ '[T ].*[-+Z]' THEN '' ELSE ' UTC' END;
            CONTINUE WHEN until IS NULL OR plan -> 'read' ?| '{partition,from,to}' OR EXISTS (
                SELECT FROM tranche.tranche_boundary WHERE job_name = load.job_name AND topic = plan -> 'read' ->> 'topic'
                    AND time_ms >= floor(extract(epoch FROM until) * 1000));
            DELETE FROM tranche.tranche_boundary WHERE job_name = load.job_name AND topic = plan -> 'read' ->> 'topic';
            INSERT INTO tranche.tranche_boundary
            VALUES (load.job_name, plan -> 'read' ->> 'topic', floor(extract(epoch FROM until) * 1000),
                    jsonb_path_query_array(plan, 'strict $.reader.offsets[*][1]'), load.job_instance_id, 1);
        EXCEPTION WHEN data_exception THEN
            NULL;
        END;
    END LOOP;
END $$;

-- A file that an instance was given. Once it has been loaded, in whole or in part, the row outlives the history.
CREATE TABLE tranche.tranche_file (
    file_id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    job_name text NOT NULL,
    scope uuid NOT NULL, -- a digest of the job's name and of its identifying parameters that are no files
    job_instance_id bigint, -- NULL once it was adopted
    job_execution_id bigint,
    parameter text NOT NULL,
    name text, -- NULL if version 2 purged it; the scope is then the instance's key
    stamp text NOT NULL,
    size bigint,
    head text NOT NULL, -- a digest of its first lines; for a file of version 2, 'size:' and its size
    stored text, -- a digest of its bytes
    digest text, -- and of its decompressed bytes
    sample text, -- a short hash of each of its first records
    loads jsonb NOT NULL DEFAULT '{}', -- by load_id: step, source, tables, appends, staged, complete
    state text NOT NULL CHECK (state IN (
        'given',     -- to an instance that has not completed it
        'duplicate', -- of a file that was loaded before
        'copy',      -- of another file of its pattern
        'doubtful',  -- version 2 may have loaded it
        'replaced',  -- by its repair, after part of it was loaded
        'loaded')),
    skips boolean NOT NULL DEFAULT false, -- some of its records were rejected
    changed_at timestamptz NOT NULL DEFAULT now()
);

-- The execution whose turn it is with the files that start alike.
CREATE TABLE tranche.tranche_file_turn (
    scope uuid,
    head text,
    job_execution_id bigint NOT NULL,
    PRIMARY KEY (scope, head)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000);
CREATE INDEX tranche_file_turn_by_execution ON tranche.tranche_file_turn (job_execution_id);

-- The instance that overwrote a table, for as long as no other load has written to it since.
CREATE TABLE tranche.tranche_last_load (
    table_name text PRIMARY KEY,
    job_instance_id bigint NOT NULL,
    manner text NOT NULL -- its mode and connection
);

-- For each table that the load writes: its manner if it overwrites, else ''.
ALTER TABLE tranche.tranche_load ADD COLUMN tables jsonb NOT NULL DEFAULT '{}';
-- The hash of the run's last record.
ALTER TABLE tranche.tranche_stretch ADD COLUMN anchor bigint;

-- The planner cannot estimate what follows. It would expect one instance, and join in quadratic time.
SET LOCAL enable_nestloop = off;
SET LOCAL jit = off;

-- What the plans of version 2 tell, each parsed once. A plan is text, and may hold a NUL, which jsonb cannot.
CREATE UNLOGGED TABLE tranche.tranche_planned AS
SELECT load_id, job_instance_id, planned_by, staged, discarded, parsed -> 'read' ->> 'path' AS path,
       parsed -> 'reader' -> 'sources' AS sources,
       jsonb_path_query_array(parsed, '$.reader.files[*].stamp') AS stamps,
       parsed -> 'write' ->> 'mode' AS mode, coalesce((
           SELECT jsonb_object_agg(
               replace(regexp_replace(named #>> '{}', ' \(".*', ''), '"', ''),
               CASE WHEN parsed -> 'write' ->> 'mode' IN ('upsert', 'replace', 'sync')
                    THEN format('%s %s', parsed -> 'write' ->> 'mode', parsed -> 'write' ->> 'connection') ELSE '' END)
           FROM jsonb_array_elements(jsonb_path_query_array(parsed, '$.writer.**.direct.table') ||
                                     jsonb_path_query_array(parsed, '$.writer.** ? (exists(@.staging)).columns')) AS named
       ), '{}') AS tables
FROM (SELECT *, replace(replace(replace(plan, '\\', '\u005c'), '\u0000', '\ufffd'), '\u005c', '\\')::jsonb AS parsed
      FROM tranche.tranche_load OFFSET 0) AS loads;
ANALYZE tranche.tranche_planned;

INSERT INTO tranche.tranche_last_load
SELECT * FROM (
    SELECT DISTINCT ON (key) key, job_instance_id, value FROM tranche.tranche_planned, jsonb_each_text(tables)
    ORDER BY key, planned_by DESC) AS latest
WHERE value <> '';

-- Version 2 has one digest for each file parameter, of the bytes as they were stored. Of a pattern, a plan that
-- is still there tells the names and stamps. It has runs only of the loads that are half done.
WITH parameters AS (
    SELECT job_execution_id, jsonb_object_agg(parameter_name, parameter_value) AS identifying
    FROM tranche.batch_job_execution_params
    WHERE identifying IN ('Y', 'y') AND parameter_name <> lower('TRANCHE.GENERATION') GROUP BY job_execution_id
), given AS (
    SELECT i.*, f.key AS parameter, f.value AS file, job_execution_id, e.last_updated, identifying ->> f.key AS path,
           CASE WHEN job_execution_id IS NULL THEN jsonb_build_array(i.job_name, i.base_key)
           ELSE jsonb_build_array(i.job_name, nullif(identifying - ARRAY(SELECT jsonb_object_keys(i.files)), '{}'))
           END AS scope
    FROM tranche.tranche_instance AS i
    CROSS JOIN jsonb_each(i.files) AS f
    LEFT JOIN (
        SELECT DISTINCT ON (job_instance_id) job_instance_id, job_execution_id, last_updated
        FROM tranche.batch_job_execution ORDER BY job_instance_id, job_execution_id DESC) AS e USING (job_instance_id)
    LEFT JOIN parameters USING (job_execution_id)
    WHERE jsonb_typeof(i.files) = 'object' AND coalesce(i.outcome, 'COMPLETED') = 'COMPLETED'
), sources AS (
    SELECT p.*, name, place - 1 AS source, stamp
    FROM tranche.tranche_planned AS p, ROWS FROM (jsonb_array_elements_text(sources), jsonb_array_elements_text(stamps))
        WITH ORDINALITY AS member (name, stamp, place)
    WHERE NOT discarded
), members AS (
    SELECT DISTINCT ON (job_instance_id, path, name) job_instance_id, path, name, stamp FROM sources
    WHERE name <> path ORDER BY job_instance_id, path, name, planned_by
), half_loaded AS (
    SELECT s.job_instance_id, s.name, s.name = s.path AS single, s.stamp, jsonb_object_agg(load_id, jsonb_build_object(
               'step', step_name, 'source', source, 'tables', tables, 'appends', true, 'staged', false)) AS loads
    FROM sources AS s
    JOIN tranche.tranche_step USING (job_instance_id, load_id) JOIN tranche.batch_step_execution USING (step_execution_id)
    WHERE parent_id IS NULL AND NOT staged AND coalesce(mode, 'append') = 'append'
      AND (load_id, source) IN (SELECT load_id, source FROM tranche.tranche_stretch)
    GROUP BY 1, 2, 3, 4
)
INSERT INTO tranche.tranche_file (
    job_name, scope, job_instance_id, job_execution_id, parameter, name, stamp, size, head, stored, digest, sample,
    loads, state, changed_at)
SELECT job_name, left(encode(sha256(convert_to(scope::text, 'UTF8')), 'hex'), 32)::uuid, given.job_instance_id,
       job_execution_id, parameter, coalesce(m.name, given.path), coalesce(m.stamp, file ->> 'stamp'),
       (whole ->> 'size')::bigint, 'size:' || coalesce(whole ->> 'size', ''), whole ->> 'digest', whole ->> 'digest',
       CASE WHEN outcome = 'COMPLETED' AND NOT wrote THEN '' END, coalesce(h.loads, '{}'),
       CASE WHEN outcome = 'COMPLETED' THEN 'loaded' ELSE 'given' END, coalesce(last_updated AT TIME ZONE 'UTC', now())
FROM given LEFT JOIN members AS m USING (job_instance_id, path)
-- By the stamp, since a trigger's file is read under another name than it is known by.
LEFT JOIN half_loaded AS h ON h.job_instance_id = given.job_instance_id AND outcome IS NULL
    AND h.stamp = coalesce(m.stamp, file ->> 'stamp') AND (h.single OR h.name = m.name),
LATERAL (SELECT CASE WHEN m.name IS NULL THEN file END AS whole) AS digested
ORDER BY given.job_instance_id, m.name;

-- An execution whose first step identified its file needs no phase for that.
UPDATE tranche.tranche_execution AS e SET verdict = 'COMPLETED'
WHERE stage <> 'ended' AND verdict IS NULL
  AND EXISTS (SELECT FROM tranche.tranche_instance WHERE job_instance_id = e.job_instance_id AND files IS NOT NULL)
  AND EXISTS (SELECT FROM tranche.batch_step_execution WHERE job_execution_id = e.job_execution_id);

DROP TABLE tranche.tranche_planned;
SET LOCAL enable_nestloop TO DEFAULT;

-- Names and samples are too long for an index.
CREATE INDEX tranche_file_by_instance ON tranche.tranche_file (job_instance_id);
CREATE INDEX tranche_file_by_name ON tranche.tranche_file (scope, hashtextextended(name, 0), file_id)
    WHERE state <> 'duplicate';
CREATE INDEX tranche_file_by_head ON tranche.tranche_file (scope, head) WHERE state = 'loaded';
CREATE INDEX tranche_file_by_digest ON tranche.tranche_file (scope, digest, file_id) WHERE state = 'loaded';
CREATE INDEX tranche_file_by_sample ON tranche.tranche_file (scope, hashtextextended(sample, 0), file_id)
    WHERE sample IS NOT NULL;
CREATE INDEX tranche_file_incomplete ON tranche.tranche_file (scope, (state = 'loaded'), file_id)
    WHERE state IN ('given', 'replaced') OR skips;
CREATE INDEX tranche_file_nameless ON tranche.tranche_file (job_name, size) WHERE name IS NULL;
