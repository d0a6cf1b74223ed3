-- Of table $1, which may be NULL: the first column of its primary key, and a clause that samples about $2 of
-- its pages if it has more than that.
SELECT (SELECT attname
        FROM pg_catalog.pg_index
        JOIN pg_catalog.pg_attribute ON attrelid = indrelid AND attnum = indkey[0]
        WHERE indrelid = $1::regclass AND indisprimary),
       (SELECT format('TABLESAMPLE SYSTEM (%s)', 100.0 * $2::bigint / pages)
        FROM pg_catalog.pg_class,
             LATERAL (SELECT pg_relation_size(oid) / current_setting('block_size')::int AS pages) AS size
        WHERE oid = $1::regclass AND relkind IN ('r', 'm') AND pages > $2::bigint)
