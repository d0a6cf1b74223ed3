/* A launch request on Kafka becomes a partitioned import. */
#include "tests/support/cluster.h"
#include "tests/support/rows.h"

#include <unistd.h>

static void jobs_up(void)
{
    broker_up();
    sql(ROWS_TABLE);
    given_job("{'name': 'load', 'parameters': {'file': {'type': 'file'}, 'table': {'default': 'rows'}}, "
              "'steps': [{'name': 'load', "
              "'read': {'type': 'csv', 'path': '${file}'}, 'write': {'type': 'table', 'table': '${table}'}, "
              "'partitions': 6}]}");
}

TestSuite(main_job, .init = jobs_up, .fini = broker_down);

static const json_t *find_answer(const char *request_id)
{
    const json_t *messages = topic_messages("events");
    size_t index;
    json_t *message;

    json_array_foreach (messages, index, message) {
        const json_t *event = json_object_get(message, "json");

        if (g_strcmp0(context_string(event, "request_id"), request_id) == 0 &&
            g_strv_contains((const char *[]){"finished", "refused", NULL}, context_string(event, "event")))
            return event;
    }
    return NULL;
}

/* The last event for a request: its refusal, or its end. */
static const json_t *answer_to(const char *request_id)
{
    const json_t *answer = NULL;

    await((answer = find_answer(request_id)) != NULL);
    return answer;
}

static const char *refusal_of(const char *request_id, const char *keys)
{
    publish_json("launch", text_of("{'request_id': '%s', %s}", request_id, keys));
    const json_t *answer = answer_to(request_id);

    cr_assert_str_eq(context_string(answer, "event"), "refused");
    return text_of("%s: %s", context_string(answer, "code"), context_string(answer, "reason"));
}

static int count_messages(const char *topic, const char *part)
{
    const json_t *messages = topic_messages(topic);
    int count = 0;

    for (size_t i = 0; i < json_array_size(messages); i++)
        count += strstr(context_string(json_array_get(messages, i), "value"), part) != NULL;
    return count;
}

Test(main_job, two_workers_load_what_psql_loads_by_messages_alone)
{
    given_file("cities.csv", file_text(sample_path("open-data/world-cities.csv")));
    sql("CREATE TABLE cities (name text, country text, subcountry text, geonameid int PRIMARY KEY); CREATE "
        "TABLE copied (LIKE cities)");
    assert_exit(0, start("psql", g_getenv("TRANCHE_DB"), "-c", "\\copy copied FROM cities.csv CSV HEADER"));
    given_worker("--sweep", "off");
    given_worker("--sweep", "off");

    publish_json(
        "launch",
        "{'job': 'load', 'parameters': {'file': 'cities.csv', 'table': 'cities'}, 'request_id': 'r1'}");

    cr_assert_str_eq(outcome_of(answer_to("r1")), "COMPLETED read=34032 written=34032 filtered=0 skipped=0");
    assert_query("SELECT count(*), sum(geonameid) FROM (TABLE cities INTERSECT ALL TABLE copied) AS same",
                 "34032|116701561565");
    assert_query("SELECT count(DISTINCT worker) FROM tranche.tranche_step WHERE parent_id IS NOT NULL", "2");
    cr_assert_eq(count_messages("assignments", "load:partition"), 6);
    cr_assert_eq(count_messages("results", "load:partition"), 6);
    cr_assert_eq(count_messages("events", "\"accepted\""), 1);
}

Test(main_job, without_sweeping_work_waits_for_its_assignment)
{
    given_worker("--sweep", "off");
    sql("CREATE FUNCTION withhold() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN NULL; END $$;"
        "CREATE TRIGGER withhold BEFORE INSERT ON tranche.tranche_outbox FOR EACH ROW "
        "WHEN (NEW.kind = 'assignment' AND NEW.facts ->> 'step' = 'load:partition0') EXECUTE FUNCTION "
        "withhold()");
    int64_t id = submit("load", text_of("file=%s", given_rows(600)));

    await(count_messages("results", "load:partition") == 5);
    assert_query(
        "SELECT step_name, status FROM tranche.batch_step_execution WHERE status <> 'COMPLETED' ORDER BY 1",
        "load|STARTED\nload:partition0|STARTING");
    publish_json("assignments", text_of("{'work_id': %s}", sql("SELECT work_id FROM tranche.tranche_work")));
    assert_ends(id, "COMPLETED read=600 written=600 filtered=0 skipped=0");
}

