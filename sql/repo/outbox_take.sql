-- Reserves the oldest $1 messages for $2 milliseconds. An execution's events stay in order. A reservation need
-- not survive a crash. $3 asks for the state of each execution that has finished.
WITH taken AS (
    UPDATE tranche.tranche_outbox SET taken_until = now() + $2::bigint * interval '1 ms'
    WHERE outbox_id = ANY (ARRAY(
        SELECT outbox_id FROM tranche.tranche_outbox
        WHERE taken_until < now() AND (kind <> 'finished' OR facts -> 'execution_id' NOT IN (
            SELECT facts -> 'execution_id' FROM tranche.tranche_outbox WHERE kind = 'accepted' AND taken_until >= now()))
        ORDER BY outbox_id LIMIT $1 FOR UPDATE SKIP LOCKED))
    RETURNING outbox_id, kind, facts
)
SELECT outbox_id, kind, facts,
       CASE WHEN kind = 'finished' AND $3::boolean THEN
           tranche.tranche_state(jsonb_build_object('execution', facts -> 'execution_id', 'detail', true)) END,
       set_config('synchronous_commit', 'off', true)
FROM taken ORDER BY outbox_id
