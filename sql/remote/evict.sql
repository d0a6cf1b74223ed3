-- Ends the open transactions of load $1 that epochs before $3 have, for part $2 or else for all parts.
SELECT pg_terminate_backend(l.pid)
FROM tranche.tranche_remote AS r
JOIN pg_locks AS l ON l.locktype = 'advisory' AND l.objsubid = 2 AND l.granted
    AND l.classid = (hashtext(r.load_id::text) & 2147483647) AND l.objid = (r.epoch % 2147483647)::oid
JOIN pg_stat_activity AS a ON a.pid = l.pid AND a.usename = current_user AND a.datname = current_database()
WHERE r.load_id = $1 AND r.part = coalesce($2, r.part) AND r.epoch < $3
