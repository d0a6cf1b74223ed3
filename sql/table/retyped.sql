-- The columns of table $1 that no longer have the type that $2, an object by name, gives them.
SELECT attname FROM json_each_text($2) JOIN pg_attribute ON attrelid = $1::regclass AND attname = key::name
WHERE atttypid <> value::oid
