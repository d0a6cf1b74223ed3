-- A session keeps the plans that it made for a routine, and a scan that suited a new repository would grow with
-- its history. So the routines that the program calls plan each statement once, and by index. A bitmap scan
-- would meet the entries of ended work again and again until a vacuum, where a plain one marks them dead.
DO $$
DECLARE
    routine regprocedure;
BEGIN
    FOR routine IN
        SELECT oid FROM pg_proc
        WHERE pronamespace = 'tranche'::regnamespace AND starts_with(proname, 'tranche_') AND proconfig IS NOT NULL
    LOOP
        EXECUTE format(
            'ALTER FUNCTION %s SET enable_seqscan = off SET enable_bitmapscan = off '
            'SET jit = off SET plan_cache_mode = force_generic_plan', routine);
    END LOOP;
END $$;
