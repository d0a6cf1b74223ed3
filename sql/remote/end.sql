-- Notes that load $1 has ended, and removes what is too old for a repository to have lost. A load that has not
-- ended keeps its last entries.
WITH old AS (
    DELETE FROM tranche.tranche_remote_log
    WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM tranche.tranche_remote_log WHERE written_at < now() - interval '7 days' FOR UPDATE SKIP LOCKED))
    RETURNING load_id, number),
ended AS (DELETE FROM tranche.tranche_remote WHERE load_id = ANY (ARRAY(SELECT load_id FROM old WHERE number = 0)))
INSERT INTO tranche.tranche_remote_log (load_id, part, number) VALUES ($1, -1, 0) ON CONFLICT DO NOTHING
