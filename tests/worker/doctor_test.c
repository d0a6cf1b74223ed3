#include "repo/migrate.h"
#include "tests/support/cluster.h"

TestSuite(doctor, .init = broker_up, .fini = broker_down);

#define TICK "{'name': 'tick', 'steps': [{'name': 'tick', 'task': {'type': 'sql', 'sql': 'SELECT 1'}}]}"

Test(doctor, changes_nothing)
{
    given_job(TICK);
    given_topic("launch", 2);
    for (int round = 0; round < 2; round++) {
        const char *out = assert_exit(0, tranche("doctor"))->out;

        assert_contains(out, "schema \"tranche\" is created on first use");
        assert_contains(out, ".launch, partitions: 2");
        assert_contains(out, ".events is missing");
        assert_contains(out, "tick, in ");
    }
    assert_query("SELECT to_regnamespace('tranche')", "NULL");
}

Test(doctor, names_each_fault)
{
    given_file("jobs/broken.json", "{\"name\": \"broken\", \"stepz\": []}");
    assert_exit(0, tranche("migrate"));
    g_unsetenv("TRANCHE_BROKERS");
    g_setenv("PGOPTIONS", "-c role=pg_read_all_data", TRUE);

    Program *doctor = assert_exit(1, tranche("doctor", "--json"));

    g_unsetenv("PGOPTIONS");
    cr_assert(json_is_false(json_object_get(program_json(doctor), "healthy")));
    assert_contains(doctor->out, text_of("version %d", migrate_latest()));
    assert_contains(doctor->out, "GRANT INSERT ON ALL TABLES IN SCHEMA tranche TO pg_read_all_data");
    assert_contains(doctor->out, "GRANT CREATE ON SCHEMA tranche TO pg_read_all_data");
    assert_contains(doctor->out, "stepz: unknown key");
    assert_contains(doctor->out, "no broker is configured");
}

Test(doctor, tries_the_connections_that_jobs_name)
{
    given_job("{'name': 'copy', 'steps': [{'name': 'copy',"
              " 'read': {'type': 'query', 'connection': 'crm', 'sql': 'SELECT 1 AS id'},"
              " 'write': {'type': 'table', 'connection': 'far', 'table': 'a'}}]}");
    g_unsetenv("TRANCHE_BROKERS");
    g_setenv("TRANCHE_DB_FAR", text_of("host=%s", (char *)kept(g_get_current_dir(), g_free)), TRUE);
    const char *out = assert_exit(1, tranche("doctor"))->out;

    assert_contains(out, "connection \"crm\" is not defined; set TRANCHE_DB_CRM");
    assert_contains(out, "connection \"far\": cannot connect to PostgreSQL");
    g_setenv("TRANCHE_DB_CRM", g_getenv("TRANCHE_DB"), TRUE);
    g_setenv("TRANCHE_DB_FAR", g_getenv("TRANCHE_DB"), TRUE);
    assert_contains(assert_exit(0, tranche("doctor"))->out, "\"far\" is database ");
}
