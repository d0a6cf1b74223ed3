INSERT INTO tranche.tranche_migration (version, table_prefix) VALUES ($1, $2)
