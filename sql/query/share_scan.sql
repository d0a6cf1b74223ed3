-- If table $1 has at least $2 pages and can be read by ranges of them: how many, and a snapshot for others to
-- join. Every row that the snapshot sees is within those pages.
SELECT pages, quote_literal(pg_export_snapshot())
FROM pg_class, LATERAL (SELECT pg_relation_size(oid) / current_setting('block_size')::integer AS pages) AS size
WHERE oid = $1::regclass AND relkind = 'r' AND NOT relhassubclass AND pages >= $2::bigint
  AND relam = (SELECT oid FROM pg_am WHERE amname = 'heap')
  AND has_table_privilege(oid, 'SELECT') AND NOT row_security_active(oid) AND current_setting('enable_tidscan')::boolean
