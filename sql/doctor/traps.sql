-- Settings of the server that stand in the way (true) or put data at risk (false).
SELECT fatal, message FROM (VALUES
    (current_setting('transaction_read_only')::boolean, true, 'the database is read-only; connect to the primary'),
    (NOT current_setting('fsync')::boolean, false, 'fsync is off, so a power cut can destroy the database'),
    (current_setting('server_encoding') <> 'UTF8', false,
     format('the database''s encoding is %s; UTF8 holds and checks all text', current_setting('server_encoding'))),
    (NOT current_setting('autovacuum')::boolean, false, 'autovacuum is off, so the queue slows down over time')
) AS trap (present, fatal, message)
WHERE present
