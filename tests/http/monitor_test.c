#include "tests/support/http.h"
#include "tests/support/proxy.h"
#include "tests/support/rows.h"

#include <signal.h>

#define LAUNCH "/api/jobs/say%20%22load%22/executions"
#define ROWS "{'parameters': {'file': 'rows.csv'}}"
#define LABEL "job_name=\"say \\\"load\\\"\""

static void given_load_job(void)
{
    broker_up();
    sql(ROWS_TABLE);
    given_job("{'name': 'say \\'load\\'', 'parameters': {'file': {'type': 'file'}}, 'steps': [{'name': "
              "'load', 'chunk': 10,"
              " 'partitions': 2, 'skip': {'limit': 1}, 'read': {'type': 'csv', 'path': '${file}'},"
              " 'write': {'type': 'table', 'table': 'rows'}}]}");
    given_rows(100);
}

TestSuite(http_monitor, .init = given_load_job, .fini = broker_down);

static bool exposes(const char *sample)
{
    return strstr(http_get("/metrics").body, text_of("\ntranche_%s\n", sample)) != NULL;
}

Test(http_monitor, metrics_follow_the_work)
{
    edit_file("rows.csv", "99,row", "x,row");
    given_http_worker("--slots", "1");
    cr_assert(exposes("rows_total{" LABEL ",outcome=\"written\"} 0"));
    gate_close_at(15);
    assert_reply(http_post(LAUNCH, ROWS), 202, "");
    gate_await_arrival();
    cr_assert(exposes("queue_depth 1") && exposes("slots_busy 1") &&
              exposes("executions_running{" LABEL "} 1"));
    cr_assert_not(exposes("queue_age_seconds 0"));
    gate_open();
    poll_to_end(1);
    assert_reply(http_post(LAUNCH, ROWS), 409, "");

    await(exposes("executions_ended_total{" LABEL ",status=\"COMPLETED\"} 1") && exposes("outbox_depth 0"));
    cr_assert(exposes("rows_total{" LABEL ",outcome=\"written\"} 99"));
    cr_assert(exposes("rows_total{" LABEL ",outcome=\"rejected\"} 1"));
    cr_assert(exposes("chunk_seconds_bucket{" LABEL ",le=\"+Inf\"} 11"));
    cr_assert(exposes("requests_refused_total 1") && exposes("job_failed{" LABEL "} 0"));

    const char *metrics = http_get("/metrics").body;
    g_auto(GStrv) words = g_strsplit_set(file_text(source_path("examples/alerts.yml")), " ([{)\n", -1);

    for (char **word = words; *word; word++) {
        if (g_str_has_prefix(*word, "tranche_"))
            assert_contains(metrics, text_of("\n%s", *word));
    }
}

Test(http_monitor, a_takeover_is_counted)
{
    Program *first = given_worker();

    gate_close_at(15);
    int64_t id = submit("say \"load\"", "file=rows.csv");

    gate_await_arrival();
    await_query("SELECT count(*) FROM tranche.tranche_work", "1");
    program_wait(program_signal(first, SIGKILL));
    use_http_of(start_worker("--http", "0"));
    await(exposes("takeovers_total 1"));
    gate_open();
    assert_ends(id, "COMPLETED read=100 written=100 filtered=0 skipped=0");
    assert_reply(http_get("/api/executions/1"), 200, "\"takeovers\":1");
}

Test(http_monitor, a_worker_that_waits_for_its_database_is_alive_but_not_ready)
{
    const char *through_proxy = proxy_start();

    proxy_freeze_before("SELECT", 1);
    Program *worker = start_worker("--http", "0", "--db", through_proxy);

    use_http_of(worker);
    await(proxy_struck());
    assert_reply(http_get("/healthz"), 200, "alive");
    assert_reply(http_get("/readyz"), 503, "waiting for PostgreSQL");
    assert_reply(http_post(LAUNCH, ROWS), 503, "unavailable");
    cr_assert(exposes("repository_up 0") && exposes("ready 0"));

    proxy_thaw();
    await_readiness(worker);
    cr_assert(exposes("repository_up 1"));
    sql("SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = current_database() "
        "AND pid <> pg_backend_pid()");
    assert_reply(http_post(LAUNCH, ROWS), 202, "");
}
