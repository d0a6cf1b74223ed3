-- One snapshot for all of a range's statements. A scan starts at the table's first page even while another
-- is under way, so that an unchanged table comes out in the same order each time.
BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
SET LOCAL synchronize_seqscans = off
