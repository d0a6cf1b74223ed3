/* Requests that the repository or the broker cannot take, for a while or for good. */
#include "tests/support/admin.h"
#include "tests/support/arrivals.h"
#include "tests/support/http.h"
#include "tests/support/latin1.h"
#include "tests/support/proxy.h"
#include "worker/faults.h"

#define LAUNCH_PATH "/api/jobs/note/executions"

TestSuite(requests, .init = broker_up, .fini = broker_down);

static void given_noting_job(void)
{
    given_job("{'name': 'note', 'parameters': {'n': {'type': 'string'}},"
              " 'steps': [{'name': 'note', 'task': {'type': 'sql', 'sql': 'SELECT 1'}}]}");
}

/* All go to one partition. */
static void send_request(const char *id, const char *n)
{
    publish_keyed(
        "launch",
        text_of("k\t{\"job\": \"note\", \"request_id\": \"%s\", \"parameters\": {\"n\": \"%s\"}}\n", id, n));
}

static void await_completed(const char *id)
{
    assert_contains(context_string(await_message("events", text_of("\"request_id\":\"%s\"", id)), "value"),
                    "accepted");
    await_query(text_of("SELECT stage FROM tranche.tranche_execution WHERE request_id = '%s'", id), "ended");
}

/* Makes the launches that store such a parameter fail, and counts them in the sequence `tries`. */
static void given_failing_launches(const char *pattern, const char *sqlstate)
{
    sql(text_of(
        "CREATE SEQUENCE tries;"
        "CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN"
        " PERFORM nextval('public.tries'); RAISE USING errcode = '%s', message = 'not this one'; END $$;"
        "CREATE TRIGGER fail BEFORE INSERT ON tranche.batch_job_execution_params FOR EACH ROW"
        " WHEN (new.parameter_value LIKE '%s') EXECUTE FUNCTION fail()",
        sqlstate, pattern));
}

Test(requests, a_request_waits_out_a_lock_that_times_out)
{
    given_noting_job();
    Program *worker =
        given_worker("--db", text_of("%s options='-c lock_timeout=200'", g_getenv("TRANCHE_DB")));

    sql("BEGIN; LOCK tranche.tranche_instance");
    send_request("locked", "1");
    await_log(worker, "request locked: ");
    sql("COMMIT");
    await_completed("locked");
}

Test(requests, none_is_given_up_while_the_repository_fails_on_all)
{
    given_noting_job();
    given_http_worker();
    given_failing_launches("%", "22003");
    send_request("good", "1");
    await_query("SELECT last_value > 10 FROM tries", "t");
    assert_reply(http_post(LAUNCH_PATH, "{'parameters': {'n': '2'}, 'request_id': 'web'}"), 503,
                 "unavailable");
    sql("DROP FUNCTION fail CASCADE");
    await_completed("good");
    assert_reply(http_post(LAUNCH_PATH, "{'parameters': {'n': '2'}, 'request_id': 'web'}"), 202, "note");
    cr_assert_eq(json_array_size(topic_messages("dead")), 0);
}

Test(requests, an_error_of_one_request_is_waited_for_and_leaves_no_trace)
{
    given_noting_job();
    given_worker();
    given_failing_launches("slow", "57014");
    send_request("slow", "slow");
    await_query("SELECT last_value > 10 FROM tries", "t");
    sql("DROP FUNCTION fail CASCADE");
    await_completed("slow");
    assert_query("SELECT job_name FROM tranche.batch_job_instance", "note");
    assert_query("SELECT request_id FROM tranche.tranche_request", "slow");
}

Test(requests, one_that_the_repository_cannot_hold_is_a_dead_letter_and_blocks_nothing)
{
    const char *latin = given_latin1_database(NULL);

    given_noting_job();
    given_http_worker("--db", latin);
    send_request("order-€1", "1");
    send_request("order-é2", "2");
    await_message("events", "order-é2");
    assert_contains(context_string(json_object_get(await_message("dead", "order-€1"), "headers"), "reason"),
                    "22P05");
    assert_contains(context_string(await_message("events", "order-€1"), "value"), "dead_letter");
    assert_contains(assert_exit(1, tranche("submit", "note", "n=€", "--wait"))->err, "LATIN1");
    assert_contains(assert_exit(2, tranche("submit", "n€te", "--wait"))->err, "there is no job");
    assert_reply(http_post(LAUNCH_PATH, "{'parameters': {'n': '€'}}"), 400, "LATIN1");
}

Test(requests, a_file_that_cannot_be_launched_is_put_aside_and_the_next_one_loads)
{
    given_inbox_job("", "");
    given_worker();
    given_failing_launches("%bad.csv", "22001");
    drop("bad.csv", "id\n1\n");
    drop("good.csv", "id\n2\n");
    await_put_away(2);
    assert_trees("2");
    assert_contains(sql("SELECT refusal FROM tranche.tranche_request"), "not this one");
}

