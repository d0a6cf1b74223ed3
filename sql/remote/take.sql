-- Fences off earlier epochs, and returns what was committed last.
UPDATE tranche.tranche_remote SET epoch = greatest(epoch, $3)
WHERE load_id = $1 AND part = coalesce($2, part)
RETURNING part, entry, epoch
