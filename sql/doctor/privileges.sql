-- The grants that this role lacks for a repository in schema $1 with the table prefix $2.
WITH home AS (SELECT oid, nspname FROM pg_namespace WHERE nspname = $1)
SELECT string_agg(format('GRANT %s TO %I', missing, current_user), '; ') FROM (
    SELECT format('CREATE ON DATABASE %I', current_database())
    WHERE NOT EXISTS (SELECT FROM home) AND NOT has_database_privilege(current_database(), 'CREATE')
    UNION ALL
    SELECT format('TEMPORARY ON DATABASE %I', current_database())
    WHERE NOT has_database_privilege(current_database(), 'TEMPORARY')
    UNION ALL
    SELECT format('%s ON SCHEMA %I', privilege, nspname) FROM home, unnest('{USAGE,CREATE}'::text[]) AS privilege
    WHERE NOT has_schema_privilege(oid, privilege)
    UNION ALL
    SELECT DISTINCT format('%s ON ALL %s IN SCHEMA %I', privilege, kind, nspname)
    FROM home JOIN pg_class AS c ON c.relnamespace = home.oid
    JOIN (VALUES ('r', 'TABLES', '{SELECT,INSERT,UPDATE,DELETE}'::text[]), ('S', 'SEQUENCES', '{USAGE}'))
        AS needed (relkind, kind, privileges) ON needed.relkind = c.relkind::text, unnest(privileges) AS privilege
    WHERE (starts_with(relname, 'tranche_') OR starts_with(relname, $2)) AND NOT CASE c.relkind
        WHEN 'S' THEN has_sequence_privilege(c.oid, privilege) ELSE has_table_privilege(c.oid, privilege) END
) AS lacking (missing)
