#include "tests/support/http.h"
#include "tests/support/rows.h"
#include "worker/http/routes.h"

#define LAUNCH "/api/jobs/load/executions"
#define ROWS "{'parameters': {'file': 'rows.csv'}}"

static void given_load_job(void)
{
    broker_up();
    sql(ROWS_TABLE);
    given_job(
        "{'name': 'load', 'parameters': {'file': {'type': 'file'}}, 'steps': [{'name': 'load', 'chunk': 10,"
        " 'read': {'type': 'csv', 'path': '${file}'}, 'write': {'type': 'table', 'table': 'rows'}}]}");
    given_rows(100);
}

TestSuite(http_api, .init = given_load_job, .fini = broker_down);

static const char *listed(const char *query)
{
    json_t *page = assert_reply(http_get(text_of("/api/executions?%s", query)), 200, "");
    const char *ids = "";
    size_t index;
    json_t *execution;

    json_array_foreach (json_object_get(page, "executions"), index, execution)
        ids = text_of("%s%d ", ids, (int)context_long(execution, "execution_id", 0));
    return text_of("%sbefore=%d", ids, (int)context_long(page, "before", 0));
}

Test(http_api, a_launch_is_accepted_at_once_and_polled_to_its_end)
{
    given_http_worker();
    gate_close_at(55);
    Reply accepted = http_post(LAUNCH, ROWS);

    assert_reply(accepted, 202, "\"execution_id\":1,");
    assert_contains(accepted.headers, "Location: /api/executions/1");
    gate_await_arrival();
    assert_reply(http_post(LAUNCH, ROWS), 409, "\"code\":\"running\"");
    assert_reply(http_get("/api/workers"), 200, "\"step\":\"load\"");
    assert_reply(http_get("/api/jobs"), 200, "\"running\":1");
    cr_assert_str_eq(listed("status=RUNNING"), "1 before=0");
    gate_open();

    cr_assert_str_eq(outcome_of(poll_to_end(1)), "COMPLETED read=100 written=100 filtered=0 skipped=0");
    assert_all_rows(100);
    assert_reply(http_get("/api/jobs"), 200, "\"status\":\"COMPLETED\"");
    cr_assert_eq(
        context_long(assert_reply(http_post(LAUNCH, ROWS), 409, "is already complete"), "execution_id", 0),
        1);
    await_message("events", "finished");
}

Test(http_api, wrong_requests_get_a_reason)
{
    given_http_worker();

    assert_reply(http_post(LAUNCH, NULL), 400, "file");
    assert_reply(http_post(LAUNCH, "{'parameters': {'file': 'nowhere.csv'}}"), 400, "nowhere.csv");
    assert_reply(http_post(LAUNCH, "{'parameters': {'file': '../rows.csv'}}"), 400, "../rows.csv");
    assert_reply(http_post(LAUNCH, "{'paramters': {}}"), 400, "parameters");
    assert_reply(http_post(LAUNCH, "{'job': 'other'}"), 400, "another job");
    assert_reply(http_post(LAUNCH, "[]"), 400, "must be a JSON object");
    assert_reply(http_post(LAUNCH, NULL, "-d", "file=rows.csv"), 400, "the body is not JSON");
    assert_reply(http_post("/api/jobs/laod/executions", ROWS), 404, "laod");
    assert_reply(http_post("/api/jobs/%FF/executions", ROWS), 404, "not_found");
    assert_reply(http_get("/api/executions/7"), 404, "there is no execution 7");
    assert_reply(http_get("/api/executions/7/rejects.csv"), 404, "there is no execution 7");
    assert_reply(http_get("/api/executions/seven"), 400, "not an execution's id");
    assert_reply(http_get("/api/executions?status=failed"), 400, "FAILED");
    assert_reply(http_get("/api/executions?limit=-1"), 400, "limit");
    assert_reply(http_get("/api/executions?job=%FF"), 400, "UTF-8");
    assert_reply(http_get("/api/nothing"), 404, "there is nothing at /api/nothing");
    assert_reply(http_get(LAUNCH), 405, "takes POST");
    cr_assert_str_eq(listed(""), "before=0");
}

Test(http_api, an_idempotency_key_gets_its_first_answer_and_no_other_request)
{
    given_file("jobs/slash.json", "{\"name\": \"a/b é\", \"steps\": [{\"name\": \"one\","
                                  " \"task\": {\"type\": \"sql\", \"sql\": \"SELECT\"}}]}");
    given_http_worker();
    const char *path = "/api/jobs/a%2Fb%20%C3%A9/executions";

    assert_reply(http_post(path, "{'next': true, 'parameters': {}}", "-H", "Idempotency-Key: k1"), 202,
                 "\"execution_id\":1,");
    poll_to_end(1);
    assert_reply(http_post(path, "{'parameters': {}, 'next': true}", "-H", "Idempotency-Key: k1"), 202,
                 "\"execution_id\":1,");
    assert_reply(http_post(path, "{'parameters': {'x': 1}}", "-H", "Idempotency-Key: k1"), 422, "key_reused");
    assert_reply(http_post(LAUNCH, ROWS, "-H", "Idempotency-Key: k1"), 422, "key_reused");
    assert_reply(http_post(path, "{'next': true}", "-H", "Idempotency-Key: k2"), 202, "\"execution_id\":2,");
    cr_assert_str_eq(listed("job=a%2Fb+%C3%A9"), "2 1 before=0");
    await_message("events", "\"request_id\":\"k1\"");
}

