#include "tests/support/http.h"

#include <signal.h>

#define LAUNCH "/api/jobs/idle/executions"
#define TOKEN "c0rrect-h0rse"

static void given_idle_job(void)
{
    broker_up();
    given_job("{'name': 'idle', 'steps': [{'name': 'one', 'task': {'type': 'sql', 'sql': 'SELECT'}}]}");
}

TestSuite(http_guard, .init = given_idle_job, .fini = broker_down);

Test(http_guard, an_address_beyond_loopback_needs_a_token)
{
    assert_contains(assert_exit(2, tranche("worker", "--http", "0.0.0.0:0"))->err, "set TRANCHE_HTTP_TOKEN");
    assert_contains(assert_exit(2, tranche("worker", "--http", "[::]:0"))->err, "set TRANCHE_HTTP_TOKEN");
    assert_contains(assert_exit(2, tranche("worker", "--http", "0", "--http-token", ""))->err,
                    "printable ASCII");
    assert_contains(assert_exit(2, tranche("worker", "--http", "localhost"))->err, "not a port or HOST:PORT");
    assert_contains(assert_exit(2, tranche("worker", "--http", "70000"))->err, "not a port or HOST:PORT");

    const char *address = use_http_of(start_worker("--http", ":0"));

    assert_contains(address, "http://127.0.0.1:");
    assert_contains(assert_exit(1, tranche("worker", "--http", address + strlen("http://")))->err,
                    "cannot listen");
}

Test(http_guard, the_token_guards_all_but_the_probes_and_the_consoles_files)
{
    const char *right = "Authorization: Bearer " TOKEN;
    const char *longer = "Authorization: Bearer " TOKEN "x";

    g_setenv("TRANCHE_HTTP_TOKEN", TOKEN, TRUE);
    Program *worker = given_http_worker();

    assert_reply(http_post(LAUNCH, NULL), 401, "needs its token");
    assert_reply(http_post(LAUNCH, NULL, "-H", longer), 401, "not this worker's token");
    assert_reply(http_post(LAUNCH, NULL, "-H", "Authorization: Bearer c0rrect"), 401,
                 "not this worker's token");
    assert_reply(http_get("/api/executions"), 401, "unauthorized");
    assert_contains(http_get("/metrics").headers, "WWW-Authenticate: Bearer");
    assert_reply(http_get("/healthz"), 200, "alive");
    assert_contains(http_get("/").headers, "Content-Security-Policy: default-src 'none'");
    assert_reply(http_post(LAUNCH, NULL, "-H", right), 202, "\"execution_id\":1,");

    assert_exit(0, program_wait(program_signal(worker, SIGTERM)));
    cr_assert_null(strstr(worker->err, TOKEN));
}

Test(http_guard, other_sites_and_foreign_hosts_are_refused)
{
    const char *origin =
        text_of("Origin: %s", use_http_of(given_http_worker("--http-hosts", "batch, *.svc")));

    assert_reply(http_post(LAUNCH, NULL, "-H", "Origin: http://elsewhere.example"), 403, "another site");
    assert_reply(http_post(LAUNCH, NULL, "-H", "Origin: http://127.0.0.1:1"), 403, "another site");
    assert_reply(http_post(LAUNCH, NULL, "-H", "Origin: null"), 403, "another site");
    assert_reply(http_post(LAUNCH, NULL, "-H", "Sec-Fetch-Site: same-site"), 403, "another site");
    assert_reply(
        http_post(LAUNCH, NULL, "-H", "Sec-Fetch-Site: cross-site", "-H", "Sec-Fetch-Dest: document"), 403,
        "another site");
    assert_reply(http_get("/api/jobs", "-H", "Sec-Fetch-Site: cross-site"), 403, "another site");
    assert_reply(http_get("/api/jobs", "-H", "Host: elsewhere.example"), 403, "--http-hosts");
    assert_reply(http_get("/api/jobs", "-H", "Host: localhost.elsewhere.example"), 403, "--http-hosts");

    assert_reply(http_get("/", "-H", "Sec-Fetch-Site: cross-site", "-H", "Sec-Fetch-Dest: document"), 200,
                 "<title>");
    assert_reply(http_get("/api/jobs", "-H", "Host: localhost:8080"), 200, "idle");
    assert_reply(http_get("/api/jobs", "-H", "Host: batch"), 200, "idle");
    assert_reply(http_get("/api/jobs", "-H", "Host: tranche.jobs.svc:80"), 200, "idle");
    assert_reply(http_post(LAUNCH, NULL, "-H", origin), 202, "\"execution_id\":1,");
}

Test(http_guard, bodies_and_database_connections_are_limited)
{
    const char *address = use_http_of(given_http_worker());
    const char *connections = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND "
                              "query LIKE '%tranche_job_figures%' AND pid <> pg_backend_pid()";

    given_file("large.json", text_of("{%300000s}", ""));
    assert_reply(http_post(LAUNCH, NULL, "-d", "@large.json"), 413, "at most 256 KB");
    cr_assert_eq(http_post(LAUNCH, NULL, "-d", "@large.json", "-H", "Transfer-Encoding: chunked").status, 0);

    assert_exit(0, program_wait(start("curl", "--noproxy", "*", "-sf", "--parallel", "--parallel-immediate",
                                      "--parallel-max", "20", text_of("%s/api/jobs?[1-40]", address))));
    cr_assert_leq(g_ascii_strtoll(sql(connections), NULL, 10), 4);
    assert_reply(http_get("/api/executions"), 200, "\"executions\":[]");
}
