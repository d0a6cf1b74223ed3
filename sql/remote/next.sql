SELECT entry FROM tranche.tranche_remote_log WHERE load_id = $1 AND part = $2 AND number > $3 ORDER BY number LIMIT 1
