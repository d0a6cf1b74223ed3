-- A table's name in full, however it was spelled, and as it is usually called. No row if there is none.
SELECT format('%I.%I', nspname, relname), CASE nspname WHEN 'public' THEN relname::text ELSE nspname || '.' || relname END
FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
WHERE pg_class.oid = to_regclass($1)
