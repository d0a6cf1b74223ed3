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

-- Version 2 has one digest for each file parameter, of the bytes as they were stored. Of a pattern, a plan that
-- is still there tells the names and stamps.
WITH given AS (
    SELECT i.*, f.key AS parameter, f.value AS file, e.job_execution_id, e.last_updated,
           (SELECT parameter_value FROM tranche.batch_job_execution_params
            WHERE job_execution_id = e.job_execution_id AND parameter_name = f.key) AS path,
           CASE WHEN e.job_execution_id IS NULL THEN jsonb_build_array(i.job_name, i.base_key)
           ELSE jsonb_build_array(i.job_name, (
               SELECT jsonb_object_agg(parameter_name, parameter_value) FROM tranche.batch_job_execution_params
               WHERE job_execution_id = e.job_execution_id AND identifying IN ('Y', 'y')
                 AND parameter_name <> lower('TRANCHE.GENERATION') AND NOT i.files ? parameter_name)) END AS scope
    FROM tranche.tranche_instance AS i
    CROSS JOIN jsonb_each(i.files) AS f
    LEFT JOIN (
        SELECT DISTINCT ON (job_instance_id) * FROM tranche.batch_job_execution
        ORDER BY job_instance_id, job_execution_id DESC) AS e USING (job_instance_id)
    WHERE jsonb_typeof(i.files) = 'object' AND coalesce(i.outcome, 'COMPLETED') = 'COMPLETED'
), planned AS (
    SELECT DISTINCT ON (job_instance_id, path) job_instance_id, plan::json -> 'read' ->> 'path' AS path,
           plan::json -> 'reader' AS reader
    FROM tranche.tranche_load WHERE NOT discarded AND plan::json -> 'reader' -> 'files' IS NOT NULL
), members AS (
    SELECT job_instance_id, path, name, entry ->> 'stamp' AS stamp
    FROM planned, ROWS FROM (json_array_elements_text(reader -> 'sources'), json_array_elements(reader -> 'files'))
        AS member (name, entry)
    WHERE name <> path
)
INSERT INTO tranche.tranche_file (
    job_name, scope, job_instance_id, job_execution_id, parameter, name, stamp, size, head, stored, digest, sample,
    state, changed_at)
SELECT job_name, left(encode(sha256(convert_to(scope::text, 'UTF8')), 'hex'), 32)::uuid, job_instance_id,
       job_execution_id, parameter, coalesce(m.name, path), coalesce(m.stamp, file ->> 'stamp'),
       (whole ->> 'size')::bigint, 'size:' || coalesce(whole ->> 'size', ''), whole ->> 'digest', whole ->> 'digest',
       CASE WHEN outcome = 'COMPLETED' AND NOT wrote THEN '' END,
       CASE WHEN outcome = 'COMPLETED' THEN 'loaded' ELSE 'given' END, coalesce(last_updated AT TIME ZONE 'UTC', now())
FROM given LEFT JOIN members AS m USING (job_instance_id, path),
     LATERAL (SELECT CASE WHEN m.name IS NULL THEN file END AS whole) AS digested
ORDER BY job_instance_id, m.name;

-- An execution whose first step identified its file needs no phase for that.
UPDATE tranche.tranche_execution AS e SET verdict = 'COMPLETED'
WHERE stage <> 'ended' AND verdict IS NULL
  AND EXISTS (SELECT FROM tranche.tranche_instance WHERE job_instance_id = e.job_instance_id AND files IS NOT NULL)
  AND EXISTS (SELECT FROM tranche.batch_step_execution WHERE job_execution_id = e.job_execution_id);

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
