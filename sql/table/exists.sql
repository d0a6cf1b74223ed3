-- Whether table $1 exists.
SELECT to_regclass($1) IS NOT NULL
