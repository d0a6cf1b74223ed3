-- A table's name, quoted for use in a statement; NULL if there is none. As for the table writer, it is $1 (the
-- name as SQL reads it), or else $2 (the name as it was spelled) with or without a schema before a dot.
SELECT coalesce(to_regclass($1),
                to_regclass(regexp_replace(quoted, '(?<=..)\.(?=..)', '"."')),
                to_regclass(quoted))::text
FROM concat('"', replace($2, '"', '""'), '"') AS quoted
