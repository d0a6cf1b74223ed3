-- Whether staging table $1 exists, and whether it was published.
SELECT to_regclass($1) IS NOT NULL, obj_description(to_regclass($1), 'pg_class') = 'published'
