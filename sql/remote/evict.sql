-- Ends the open transactions of load $1 that epochs before $3 have: that of part $2's owner, or else all.
SELECT pg_terminate_backend(l.pid)
FROM pg_locks AS l
JOIN pg_stat_activity AS a ON a.pid = l.pid AND a.usename = current_user AND a.datname = current_database()
WHERE l.locktype = 'advisory' AND l.objsubid = 2 AND l.granted
    AND l.classid = (hashtext($1::uuid::text) & 2147483647) AND l.objid::bigint < $3::bigint % 2147483647
    AND ($2::integer IS NULL OR l.objid::bigint = (
        SELECT epoch % 2147483647 FROM tranche.tranche_remote WHERE load_id = $1 AND part = $2))
