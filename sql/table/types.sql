-- For each type in $1, what is left once domains and one array are peeled off.
WITH RECURSIVE layer (root, type, modifier, element, depth) AS (
    SELECT root, root, -1, 0::oid, 0 FROM unnest($1::oid[]) root
    UNION ALL
    SELECT root, CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END, greatest(modifier, typtypmod),
           CASE typtype WHEN 'd' THEN element ELSE typelem END, depth + 1
    FROM layer JOIN pg_type ON oid = type
    WHERE typtype = 'd' OR (element = 0 AND typinput = 'array_in'::regproc)
)
SELECT DISTINCT ON (root) root, type, modifier, element,
       CASE WHEN typtype = 'e' THEN 'label'
            WHEN typcategory = 'S' OR type = '"char"'::regtype THEN 'string'
            WHEN type = 'money'::regtype AND 1.5::money::text LIKE '%1.5%' THEN 'money'
            WHEN typtype IN ('r', 'm', 'c') AND '{date,timestamp,timestamptz}'::regtype[]::oid[] && ARRAY(
                SELECT rngsubtype FROM pg_range WHERE type IN (rngtypid, rngmultitypid)
                UNION ALL
                SELECT atttypid FROM pg_attribute WHERE attrelid = typrelid) THEN 'dated'
            ELSE 'other' END
FROM layer JOIN pg_type ON oid = type
ORDER BY root, depth DESC