Test(main_job, repeated_requests_start_nothing)
{
    const char *request = "{'job': 'load', 'parameters': {'file': 'rows.csv'}, 'request_id': 'r1'}";

    edit_file(given_rows(600), "\n300,", "\nxx,");
    given_worker();
    publish_json("launch", request);
    cr_assert_str_eq(context_string(answer_to("r1"), "status"), "FAILED");
    edit_file("rows.csv", "\nxx,", "\n300,");

    publish_json("launch", request);
    assert_contains(context_string(await_message("events", "\"duplicate\""), "value"),
                    "\"status\":\"FAILED\"");
    assert_exit(1, tranche("submit", "load", "file=rows.csv", "--request-id", "r1", "--wait"));
    assert_query("SELECT count(*) FROM tranche.batch_job_execution", "1");

    assert_counts(assert_exit(0, tranche("restart", "1", "--json")),
                  "read=600 written=600 filtered=0 skipped=0");
    assert_query("SELECT DISTINCT runner FROM tranche.tranche_execution", "0");
    assert_exit(3, tranche("submit", "load", "file=rows.csv", "--wait"));
    assert_all_rows(600);
}

Test(main_job, twenty_requests_for_one_instance_give_one_execution)
{
    g_autoptr(GString) requests = g_string_new(NULL);

    given_rows(600);
    given_worker();
    given_worker();
    for (int i = 0; i < 20; i++)
        g_string_append_printf(requests,
                               "key%d\t{\"job\": \"load\", \"parameters\": {\"file\": \"rows.csv\"}}\n", i);
    publish_keyed("launch", requests->str);

    await(count_messages("events", "\"refused\"") == 19);
    assert_ends(1, "COMPLETED read=600 written=600 filtered=0 skipped=0");
    assert_query("SELECT count(*) FROM tranche.batch_job_execution", "1");
}

Test(main_job, bad_requests_are_answered_and_the_worker_goes_on)
{
    given_rows(6);
    given_worker();

    cr_assert_str_eq(refusal_of("a", "'job': 'laod'"),
                     "unknown_job: there is no job \"laod\"; did you mean \"load\"?");
    cr_assert_str_eq(refusal_of("b", "'job': 'load'"),
                     "invalid: job \"load\" needs the parameter \"file\" (a file)");
    cr_assert_str_eq(refusal_of("c", "'job': 'load', 'params': {}"),
                     "invalid: params: unknown key; did you mean \"parameters\"?");
    assert_contains(refusal_of("d", "'job': 'load', 'parameters': {'file': 'absent.csv'}"), "absent.csv");
    publish_json("launch",
                 "{'job': 'load', 'parameters': {'file': 'rows.csv', 'table': 'absent'}, 'request_id': 'e'}");
    assert_contains(context_string(answer_to("e"), "exit_message"), "absent");

    publish("launch", "load rows.csv, please\n[1]\n");
    publish("results", "{}\n");
    const json_t *letter = await_message("dead", "please");

    cr_assert_str_eq(context_string(letter, "value"), "load rows.csv, please");
    assert_contains(context_string(json_object_get(letter, "headers"), "reason"), "not valid JSON");
    await(json_array_size(topic_messages("dead")) == 3);

    publish_json("launch", "{'specversion': '1.0', 'id': '7', 'source': 'app', 'type': 'launch', "
                           "'data': {'job': 'load', 'parameters': {'file': 'rows.csv'}}}");
    cr_assert_str_eq(outcome_of(answer_to("app#7")), "COMPLETED read=6 written=6 filtered=0 skipped=0");
}

