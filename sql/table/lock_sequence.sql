-- Keeps two loads from moving sequence $1 at once.
SELECT pg_advisory_xact_lock('pg_sequence'::regclass::int, $1::oid::int)
