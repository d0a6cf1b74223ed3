-- The offsets that a time stands for in a job's windows on a Kafka topic. They outlive the job's history.
CREATE TABLE IF NOT EXISTS tranche.tranche_boundary (
    job_name text NOT NULL,
    topic text NOT NULL,
    time_ms bigint NOT NULL, -- since 1970
    offsets jsonb NOT NULL, -- one for each partition that the topic had
    job_instance_id bigint NOT NULL, -- whose window set it
    version bigint NOT NULL, -- greater than that of all that the job had set on this topic before
    PRIMARY KEY (job_name, topic, time_ms)
);
CREATE INDEX IF NOT EXISTS tranche_boundary_by_version ON tranche.tranche_boundary (job_name, topic, version);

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
