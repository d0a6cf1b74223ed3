/* Work whose other database is away, and errors that only look like that. */
#include "tests/support/http.h"
#include "tests/support/proxy.h"
#include "tests/support/servers.h"
#include "tests/support/trial.h"

#define POSTPONED "SELECT count(*) FROM tranche.tranche_work WHERE wait_reason IS NOT NULL"
#define COPIED "SELECT count(*), count(DISTINCT (batch, id)), sum(id) FROM copies"

TestSuite(waiting, .init = broker_up, .fini = broker_down);

static void given_jobs(void)
{
    sql("CREATE TABLE copies (batch int, id int)");
    given_job("{'name': 'tick', 'steps': [{'name': 'tick', 'task': {'type': 'sql', 'sql': 'SELECT 1'}}]}");
    given_job("{'name': 'copy', 'parameters': {'batch': {'type': 'long'}}, 'steps': [{'name': 'copy',"
              " 'read': {'type': 'query', 'connection': 'far', 'key': 'id',"
              "          'sql': 'SELECT :batch::int AS batch, id FROM generate_series(1, 100) AS id'},"
              " 'write': {'type': 'table', 'table': 'copies'}, 'retry': {'limit': 0}}]}");
}

/* A server of the test's own as the connection `far`, which is down. */
static void given_far_server(void)
{
    const char *repository = text_of("%s", g_getenv("TRANCHE_DB"));

    server_start(SERVER_POSTGRES);
    g_setenv("TRANCHE_DB_FAR", g_getenv("TRANCHE_DB"), TRUE);
    g_setenv("TRANCHE_DB", repository, TRUE);
    server_crash(SERVER_POSTGRES);
}

static void assert_ten_wait_and_another_runs(void)
{
    for (int batch = 1; batch <= 10; batch++)
        publish_json("launch", text_of("{'job': 'copy', 'parameters': {'batch': %d}}", batch));
    await_query(POSTPONED, "10");
    assert_exit(0, tranche("submit", "tick", "--wait"));
    assert_query(POSTPONED, "10");
}

static void assert_ten_complete(void)
{
    await_query("SELECT count(*) FROM tranche.batch_job_execution WHERE status = 'COMPLETED'", "11");
    assert_query(COPIED, "1000|1000|50500");
    assert_query(TAKEOVERS, "0");
}

Test(waiting, ten_jobs_whose_database_is_down_hold_no_slot_and_say_what_they_wait_for)
{
    given_jobs();
    given_far_server();
    Program *worker = given_http_worker("--slots", "2");

    assert_ten_wait_and_another_runs();
    const json_t *wait = json_array_get(
        json_object_get(assert_reply(http_get("/api/executions/1"), 200, "STARTED"), "waiting"), 0);
    const char *tries = text_of("SELECT last_value > %s + 20 FROM tranche.tranche_epoch",
                                sql("SELECT last_value FROM tranche.tranche_epoch"));

    cr_assert_str_eq(context_string(wait, "step"), "copy");
    assert_contains(context_string(wait, "reason"), "connection \"far\": cannot connect to PostgreSQL");
    await_query(tries, "t");
    assert_contains(tranche("status", "1", "--json")->out, context_string(wait, "since"));
    assert_contains(tranche("status", "1")->out, "copy is waiting since 20");
    assert_contains(tranche("status")->out, "1: copy is waiting since 20");
    await(!strstr(http_get("/metrics").body, "tranche_postponed 0"));
    g_auto(GStrv) logged = g_strsplit(program_log(worker), "waiting: connection \"far\"", -1);

    cr_assert_eq(g_strv_length(logged) - 1, 10, "%s", program_log(worker));
    server_start(SERVER_POSTGRES);
    assert_ten_complete();
}

Test(waiting, ten_jobs_whose_database_is_silent_hold_no_slot_either)
{
    given_jobs();
    g_setenv("TRANCHE_DB_FAR", text_of("%s connect_timeout=2", proxy_start()), TRUE);
    proxy_drop_packets(true);
    given_worker("--slots", "2");
    assert_ten_wait_and_another_runs();
    proxy_drop_packets(false);
    assert_ten_complete();
}

