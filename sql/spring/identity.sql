-- The parameters have no key, so a publication would keep `purge` from deleting them. A table that Spring made
-- is left alone unless it is published or `tranche migrate` has indexed it.
DO $$
BEGIN
    IF EXISTS (
        SELECT FROM pg_class
        WHERE oid = 'tranche.batch_job_execution_params'::regclass AND relreplident = 'd' AND pg_has_role(relowner, 'USAGE')
          AND (to_regclass('tranche.batch_params_by_execution') IS NOT NULL OR EXISTS (
              SELECT FROM pg_publication_tables
              WHERE tablename = relname AND quote_ident(schemaname)::regnamespace = relnamespace)))
    THEN
        ALTER TABLE tranche.batch_job_execution_params REPLICA IDENTITY FULL;
    END IF;
END $$
