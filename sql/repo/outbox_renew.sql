UPDATE tranche.tranche_outbox SET taken_until = now() + $2::bigint * interval '1 ms'
WHERE outbox_id = ANY ($1::bigint[])
