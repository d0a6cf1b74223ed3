/* Logging in to both servers, with passwords that must show nowhere. */
#include "tests/support/cluster.h"
#include "tests/support/servers.h"

#define PASSWORD "quince-and-medlar"

TestSuite(secrets, .init = folder_up, .fini = folder_down);

static void assert_keeps(const char *text, const char *kafka_password)
{
    cr_assert_null(strstr(text, PASSWORD), "%s", text);
    cr_assert_null(strstr(text, kafka_password), "%s", text);
}

Test(secrets, a_worker_logs_in_and_repeats_no_password)
{
    const char *properties = g_getenv("TRANCHE_TEST_SECURE_KAFKA");

    cr_assert(properties, "TRANCHE_TEST_SECURE_KAFKA is not set; run scripts/test");
    const char *start = strstr(file_text(properties), "sasl.password=") + strlen("sasl.password=");
    const char *kafka_password = text_of("%.*s", (int)strcspn(start, "\n"), start);

    given_topic_prefix();
    server_start(SERVER_POSTGRES);
    const char *db = text_of("%s user=with_password password=" PASSWORD, g_getenv("TRANCHE_DB"));
    sql("CREATE ROLE with_password LOGIN SUPERUSER PASSWORD '" PASSWORD "'; CREATE TABLE trees (id int)");
    given_file("good.csv", "id\n1\n");
    given_file("bad.csv", "id\nash\n");
    given_job("{'name': 'load', 'parameters': {'file': {'type': 'file'}}, 'steps': [{'name': 'load', "
              "'read': {'type': 'csv', 'path': '${file}'}, 'write': {'type': 'table', 'table': 'trees'}}]}");
    g_unsetenv("TRANCHE_BROKERS");
    g_setenv("TRANCHE_KAFKA_CONFIG", properties, TRUE);
    Program *programs[] = {
        given_worker("--db", db),
        assert_exit(0, tranche("submit", "load", "file=good.csv", "--wait", "--json")),
        assert_exit(1, tranche("submit", "load", "file=bad.csv", "--wait", "--json")),
        assert_exit(0, tranche("doctor", "--db", db)),
        assert_exit(1, tranche("doctor", "--db", text_of("%s-wrong", db))),
        assert_exit(1, tranche("worker", "--db", text_of("%s-wrong", db))),
        assert_exit(0, tranche("history", "--json", "--db", db)),
    };

    assert_exit(0, program_signal(programs[0], SIGTERM));
    for (size_t i = 0; i < G_N_ELEMENTS(programs); i++) {
        assert_keeps(programs[i]->out, kafka_password);
        assert_keeps(programs[i]->err, kafka_password);
    }
    const char *repository = sql("SELECT schema_to_xml('tranche', true, false, '')");

    assert_contains(repository, "bad.csv");
    assert_keeps(repository, kafka_password);
}
