-- Settings of the server that stand in the way (true) or put data or jobs at risk (false). $1: a worker's slots.
-- The session has lifted the role's time-outs, so they are looked up as it found them.
WITH timeouts AS (
    SELECT max(reset_val::bigint) FILTER (WHERE name = 'statement_timeout') AS statement_ms,
           max(reset_val::bigint) FILTER (WHERE name = 'lock_timeout') AS lock_ms
    FROM pg_settings WHERE name IN ('statement_timeout', 'lock_timeout')
), scarcest AS (
    SELECT name, most FROM (
        SELECT 'the role''s connection limit', rolconnlimit FROM pg_roles WHERE rolname = session_user AND NOT rolsuper
        UNION ALL
        SELECT 'the database''s connection limit', datconnlimit FROM pg_database
        WHERE datname = current_database() AND current_setting('is_superuser') = 'off'
        UNION ALL
        SELECT 'max_connections, less those reserved,',
               current_setting('max_connections')::integer - current_setting('superuser_reserved_connections')::integer
    ) AS limits (name, most)
    WHERE most >= 0 ORDER BY most LIMIT 1
)
-- A worker has five connections of its own, and a slot has two while it reads from the database.
SELECT fatal, message FROM timeouts, scarcest, LATERAL (VALUES
    (statement_ms > 0, false,
     format('statement_timeout is %s ms, so a longer statement fails its sql task; '
            'begin such a task with SET statement_timeout = 0', statement_ms)),
    (lock_ms > 0, false,
     format('lock_timeout is %s ms, so a step that waits longer for a lock uses up a retry', lock_ms)),
    (most < 7, false, format('%s is %s; a run needs up to 3 connections and a worker 7, or its work waits', name, most)),
    (most BETWEEN 7 AND 4 + 2 * $1::integer, false,
     format('%s is %s, so slots will take turns; a worker with %s slots can use %s', name, most, $1, 5 + 2 * $1::integer)),
    (current_setting('transaction_read_only')::boolean, true, 'the database is read-only; connect to the primary'),
    (NOT current_setting('fsync')::boolean, false, 'fsync is off, so a power cut can destroy the database'),
    (current_setting('server_encoding') <> 'UTF8', false,
     format('the database''s encoding is %s; UTF8 holds and checks all text', current_setting('server_encoding'))),
    (NOT current_setting('autovacuum')::boolean, false, 'autovacuum is off, so the queue slows down over time')
) AS trap (present, fatal, message)
WHERE present
