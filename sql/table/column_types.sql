-- The type of each column of table $1.
SELECT attname, atttypid FROM pg_attribute WHERE attrelid = $1::regclass AND attnum > 0
