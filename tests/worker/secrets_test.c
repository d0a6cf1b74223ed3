/* Logging in to both servers, with passwords that must show nowhere. */
#include "tests/support/cluster.h"
#include "tests/support/servers.h"

#define PASSWORD "quince-and-medlar"

static void assert_keeps(const char *text, const char *kafka_password)
{
    cr_assert_null(strstr(text, PASSWORD), "%s", text);
    cr_assert_null(strstr(text, kafka_password), "%s", text);
}

Test(secrets, a_worker_logs_in_and_repeats_no_password, .init = folder_up, .fini = folder_down)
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

    assert_contains(assert_exit(0, program_signal(programs[0], SIGTERM))->err,
                    "ended FAILED: step \"load\": ");
    for (size_t i = 0; i < G_N_ELEMENTS(programs); i++) {
        assert_keeps(programs[i]->out, kafka_password);
        assert_keeps(programs[i]->err, kafka_password);
    }
    const char *repository = sql("SELECT schema_to_xml('tranche', true, false, '')");

    assert_contains(repository, "bad.csv");
    assert_keeps(repository, kafka_password);
}

static const char *job_with_connection(const char *connection)
{
    return given_job(text_of(
        "{'name': 'far', 'steps': [{'name': 'far', 'read': {'type': 'query', 'sql': 'SELECT 1 AS id'},"
        " 'write': {'type': 'table', 'table': 'trees', 'connection': '%s'}}]}",
        connection));
}

Test(secrets, a_connection_string_in_a_job_is_refused_and_not_repeated, .init = broker_up,
     .fini = broker_down)
{
    static const char *const STRINGS[] = {"host=/nowhere password=" PASSWORD,
                                          "postgresql://me:" PASSWORD "@/crm", "me:" PASSWORD "@crm"};
    const char *file = given_file("trees.csv", "id\n1\n");

    job_with_connection(STRINGS[0]);
    Program *worker = given_worker();

    for (size_t i = 0; i < G_N_ELEMENTS(STRINGS); i++) {
        const char *job = job_with_connection(STRINGS[i]);
        Program *programs[] = {
            tranche("run", job, "--json"),
            tranche("check", job),
            tranche("submit", "far", "--wait", "--json"),
            tranche("import", file, "trees", "--set", text_of("connection=%s", STRINGS[i])),
        };

        for (size_t j = 0; j < G_N_ELEMENTS(programs); j++) {
            const char *said = text_of("%s%s", assert_exit(2, programs[j])->out, programs[j]->err);

            assert_keeps(said, "QUINCE");
            assert_contains(said, j < 3 ? "connection: must be a name" : "connection: unknown key");
        }
    }
    assert_keeps(program_log(worker), "QUINCE");
    assert_keeps(sql("SELECT schema_to_xml('tranche', true, false, '')"), "QUINCE");
}

Test(secrets, an_empty_connection_is_refused_like_an_unset_one, .init = database_up, .fini = database_down)
{
    g_setenv("TRANCHE_DB_CRM", "", TRUE);
    assert_contains(assert_exit(2, tranche("run", job_with_connection("crm")))->err, "set TRANCHE_DB_CRM");
}

Test(secrets, a_password_in_the_wrong_place_is_neither_stored_nor_repeated, .init = database_up,
     .fini = database_down)
{
    const char *url = "postgres://me:" PASSWORD "@/crm";
    const char *keywords = "host=/nowhere password=" PASSWORD;
    const char *object = "s3://me:" PASSWORD "@bucket/key.csv";
    const char *file = given_file("trees.csv", "id\n1\n");

    sql("CREATE TABLE trees (id int)");
    g_setenv("TRANCHE_DB_CRM", text_of("%s sslmode= password=" PASSWORD, g_getenv("TRANCHE_DB")), TRUE);
    given_job("{'name': 'load', 'parameters': {'file': {'type': 'file'}}, 'steps': [{'name': 'load', "
              "'read': {'type': 'csv', 'path': '${file}'}, 'write': {'type': 'table', 'table': 'trees'}}]}");
    Program *programs[] = {
        tranche("run", job_with_connection("crm")), tranche("export", url, "out.csv"),
        tranche("export", "trees", object),         tranche("import", file, keywords),
        tranche("import", object, "trees"),         tranche("run", "load", text_of("file=%s", object)),
    };

    for (size_t i = 0; i < G_N_ELEMENTS(programs); i++)
        assert_keeps(text_of("%s%s", assert_exit(2, programs[i])->out, programs[i]->err), "QUINCE");
    assert_keeps(sql("SELECT schema_to_xml('tranche', true, false, '')"), "QUINCE");
}
