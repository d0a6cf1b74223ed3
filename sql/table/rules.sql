-- What table $1 and its partitions demand of rows, as JSON. $2: how this load's staging tables start.
WITH tree AS (SELECT $1::oid AS id UNION SELECT relid FROM pg_partition_tree($1::oid)),
fired AS (SELECT tgtype FROM pg_trigger WHERE tgrelid IN (TABLE tree) AND NOT tgisinternal AND tgenabled <> 'D'),
rule AS (
    SELECT c.oid, conname, contype, conrelid, confrelid, confdeltype, conparentid,
           conrelid IN (TABLE tree) AND confrelid IN (TABLE tree) AS self,
           ARRAY(SELECT attname FROM unnest(conkey) WITH ORDINALITY k (number, place)
                 LEFT JOIN pg_attribute ON attrelid = conrelid AND attnum = number ORDER BY place) AS columns,
           ARRAY(SELECT attname FROM unnest(confkey) WITH ORDINALITY k (number, place)
                 JOIN pg_attribute ON attrelid = confrelid AND attnum = number ORDER BY place) AS parent_columns
    FROM pg_constraint c
    WHERE contype IN ('c', 'f') AND (conrelid = $1 OR confrelid IN (TABLE tree))
)
SELECT json_build_object(
    'triggers', EXISTS (SELECT FROM fired WHERE tgtype & 1 = 1),
    'rewrites', EXISTS (SELECT FROM fired WHERE tgtype & 7 = 7), -- BEFORE INSERT, for each row
    'statement_triggers', EXISTS (SELECT FROM fired WHERE tgtype & 1 = 0),
    'readable', has_table_privilege($1, 'SELECT'),
    'unique', EXISTS (SELECT FROM pg_index WHERE indrelid IN (TABLE tree) AND (indisunique OR indisexclusion)),
    'keys', ARRAY(
        SELECT json_build_object(
            'name', (SELECT relname FROM pg_class WHERE oid = indexrelid),
            'primary', indisprimary,
            'plain', indexprs IS NULL AND indpred IS NULL,
            'definition', substring(pg_get_indexdef(indexrelid) FROM ' USING btree \(.*'),
            'columns', ARRAY(SELECT attname FROM pg_attribute
                             WHERE attrelid = $1 AND attnum = ANY ((indkey::int2[])[:indnkeyatts - 1])),
            'uses', ARRAY(SELECT attname FROM pg_attribute
                          WHERE attrelid = $1 AND (attnum = ANY (indkey) OR attnum IN (
                              SELECT refobjsubid FROM pg_depend
                              WHERE classid = 'pg_class'::regclass AND objid = indexrelid AND refobjid = $1))))
        FROM pg_index WHERE indrelid = $1 AND indisunique AND indisvalid ORDER BY indexrelid),
    'checks', ARRAY(
        SELECT json_build_object('name', conname, 'columns', columns,
                                 'definition', (SELECT pg_get_expr(conbin, conrelid) FROM pg_constraint c
                                                WHERE c.oid = rule.oid))
        FROM rule WHERE contype = 'c' ORDER BY conname),
    'parents', ARRAY(
        SELECT json_build_object('name', conname, 'table', confrelid::regclass, 'columns', columns,
                                 'parent_columns', parent_columns)
        FROM rule
        WHERE contype = 'f' AND conrelid = $1 AND NOT self AND conparentid = 0
          AND has_table_privilege(confrelid, 'SELECT') AND NOT row_security_active(confrelid)
          AND NOT EXISTS (SELECT FROM pg_class WHERE starts_with(relname, $2 || confrelid::text || '_'))
        ORDER BY conname),
    'children', ARRAY(
        SELECT json_build_object('name', conname, 'table', conrelid::regclass, 'columns', columns,
                                 'parent_columns', parent_columns, 'self', self,
                                 'cascades', confdeltype NOT IN ('a', 'r'))
        FROM rule
        WHERE confrelid IN (TABLE tree) AND conparentid NOT IN (SELECT oid FROM rule WHERE confrelid IN (TABLE tree))
        ORDER BY conname))
