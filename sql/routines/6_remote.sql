-- What a step needs in order to trust the entries that it keeps in another database.

-- The id of a step's next load. A repository that has lost a load gives it the same id when it is launched again,
-- and so finds what another database has committed for it. Another repository gives other ids.
CREATE OR REPLACE FUNCTION tranche.tranche_new_load_id(instance bigint, step text) RETURNS uuid LANGUAGE plpgsql AS $$
BEGIN
    RETURN (
        SELECT encode(substr(sha256(convert_to(concat_ws(
            '/', (SELECT extract(epoch FROM applied_at) FROM tranche_migration WHERE version = 1), base_key, generation, (
                SELECT count(*) FROM tranche_step AS own
                WHERE job_instance_id = instance AND parent_id IS NULL
                  AND step = (SELECT step_name FROM batch_step_execution WHERE step_execution_id = own.step_execution_id)),
            length(job_name), job_name, step), 'UTF8')), 1, 16), 'hex')
        FROM tranche_instance WHERE job_instance_id = instance);
END $$;

-- Confirms a lease after it has put up its fence in another database, where "latest" was the greatest epoch. If that
-- is a later one and the lease still holds, this repository has lost commits, and its epochs move past it. Returns when
-- the instance was "launched", and how many "completions" the step's load has had.
CREATE OR REPLACE FUNCTION tranche.tranche_confirm(p jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = tranche, pg_temp AS $$
DECLARE
    work tranche_work;
    own tranche_step;
BEGIN
    PERFORM tranche_enter(p);
    SELECT * INTO work FROM tranche_work WHERE work_id = (p ->> 'work')::bigint;
    SELECT * INTO own FROM tranche_step WHERE step_execution_id = work.step_execution_id;
    IF (p ->> 'latest')::bigint > work.epoch THEN
        WHILE nextval('tranche_epoch') < (p ->> 'latest')::bigint LOOP
        END LOOP;
    END IF;
    RETURN jsonb_build_object(
        'launched', (
            SELECT create_time FROM batch_job_execution WHERE job_instance_id = own.job_instance_id
            ORDER BY job_execution_id + 0 LIMIT 1),
        'completions', (
            SELECT count(*) FROM tranche_step JOIN batch_step_execution USING (step_execution_id)
            WHERE job_instance_id = own.job_instance_id AND parent_id IS NULL AND load_id = own.load_id
              AND status = 'COMPLETED'));
END $$;
