-- One snapshot for all of a range's statements. A scan starts at the table's first page even while another
-- is under way, so that an unchanged table comes out in the same order each time. Between its statements, the
-- transaction waits as long as the worker takes over their rows.
BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
SET LOCAL synchronize_seqscans = off;
SET LOCAL idle_in_transaction_session_timeout = 0
