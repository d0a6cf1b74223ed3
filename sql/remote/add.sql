INSERT INTO tranche.tranche_remote (load_id, part, epoch) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING
