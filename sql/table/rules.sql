-- What table $1 and its partitions demand of rows, as JSON. $2: how this load's staging tables start.
-- $3: whether the tables that inherit from it count too. Columns that only newer servers have are read from JSON.
WITH RECURSIVE tree AS (
    SELECT $1::oid AS id
    UNION
    SELECT inhrelid FROM tree JOIN pg_inherits ON inhparent = id JOIN pg_class c ON c.oid = inhrelid
    WHERE relispartition OR $3),
-- Where an inserted row may end up. What a view's INSTEAD OF trigger does with it is not known.
reach AS (
    TABLE tree
    UNION
    SELECT below.id FROM reach, LATERAL (
        SELECT inhrelid FROM pg_inherits JOIN pg_class c ON c.oid = inhrelid WHERE inhparent = reach.id AND relispartition
        UNION ALL
        SELECT refobjid FROM pg_rewrite r JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = r.oid
        WHERE ev_class = reach.id AND ev_type = '1' AND refclassid = 'pg_class'::regclass
          AND EXISTS (SELECT FROM pg_class WHERE oid = ev_class AND relkind = 'v')
          AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = ev_class AND tgtype & 68 = 68)) AS below (id)),
fired AS (SELECT tgtype FROM pg_trigger WHERE tgrelid IN (TABLE tree) AND NOT tgisinternal AND tgenabled <> 'D'),
rule AS (
    SELECT c.oid, conname, contype, conrelid, confrelid, confdeltype, conparentid,
           to_jsonb(c) ->> 'conperiod' = 'true' AS has_period,
           conrelid IN (TABLE tree) AND confrelid IN (TABLE tree) AS self,
           ARRAY(SELECT attname FROM unnest(conkey) WITH ORDINALITY k (number, place)
                 LEFT JOIN pg_attribute ON attrelid = conrelid AND attnum = number ORDER BY place) AS columns,
           ARRAY(SELECT attname FROM unnest(confkey) WITH ORDINALITY k (number, place)
                 JOIN pg_attribute ON attrelid = confrelid AND attnum = number ORDER BY place) AS parent_columns
    FROM pg_constraint c
    WHERE contype IN ('c', 'f') AND (conrelid = $1 OR confrelid IN (TABLE tree))
      AND to_jsonb(c) ->> 'conenforced' IS DISTINCT FROM 'false'
)
SELECT json_build_object(
    'triggers', EXISTS (SELECT FROM fired WHERE tgtype & 1 = 1),
    'rewrites', EXISTS (SELECT FROM fired WHERE tgtype & 7 = 7), -- BEFORE INSERT, for each row
    'statement_triggers', EXISTS (SELECT FROM fired WHERE tgtype & 1 = 0),
    'heirs', EXISTS (SELECT FROM pg_inherits JOIN pg_class c ON c.oid = inhrelid WHERE inhparent = $1 AND NOT relispartition),
    'foreign', (SELECT min(oid::regclass::text) FROM pg_class WHERE oid IN (TABLE reach) AND relkind = 'f'),
    'readable', has_table_privilege($1, 'SELECT'),
    'unique', EXISTS (SELECT FROM pg_index WHERE indrelid IN (TABLE tree) AND (indisunique OR indisexclusion)),
    'keys', ARRAY(
        SELECT json_build_object(
            'name', (SELECT relname FROM pg_class WHERE oid = indexrelid),
            'primary', indisprimary,
            'plain', indexprs IS NULL AND indpred IS NULL AND NOT indisexclusion,
            -- A unique index that is also an exclusion is a key WITHOUT OVERLAPS, whose last column is the period.
            'overlaps', (SELECT pg_get_constraintdef(oid) FROM pg_constraint
                         WHERE indisexclusion AND conindid = indexrelid AND conrelid = $1 AND contype IN ('p', 'u')),
            'definition', substring(pg_get_indexdef(indexrelid) FROM ' USING btree \(.*'),
            'columns', ARRAY(SELECT attname FROM unnest((indkey::int2[])[:indnkeyatts - 1]) WITH ORDINALITY k (number, place)
                             JOIN pg_attribute ON attrelid = $1 AND attnum = number ORDER BY place),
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
                                 'parent_columns', parent_columns, 'has_period', has_period)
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
