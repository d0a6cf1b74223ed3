-- Should a crash undo this, the messages go out again, which does no harm: so it does not wait for the disk.
DELETE FROM tranche.tranche_outbox
WHERE outbox_id = ANY ($1::bigint[]) AND set_config('synchronous_commit', 'off', true) = 'off'
