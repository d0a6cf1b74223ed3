-- What can be learned of the rows of table $1, whose storage is in the tables that are the values of JSON object $2.
WITH leaf AS (SELECT value::oid AS id FROM json_each_text($2))
SELECT has_table_privilege(c.oid, 'SELECT') AND NOT row_security_active(c.oid) AS readable,
       has_table_privilege(c.oid, 'DELETE') AS may_delete,
       -- A row may not be stored as it was sent.
       relkind NOT IN ('r', 'p') OR relhasrules OR EXISTS (
           SELECT FROM pg_trigger WHERE tgrelid IN (TABLE leaf) AND NOT tgisinternal AND tgtype & 4 = 4) AS indirect,
       (SELECT sum(pg_relation_size(id)) FROM leaf) AS bytes
FROM pg_class c WHERE c.oid = $1::regclass
