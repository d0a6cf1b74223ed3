DELETE FROM tranche.tranche_remote WHERE load_id = $1 AND part = coalesce($2, part)
