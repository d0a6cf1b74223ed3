SET search_path = tranche;
CREATE TEMP TABLE ids AS
SELECT id, md5(id::text) AS key FROM generate_series((SELECT max(job_execution_id) + 1 FROM batch_job_execution), :total) AS id;

INSERT INTO batch_job_instance SELECT id, 0, 'ping', key FROM ids;
INSERT INTO tranche_instance (job_instance_id, job_name, base_key, generation, again, outcome)
SELECT id, 'ping', key, 1, false, 'COMPLETED' FROM ids;
INSERT INTO batch_job_execution
SELECT id, version, id, create_time, start_time, end_time, status, exit_code, exit_message, last_updated
FROM ids, batch_job_execution WHERE job_execution_id = 1;
INSERT INTO batch_job_execution_params SELECT id, 'n', 'java.lang.String', id, 'Y' FROM ids;
INSERT INTO batch_job_execution_context SELECT id, short_context FROM ids, batch_job_execution_context WHERE job_execution_id = 1;
INSERT INTO tranche_execution (job_execution_id, job_instance_id, job_name, definition, runner, stage, news, heard)
SELECT id, id, job_name, definition, runner, stage, news, heard FROM ids, tranche_execution WHERE job_execution_id = 1;
INSERT INTO batch_step_execution (step_execution_id, version, step_name, job_execution_id, create_time, status, exit_code)
SELECT id, version, step_name, id, create_time, status, exit_code FROM ids, batch_step_execution WHERE step_execution_id = 1;
INSERT INTO batch_step_execution_context SELECT id, short_context FROM ids, batch_step_execution_context WHERE step_execution_id = 1;
INSERT INTO tranche_step (step_execution_id, job_instance_id, load_id) SELECT id, id, key::uuid FROM ids;

SELECT setval('batch_job_instance_seq', :total), setval('batch_job_execution_seq', :total), setval('batch_step_execution_seq', :total);
