-- The indexes that Spring Batch lacks. On tables that Spring made, `tranche migrate` builds each concurrently.
CREATE INDEX IF NOT EXISTS batch_execution_by_instance ON tranche.batch_job_execution (job_instance_id, job_execution_id);
CREATE INDEX IF NOT EXISTS batch_instance_by_name ON tranche.batch_job_instance (job_name, job_instance_id);
CREATE INDEX IF NOT EXISTS batch_params_by_execution ON tranche.batch_job_execution_params (job_execution_id);
CREATE INDEX IF NOT EXISTS batch_step_by_execution ON tranche.batch_step_execution (job_execution_id);
