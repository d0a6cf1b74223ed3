-- Which table a name stands for, and where its rows are kept, as JSON. $1 to $3: readings of the name, the best first.
-- If it "has_parts", the answer is whole only once $4 is what parts.sql gives. That costs more to plan than all of this.
SELECT json_build_object(
    'database', current_database(),
    'table', c.relnamespace::regnamespace || '.' || quote_ident(c.relname),
    'oid', c.oid::text,
    'has_parts', c.relhassubclass OR c.relkind = 'v',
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
FROM pg_class c, LATERAL (
    SELECT json_object_agg(relfilenode, oid) AS files, bool_or(relpersistence = 'u') AS unlogged,
           bool_and(relpersistence = 'u') AS all_unlogged
    FROM pg_class WHERE oid = ANY (coalesce($4, ARRAY[c.oid])) AND relkind = 'r') AS leaves
WHERE c.oid = (SELECT coalesce(to_regclass($1), to_regclass($2), to_regclass($3)))
