-- $1 as SQL would read it, quoted for use in a statement; NULL if there is no such table.
SELECT to_regclass($1)::text