Test(http_api, stop_restart_and_abandon)
{
    given_http_worker();
    gate_close_at(55);
    assert_reply(http_post(LAUNCH, ROWS), 202, "");
    gate_await_arrival();
    assert_reply(http_post("/api/executions/1/abandon", NULL), 409, "still running");
    assert_reply(http_post("/api/executions/1/restart", NULL), 409, "already running");
    assert_reply(http_post("/api/executions/1/stop", NULL), 202, "STOPP");
    cr_assert_str_eq(outcome_of(poll_to_end(1)), "STOPPED read=50 written=50 filtered=0 skipped=0");
    assert_reply(http_post("/api/executions/1/stop", NULL), 409, "is not running");

    assert_reply(http_post("/api/executions/1/restart", NULL), 202, "\"execution_id\":2,");
    assert_reply(http_get("/api/executions/1"), 200, "\"latest_execution_id\":2");
    assert_reply(http_post("/api/executions/2/stop", NULL), 202, "");
    poll_to_end(2);
    assert_reply(http_post("/api/executions/2/abandon", NULL), 200, "\"rows_left\":50");
    assert_reply(http_post("/api/executions/2/restart", NULL), 409, "was abandoned");
}

Test(http_api, a_refusal_is_answered_over_http_or_kafka)
{
    given_rows(100);
    sql("ALTER TABLE rows ADD CONSTRAINT picky CHECK (id <> 55)");
    given_http_worker();
    assert_reply(http_post(LAUNCH, ROWS), 202, "");
    poll_to_end(1);
    sql("TRUNCATE rows");

    assert_exit(2, tranche("submit", "load", "file=rows.csv", "--wait"));
    assert_reply(http_post("/api/executions/2/restart", "{'from_start': true, 'resume': true}"), 400,
                 "either");
    assert_reply(http_post("/api/executions/2/restart", "{'from_start': true}"), 202, "");
    cr_assert_str_eq(outcome_of(poll_to_end(3)), "FAILED read=50 written=50 filtered=0 skipped=0");
    sql("TRUNCATE rows; ALTER TABLE rows DROP CONSTRAINT picky");
    assert_reply(http_post(LAUNCH, ROWS), 202, "");
    cr_assert_str_eq(context_string(poll_to_end(4), "exit_code"), "REFUSED");

    assert_exit(0, tranche("submit", "load", "file=rows.csv", "--wait", "--resume"));
    assert_query("SELECT min(id), count(*) FROM rows", "51|50");
}

Test(http_api, rejects_are_paged_and_safe_in_a_spreadsheet)
{
    given_file("rows.csv", "id,name\n1,ash\n=1+1,birch\nx,cedar\ny,élm\n");
    given_http_worker();
    assert_reply(http_post(LAUNCH, ROWS), 202, "");
    cr_assert_str_eq(context_string(poll_to_end(1), "status"), "FAILED");
    assert_reply(http_post("/api/executions/1/restart", "{'skip_limit': 3}"), 202, "");
    cr_assert_str_eq(outcome_of(poll_to_end(2)),
                     "COMPLETED WITH SKIPS read=4 written=1 filtered=0 skipped=3");

    json_t *page = assert_reply(http_get("/api/executions/2/rejects?offset=1&limit=1"), 200, "x,cedar");

    cr_assert(json_array_size(json_object_get(page, "rejects")) == 1 && context_bool(page, "more"));
    cr_assert_not(
        context_bool(assert_reply(http_get("/api/executions/2/rejects?offset=2"), 200, "y,élm"), "more"));
    Reply sheet = http_get("/api/executions/2/rejects.csv");

    assert_reply(sheet, 200, "\xEF\xBB\xBFstep,source,line,column,kind,sqlstate,reason,raw\r\n");
    assert_contains(sheet.body, ",\"'=1+1,birch\"\r\n");
    assert_contains(sheet.body, ",\"y,élm\"\r\n");
}

Test(http_api, a_jobs_pages_miss_no_restart_of_an_old_instance)
{
    const char *job = given_job("{'name': 'divide', 'steps': [{'name': 'one', 'task': {'type': 'sql', 'sql': "
                                "'SELECT 1 / :n::int'}}]}");

    assert_exit(1, tranche("run", job, "n=0"));
    for (int n = 1; n <= 3; n++)
        assert_exit(0, tranche("run", job, text_of("n=%d", n)));
    assert_exit(1, tranche("restart", "1"));
    given_http_worker();

    cr_assert_str_eq(listed("job=divide&limit=2"), "5 4 before=4");
    cr_assert_str_eq(listed("job=divide&limit=3&before=4"), "3 2 1 before=0");
    cr_assert_str_eq(listed("job=divide&status=FAILED"), "5 1 before=0");
    cr_assert_str_eq(listed("status=COMPLETED&limit=2&job="), "4 3 before=3");
    cr_assert_str_eq(listed("job=load"), "before=0");
}

Test(http_api, the_openapi_file_lists_just_the_routes_there_are)
{
    size_t count = 0;

    for (const Route *route = ROUTES; route->path; route++) {
        g_autofree char *method = g_ascii_strdown(route->method, -1);
        const json_t *operation = json_object_get(json_object_get(openapi_paths(), route->path), method);

        if (route->handle == console_serve)
            continue;
        cr_assert(operation, "docs/openapi.json lacks %s %s", route->method, route->path);
        cr_assert_eq(json_object_get(operation, "security") != NULL, route->access == ACCESS_OPEN);
        count++;
    }
    cr_assert_eq(json_object_size(openapi_paths()), count);
}
