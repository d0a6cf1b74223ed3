-- Adds no row if the part has been taken over. A repository that went back may give out an epoch twice, but only
-- one of its holders gets each number.
WITH fenced AS (
    UPDATE tranche.tranche_remote SET entry = $5 WHERE load_id = $1 AND part = $2 AND epoch = $3
    RETURNING load_id, part, entry)
INSERT INTO tranche.tranche_remote_log (load_id, part, number, entry)
SELECT load_id, part, $4, entry FROM fenced ON CONFLICT DO NOTHING
