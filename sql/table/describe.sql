-- A JSON list with the facts of each table. $1: a JSON list that holds the three readings of each one's name.
SELECT coalesce(json_agg(json_build_object(
    'table', coalesce(c.relnamespace::regnamespace || '.' || quote_ident(c.relname), names ->> 0),
    'exists', c.oid IS NOT NULL,
    'readable', has_any_column_privilege(c.oid, 'SELECT') AND NOT row_security_active(c.oid),
    -- A key that the table or a trigger fills in may differ each time that a record comes.
    'keyed', EXISTS (
        SELECT FROM pg_index
        WHERE indrelid = c.oid AND indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL
          AND NOT EXISTS (
              SELECT FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
              WHERE attrelid = c.oid AND attnum = ANY ((indkey::int2[])[:indnkeyatts - 1])
                AND (NOT attnotnull OR atthasdef OR attidentity <> '' OR typdefault IS NOT NULL)))
        AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = c.oid AND tgtype & 7 = 7 AND tgenabled <> 'D')
) ORDER BY place), '[]')
FROM json_array_elements($1) WITH ORDINALITY AS given (names, place)
LEFT JOIN pg_class c ON c.oid = coalesce(to_regclass(names ->> 0), to_regclass(names ->> 1), to_regclass(names ->> 2))