Test(waiting, a_run_waits_within_its_patience_and_stops_at_once)
{
    given_jobs();
    g_setenv("TRANCHE_DB_FAR", text_of("host=%s", (char *)kept(g_get_current_dir(), g_free)), TRUE);
    for (const char *const *repo = (const char *const[]){"postgres", "memory", NULL}; *repo; repo++) {
        assert_contains(
            assert_exit(1, tranche("run", "copy", "batch=1", "--repo", *repo, "--patience", "1s"))->err,
            "which --patience sets");
        Program *run = start_tranche("run", "copy", "batch=1", "--repo", *repo, "--patience", "1h");

        assert_exit(5, program_wait(program_signal(await_log(run, "waiting: connection"), SIGTERM)));
    }
}

Test(waiting, a_query_that_writes_fails_at_once)
{
    sql("CREATE SEQUENCE ids; CREATE TABLE copies (id bigint)");
    for (const char *const *query =
             (const char *const[]){"SELECT nextval(`ids`) AS id", "SELECT id FROM copies FOR UPDATE", NULL};
         *query; query++) {
        const char *job =
            given_job(text_of("{'name': 'copy', 'steps': [{'name': 'copy', 'read': {'type': 'query',"
                              " 'sql': '%s'}, 'write': {'type': 'table', 'table': 'copies'}}]}",
                              *query));
        const Program *run = assert_exit(1, tranche("run", job));

        assert_contains(run->err, "in a read-only transaction (SQLSTATE 25006)");
        cr_assert(!strstr(run->err, "waiting") && !strstr(run->err, "again\n"), "%s", run->err);
    }
}

static void given_fatal_records(const char *condition, const char *action)
{
    sql(text_of(
        "CREATE SEQUENCE blows; CREATE FUNCTION blow() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN %s; "
        "RETURN NEW; END $$; "
        "CREATE TRIGGER blow BEFORE INSERT ON trees FOR EACH ROW WHEN (%s) EXECUTE FUNCTION blow()",
        action, condition));
}

Test(waiting, a_record_that_ends_its_backend_fails_the_step_after_five_tries)
{
    given_trial();
    given_fatal_records("NEW.id = 551", "PERFORM nextval('blows'), pg_terminate_backend(pg_backend_pid())");
    given_worker();
    const json_t *ended = await_execution(submit("trial", "batch=1"));

    cr_assert_str_eq(context_string(ended, "status"), "FAILED");
    assert_contains(context_string(ended, "exit_message"), "has ended 5 times with no progress");
    assert_query("SELECT last_value FROM blows", "5");
    sql("DROP TRIGGER blow ON trees");
    assert_ran_undisturbed(tranche("submit", "trial", "batch=1", "--wait", "--json"));
}

Test(waiting, connections_that_end_with_progress_in_between_fail_nothing)
{
    given_trial();
    given_fatal_records("NEW.id % 100 = 51",
                        "PERFORM pg_terminate_backend(pg_backend_pid()) WHERE nextval('blows') % 2 = 1");
    assert_ran_undisturbed(tranche("run", "trial", "batch=1", "--json"));
    assert_query("SELECT last_value >= 20 FROM blows", "t");
}

/* Each crash is an outage too, which must not wipe the count. */
Test(waiting, a_statement_that_crashes_its_server_fails_the_step_too)
{
    given_far_server();
    const char *repository = text_of("%s", g_getenv("TRANCHE_DB"));

    server_start(SERVER_POSTGRES);
    g_setenv("TRANCHE_DB", repository, TRUE);
    assert_exit(0, start("psql", "-X", g_getenv("TRANCHE_DB_FAR"), "-c", "ALTER SYSTEM SET fsync = off", "-c",
                         "SELECT pg_reload_conf()"));
    given_job(
        "{'name': 'crash', 'steps': [{'name': 'crash', 'task': {'type': 'sql', 'connection': 'far', 'sql':"
        " 'DO $$ BEGIN EXECUTE format(`COPY (SELECT) TO PROGRAM %L`, `kill -9 ` || pg_backend_pid()); END $$'"
        "}}]}");
    assert_contains(assert_exit(1, tranche("run", "crash"))->err, "has ended 5 times with no progress");
}

Test(waiting, a_file_over_the_size_limit_fails_only_its_step)
{
    given_job(
        "{'name': 'big', 'steps': [{'name': 'big', 'write': {'type': 'csv', 'path': 'big.csv'},"
        " 'read': {'type': 'query', 'sql': 'SELECT repeat(`x`, 999) FROM generate_series(1, 2000)'}}]}");
    given_jobs();
    await_log(start("prlimit", "--fsize=1000000", TRANCHE_BINARY, "worker"), "ready for requests");
    assert_contains(context_string(await_execution(submit("big")), "exit_message"), "File too large");
    assert_exit(0, tranche("submit", "tick", "--wait"));
}