Test(main_job, paths_in_requests_stay_under_the_data_folder)
{
    static const char *const escapes[] = {"../rows.csv", "link.csv",           "up/rows.csv",
                                          "*.csv",       "../data-2/rows.csv", "none/../link.csv"};

    given_file("data/fine.txt", file_text(given_rows(6)));
    given_file("data-2/rows.csv", "id,name\n");
    cr_assert(symlink("../rows.csv", "data/link.csv") == 0 && symlink("..", "data/up") == 0 &&
              symlink("../new", "data/dangling") == 0);
    given_job(
        "{'name': 'dump', 'steps': [{'name': 'a', 'read': {'type': 'query', 'table': 'rows'}, 'write': ["
        "{'type': 'csv', 'path': '${dir}/a.csv'}, {'type': 'csv', 'path': 'out/${name}.csv'}]}]}");
    await_log(start_tranche("worker", "--data", "data"), "ready for requests");

    for (size_t i = 0; i < G_N_ELEMENTS(escapes); i++)
        assert_contains(
            refusal_of(escapes[i], text_of("'job': 'load', 'parameters': {'file': '%s'}", escapes[i])),
            "is outside the worker's data folder");
    assert_contains(refusal_of("dir", "'job': 'dump', 'parameters': {'dir': 'dangling', 'name': 'b'}"),
                    "is outside");
    assert_contains(refusal_of("name", "'job': 'dump', 'parameters': {'dir': 'x', 'name': '../b'}"),
                    "leads out of the folder \"out/\"");

    assert_exit(0, tranche("submit", "load", "file=fine.txt", "--wait"));
    assert_exit(0, tranche("submit", "dump", "dir=x", "name=b", "--wait"));
    cr_assert_str_eq(file_text("data/x/a.csv"), file_text("jobs/out/b.csv"));
}

Test(main_job, worker_without_a_data_folder_takes_no_path)
{
    await_log(start_tranche("worker"), "ready for requests");

    assert_contains(
        assert_exit(2, tranche("submit", "load", text_of("file=%s", given_rows(1)), "--wait"))->err,
        "start the worker with --data");
}

Test(main_job, stop_reaches_every_worker)
{
    given_barrier("gate", "BEFORE INSERT ON rows FOR EACH ROW");
    barrier_close("gate");
    given_worker("--slots", "1");
    given_worker("--slots", "1");
    int64_t id = submit("load", text_of("file=%s", given_rows(600)));

    await_query("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = "
                "'advisory'",
                "2");
    assert_exit(4, tranche("recover", "1"));
    assert_exit(0, tranche("stop", "1"));
    assert_ends(id, "STOPPED read=0 written=0 filtered=0 skipped=0");
    gate_open();
    assert_exit(0, tranche("submit", "load", "file=rows.csv", "--wait"));
    assert_all_rows(600);
}

Test(main_job, job_files_reload_and_a_broken_one_keeps_its_last_good_version)
{
    Program *worker = given_worker();
    const char *job = given_job("{'name': 'new', 'steps': [{'name': 'a', 'task': {'type': 'sql', 'sql': "
                                "'INSERT INTO rows VALUES (1)'}}]}");

    assert_exit(0, tranche("submit", "new", "--next", "--wait"));
    edit_file(job, "(1)", "(2)");
    assert_exit(0, tranche("submit", "new", "--next", "--wait"));
    sql("DELETE FROM rows WHERE id = 2");
    edit_file(job, "steps", "stpes");
    assert_exit(0, tranche("submit", "new", "--next", "--wait"));

    assert_all_rows(2);
    assert_contains(program_log(worker),
                    "stpes: unknown key; did you mean \"steps\"? (its last good version stays in use)");
}

Test(main_job, a_backlog_of_requests_runs_each_once_and_tells_of_each_end)
{
    g_autoptr(GString) requests = g_string_new(NULL);

    given_job("{'name': 'two', 'parameters': {'n': {'type': 'long'}}, 'steps': ["
              "{'name': 'add', 'task': {'type': 'sql', 'sql': 'INSERT INTO rows VALUES (:n, ``)'}},"
              "{'name': 'mark', 'task': {'type': 'sql', 'sql': 'UPDATE rows SET name = name || `x` WHERE id "
              "= :n'}}]}");
    given_worker();
    given_worker();
    for (int n = 1; n <= 300; n++)
        g_string_append_printf(requests, "%d\t{\"job\": \"two\", \"parameters\": {\"n\": %d}}\n", n, n);
    publish_keyed("launch", requests->str);

    await(count_messages("events", "\"status\":\"COMPLETED\"") >= 300);
    assert_all_rows(300);
    assert_query("SELECT DISTINCT name FROM rows", "x");
}
