-- Removes what a script would leave to later steps on the same connection. Deferred triggers run first,
-- while they still have the script's role, settings and temporary tables.
SET CONSTRAINTS ALL IMMEDIATE;
RESET SESSION AUTHORIZATION;
RESET ROLE;
CLOSE ALL;
DISCARD TEMP;
DO $$
DECLARE
    prepared text;
BEGIN
    FOR prepared IN SELECT name FROM pg_catalog.pg_prepared_statements WHERE from_sql LOOP
        EXECUTE format('DEALLOCATE %I', prepared);
    END LOOP;
END
$$
