-- What stands in schema $1, for the table prefix $2.
SELECT to_regclass(format('%I.tranche_migration', $1::text)) IS NOT NULL AS ours,
       to_regclass(format('%I.%I', $1, $2::text || 'job_instance')) IS NOT NULL AS springs,
       EXISTS (SELECT FROM pg_attribute WHERE attname = 'type_cd'
               AND attrelid = to_regclass(format('%I.%I', $1, $2 || 'job_execution_params'))) AS before_spring_5,
       to_regnamespace(quote_ident($1)) IS NOT NULL AS schema_exists,
       (SELECT nspname FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
        WHERE pg_class.oid = to_regclass(quote_ident($2 || 'job_instance')) AND nspname <> $1) AS on_search_path
