-- Which table a name stands for, and where its rows are kept, as JSON. $1 to $3: readings of the name, the best first.
WITH RECURSIVE named AS (SELECT coalesce(to_regclass($1), to_regclass($2), to_regclass($3))::oid AS id),
tree (id) AS (
    TABLE named
    UNION
    SELECT below.id FROM tree, LATERAL (
        SELECT inhrelid FROM pg_inherits WHERE inhparent = tree.id
        UNION ALL
        SELECT refobjid FROM pg_rewrite r JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = r.oid
        WHERE ev_class = tree.id AND ev_type = '1' AND refclassid = 'pg_class'::regclass) AS below (id))
SELECT json_build_object(
    'database', current_database(),
    'table', c.relnamespace::regnamespace || '.' || quote_ident(c.relname),
    'oid', c.oid::text,
    'files', leaves.files,
    'all_unlogged', leaves.all_unlogged,
    -- Recovery from a crash empties unlogged tables and resets the statistics. A clean restart does neither.
    'recovered', CASE WHEN leaves.unlogged THEN concat(extract(epoch FROM pg_stat_get_bgwriter_stat_reset_time())) END,
    'keys', ARRAY(
        SELECT to_json(ARRAY(SELECT attname FROM pg_attribute
                             WHERE attrelid = c.oid AND attnum = ANY ((indkey::int2[])[:indnkeyatts - 1])
                             ORDER BY attnum <> indkey[0], attnum))
        FROM pg_index WHERE indrelid = c.oid AND indisunique AND indexprs IS NULL AND indpred IS NULL
        ORDER BY NOT indisprimary, indexrelid))
FROM pg_class c, (
    SELECT json_object_agg(relfilenode, oid) AS files, bool_or(relpersistence = 'u') AS unlogged,
           bool_and(relpersistence = 'u') AS all_unlogged
    FROM pg_class WHERE oid = ANY (ARRAY(TABLE tree)) AND relkind = 'r') AS leaves
WHERE c.oid = (TABLE named)
