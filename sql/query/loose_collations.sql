-- Whether texts of different bytes can be equal anywhere in this database.
SELECT EXISTS (SELECT FROM pg_catalog.pg_collation WHERE NOT collisdeterministic)
