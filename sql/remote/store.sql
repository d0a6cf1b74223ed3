UPDATE tranche.tranche_remote SET entry = $4 WHERE load_id = $1 AND part = $2 AND epoch = $3
