-- Moves sequence $1 past $2, and never back. A sequence that was never used does not show where it stands,
-- so a value is drawn from it.
SELECT setval(seqrelid, greatest(least($2::bigint, seqmax), nextval(seqrelid)))
FROM pg_sequence
WHERE seqrelid = $1 AND coalesce(pg_sequence_last_value(seqrelid) < least($2::bigint, seqmax), true)
