-- The columns of table $1 that draw on a sequence: the sequence, whether the column holds its plain rising
-- values, and whether this role may move it.
SELECT attname, seqrelid::regclass, seqincrement > 0 AND plain,
       has_sequence_privilege(seqrelid, 'UPDATE') AND has_sequence_privilege(seqrelid, 'USAGE, SELECT'), seqrelid
FROM (SELECT adnum, refobjid, pg_get_expr(adbin, adrelid) LIKE 'nextval(%::regclass)'
      FROM pg_attrdef d
      JOIN pg_depend ON classid = 'pg_attrdef'::regclass AND objid = d.oid AND refclassid = 'pg_class'::regclass
      WHERE adrelid = $1
      UNION ALL
      SELECT refobjsubid, objid, true
      FROM pg_depend
      WHERE refclassid = 'pg_class'::regclass AND refobjid = $1 AND deptype = 'i' AND refobjsubid > 0
) drawn (number, sequence, plain)
JOIN pg_sequence ON seqrelid = sequence
JOIN pg_attribute ON attrelid = $1 AND attnum = number
