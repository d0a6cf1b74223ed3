-- A relation's columns, each with the facts of the relation. $1 to $3: readings of its name, the best first.
SELECT c.oid, c.relname, c.relnamespace::regnamespace, c.relkind, row_security_active(c.oid),
       c.relhastriggers, c.relhasindex, has_database_privilege(current_database(), 'TEMP'),
       a.attname, a.atttypid, a.atttypmod, format_type(a.atttypid, a.atttypmod),
       nullif(a.attcollation, 0)::regcollation, a.attnotnull, a.atthasdef, a.attidentity, a.attgenerated
FROM pg_class c
JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
WHERE c.oid = (SELECT coalesce(to_regclass($1), to_regclass($2), to_regclass($3)))
ORDER BY a.attnum
