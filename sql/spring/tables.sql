-- The six tables and three sequences that Spring Batch 6 expects. Skipped where Spring made its own.
CREATE SEQUENCE tranche.batch_job_instance_seq;
CREATE SEQUENCE tranche.batch_job_execution_seq;
CREATE SEQUENCE tranche.batch_step_execution_seq;

CREATE TABLE tranche.batch_job_instance (
    job_instance_id bigint PRIMARY KEY,
    version bigint,
    job_name varchar(100) NOT NULL,
    job_key varchar(32) NOT NULL,
    CONSTRAINT job_inst_un UNIQUE (job_name, job_key)
);

CREATE TABLE tranche.batch_job_execution (
    job_execution_id bigint PRIMARY KEY,
    version bigint,
    job_instance_id bigint NOT NULL CONSTRAINT job_inst_exec_fk REFERENCES tranche.batch_job_instance,
    create_time timestamp NOT NULL,
    start_time timestamp,
    end_time timestamp,
    status varchar(10),
    exit_code varchar(2500),
    exit_message varchar(2500),
    last_updated timestamp
);

CREATE TABLE tranche.batch_job_execution_params (
    job_execution_id bigint NOT NULL CONSTRAINT job_exec_params_fk REFERENCES tranche.batch_job_execution,
    parameter_name varchar(100) NOT NULL,
    parameter_type varchar(100) NOT NULL,
    parameter_value varchar(2500),
    identifying char(1) NOT NULL
);

CREATE TABLE tranche.batch_step_execution (
    step_execution_id bigint PRIMARY KEY,
    version bigint NOT NULL,
    step_name varchar(100) NOT NULL,
    job_execution_id bigint NOT NULL CONSTRAINT job_exec_step_fk REFERENCES tranche.batch_job_execution,
    create_time timestamp NOT NULL,
    start_time timestamp,
    end_time timestamp,
    status varchar(10),
    commit_count bigint,
    read_count bigint,
    filter_count bigint,
    write_count bigint,
    read_skip_count bigint,
    write_skip_count bigint,
    process_skip_count bigint,
    rollback_count bigint,
    exit_code varchar(2500),
    exit_message varchar(2500),
    last_updated timestamp
);

CREATE TABLE tranche.batch_step_execution_context (
    step_execution_id bigint PRIMARY KEY CONSTRAINT step_exec_ctx_fk REFERENCES tranche.batch_step_execution,
    short_context varchar(2500) NOT NULL,
    serialized_context text
);

CREATE TABLE tranche.batch_job_execution_context (
    job_execution_id bigint PRIMARY KEY CONSTRAINT job_exec_ctx_fk REFERENCES tranche.batch_job_execution,
    short_context varchar(2500) NOT NULL,
    serialized_context text
);
