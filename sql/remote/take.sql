-- Fences off earlier epochs, and returns what they committed last.
UPDATE tranche.tranche_remote SET epoch = $3
WHERE load_id = $1 AND part = coalesce($2, part) AND epoch <= $3
RETURNING part, entry
