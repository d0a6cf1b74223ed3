-- The settings of every session, as a select list.
set_config('DateStyle', 'ISO', false),
set_config('IntervalStyle', 'postgres', false),
set_config('extra_float_digits', '3', false),
set_config('standard_conforming_strings', 'on', false),
set_config('default_transaction_isolation', 'read committed', false),
-- Other databases, files and Kafka's offsets follow a commit, so it must be durable whatever the role's default.
CASE WHEN current_setting('synchronous_commit') IN ('off', 'local') THEN set_config('synchronous_commit', 'on', false) END,
-- The server must notice a vanished client, or its locks would outlive it by hours.
set_config('tcp_keepalives_idle', '10', false),
set_config('tcp_keepalives_interval', '5', false),
set_config('tcp_keepalives_count', '3', false),
-- How long these last depends on the size of the data and on the pace of the step's other end. Leases do the work
-- of the time-outs, by ending the transactions of a process that is stuck.
set_config('statement_timeout', '0', false),
set_config('idle_session_timeout', '0', false),
set_config('idle_in_transaction_session_timeout', '0', false),
CASE WHEN current_setting('transaction_timeout', true) <> '0' THEN set_config('transaction_timeout', '0', false) END