Test(requests, a_file_outlasts_a_time_out_of_its_launch)
{
    given_inbox_job("", "");
    given_worker();
    given_failing_launches("%", "57014");
    drop("good.csv", "id\n1\n");
    await_query("SELECT last_value > 4 FROM tries", "t");
    sql("DROP FUNCTION fail CASCADE");
    await_put_away(1);
    assert_trees("1");
}

Test(requests, a_launch_over_http_is_accepted_even_if_it_cannot_be_described)
{
    given_noting_job();
    given_http_worker("--db", proxy_start());
    proxy_raise("\"detail\":true", 1, "57014");
    cr_assert_eq(json_object_size(
                     assert_reply(http_post(LAUNCH_PATH, "{'parameters': {'n': '1'}}"), 202, "execution_id")),
                 1);
}

Test(requests, a_restart_over_http_is_not_refused_for_an_error_of_the_repository)
{
    given_job(
        "{'name': 'note', 'steps': [{'name': 'note', 'task': {'type': 'sql', 'sql': 'SELECT 1 / 0'}}]}");
    given_http_worker("--db", proxy_start());
    assert_exit(1, tranche("submit", "note", "--wait"));
    for (int passing = 0; passing < 4; passing++) {
        proxy_raise("{\"execution\":1}", 1, "57014");
        proxy_postpone(passing);
        assert_reply(http_post("/api/executions/1/restart", "{}"), 503, "unavailable");
    }
    assert_reply(http_post("/api/executions/1/restart", "{}"), 202, "note");
}

/* After how many seconds of failing every second a request is given up. */
static int seconds_of_patience(Faults *faults, ErrorKind kind, const char *sqlstate)
{
    g_autoptr(Error) cause = NULL;
    int seconds = 0;

    error_raise(&cause, kind, "it failed (SQLSTATE %s)", sqlstate);
    while (!faults_add(faults, "r", cause, seconds * G_TIME_SPAN_SECOND))
        cr_assert_lt(++seconds, 3600);
    faults_forget(faults, "r");
    return seconds;
}

Test(requests, every_error_is_given_up_in_the_end_and_one_that_may_pass_last)
{
    g_autoptr(Faults) faults = faults_new();

    cr_assert_eq(seconds_of_patience(faults, ERROR_TRANSIENT, "55P03"), 300);
    cr_assert_eq(seconds_of_patience(faults, ERROR_DISCONNECTED, "57P01"), 300);
    cr_assert_eq(seconds_of_patience(faults, ERROR_FAILED, "57014"), 300);
    cr_assert_eq(seconds_of_patience(faults, ERROR_FAILED, "P0001"), 20);
    cr_assert_eq(seconds_of_patience(faults, ERROR_FAILED, "22P05"), 0);
}

/* Publishes an execution's end again, with this many notes of 200 bytes, and a refusal behind it. */
static const json_t *event_with_notes(int notes)
{
    sql("CREATE TABLE trees (id int)");
    given_job(
        "{'name': 'load', 'steps': [{'name': 'load', 'read': {'type': 'query', 'sql': 'SELECT 1 AS id'},"
        " 'write': {'type': 'table', 'table': 'trees'}}]}");
    given_worker();
    int id = (int)context_long(await_execution(submit("load")), "execution_id", 0);

    sql(text_of("UPDATE tranche.tranche_load SET notes = (SELECT jsonb_agg(repeat('x', 200)) FROM "
                "generate_series(1, %d));"
                "INSERT INTO tranche.tranche_outbox (kind, facts)"
                " VALUES ('finished', '{\"request_id\": \"large\", \"execution_id\": %d}')",
                notes, id));
    assert_exit(2, tranche("submit", "unknown", "--wait"));
    await_query("SELECT count(*) FROM tranche.tranche_outbox", "0");
    return json_object_get(await_message("events", "large"), "json");
}

static void assert_only_notes_are_missing(const json_t *event)
{
    const json_t *step = json_array_get(json_object_get(event, "steps"), 0);

    cr_assert(context_bool(event, "truncated"));
    cr_assert_str_eq(outcome_of(event), "COMPLETED read=1 written=1 filtered=0 skipped=0");
    cr_assert(step && !json_object_get(step, "notes"));
}

Test(requests, an_event_over_the_producers_limit_is_shortened)
{
    assert_only_notes_are_missing(event_with_notes(6000));
}

Test(requests, an_event_over_the_topics_limit_is_shortened)
{
    given_topic_with("events", "max.message.bytes", "10000");
    assert_only_notes_are_missing(event_with_notes(100));
}
