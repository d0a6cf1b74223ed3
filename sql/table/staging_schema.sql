-- The first of schema $1 (a name) and schema $2 (as in SQL) in which this role may make tables.
SELECT oid::regnamespace
FROM pg_namespace
WHERE (nspname = $1 OR oid = $2::regnamespace)
  AND has_schema_privilege(oid, 'CREATE') AND has_schema_privilege(oid, 'USAGE')
ORDER BY nspname = $1 DESC
