-- The lock that session $1 waits for, and who is in its way. No row if it waits for none. Others' statements are
-- left out, since they may hold secrets.
SELECT format('blocked by PostgreSQL process %s, for a lock on %s in database %I', blockers,
              CASE WHEN relation IS NOT NULL THEN relation::regclass::text
                   WHEN locktype = 'transactionid' THEN 'a row'
                   WHEN locktype = 'advisory' THEN 'an advisory key'
                   ELSE 'an object' END, current_database())
FROM pg_locks, LATERAL (
    SELECT string_agg(blocker || coalesce(' (' || usename || coalesce(', ' || nullif(application_name, ''), '') || ')', ''),
                      ', ' ORDER BY blocker) AS blockers
    FROM (SELECT DISTINCT unnest(pg_blocking_pids($1)) AS blocker ORDER BY 1 LIMIT 5) AS ahead
    LEFT JOIN pg_stat_activity AS activity ON activity.pid = blocker) AS named
WHERE pg_locks.pid = $1 AND NOT granted AND blockers IS NOT NULL
