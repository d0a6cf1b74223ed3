/* A repository of an earlier version. */
#include "repo/migrate.h"
#include "tests/support/rows.h"

TestSuite(upgrade, .init = database_up, .fini = database_down);

Test(upgrade, a_half_loaded_file_of_version_1_is_resumed)
{
    sql(ROWS_TABLE);
    edit_file(given_rows(600), "\n300,", "\nxx,");
    assert_exit(1, tranche("import", "rows.csv", "rows", "--chunk", "100"));
    /* Version 1 has the same tables, and routines that cannot simply be replaced. */
    sql("DELETE FROM tranche.tranche_migration WHERE version > 1; DROP FUNCTION tranche.tranche_claim;"
        "CREATE FUNCTION tranche.tranche_claim(p jsonb) RETURNS jsonb LANGUAGE sql AS 'SELECT p'");
    edit_file("rows.csv", "\nxx,", "\n300,");

    assert_counts(assert_exit(0, tranche("import", "rows.csv", "rows", "--json")),
                  "read=600 written=600 filtered=0 skipped=0");
    assert_all_rows(600);
    assert_query("SELECT max(version) FROM tranche.tranche_migration", DB_LONG(migrate_latest()));
}

Test(upgrade, is_refused_while_a_process_uses_the_repository)
{
    assert_exit(0, tranche("migrate"));
    sql("SELECT tranche.tranche_heartbeat('{\"worker\": 0, \"name\": \"elder\", \"slots\": 1, \"serves\": "
        "true, "
        "\"lease_ms\": 600000}'); DELETE FROM tranche.tranche_migration WHERE version > 1");

    assert_contains(assert_exit(1, tranche("history"))->err, "elder still uses it");
    sql("SELECT pg_advisory_unlock_all()");
    assert_exit(0, tranche("history"));
}
