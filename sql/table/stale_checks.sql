-- Statements that drop those check constraints of staging table $1 which table $2 no longer has.
SELECT coalesce(string_agg(format('ALTER TABLE %s DROP CONSTRAINT %I;', conrelid::regclass, conname), ''), '')
FROM pg_constraint
WHERE conrelid = $1::regclass AND contype = 'c' AND (conname, pg_get_expr(conbin, conrelid)) NOT IN (
    SELECT conname, pg_get_expr(conbin, conrelid) FROM pg_constraint WHERE conrelid = $2::oid AND contype = 'c')
