SELECT pg_advisory_xact_lock(hashtext($1::uuid::text) & 2147483647, ($2::bigint % 2147483647)::integer)
