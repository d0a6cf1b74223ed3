SELECT version, table_prefix FROM tranche.tranche_migration ORDER BY version DESC LIMIT 1
