-- As an array: relation $1, its partitions and heirs and, if it is a view, what it reads.
WITH RECURSIVE tree (id) AS (
    SELECT $1::oid
    UNION
    SELECT below.id FROM tree, LATERAL (
        SELECT inhrelid FROM pg_inherits WHERE inhparent = tree.id
        UNION ALL
        SELECT refobjid FROM pg_rewrite r JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = r.oid
        WHERE ev_class = tree.id AND ev_type = '1' AND refclassid = 'pg_class'::regclass) AS below (id))
SELECT array_agg(id) FROM tree
