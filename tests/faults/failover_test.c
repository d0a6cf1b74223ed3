/* Servers that turn read-only or go silent. scripts/failover does the same with a real standby. */
#include "tests/support/http.h"
#include "tests/support/proxy.h"
#include "tests/support/trial.h"

#define END_OTHER_SESSIONS                                                                                   \
    "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> "  \
    "pg_backend_pid()"

TestSuite(failover, .init = broker_up, .fini = broker_down);

/* New sessions keep this for as long as they last, like those on a server that has been demoted. */
static void set_read_only(const char *state)
{
    sql(text_of("ALTER DATABASE %s SET default_transaction_read_only = %s", PQdb(db_conn(test_db())), state));
}

Test(failover, connections_to_a_read_only_repository_are_not_kept)
{
    given_trial(.partitions = 2);
    given_midway_barrier();
    Program *worker = given_http_worker();
    int64_t id = submit("trial", "batch=1");

    await_barrier("midway");
    set_read_only("on");
    sql(END_OTHER_SESSIONS);
    await(strstr(http_get("/healthz").body, "waiting for PostgreSQL") &&
          strstr(program_log(worker), "a slot is waiting"));
    await_query("SELECT bool_and(heartbeat_at < now() - '2 s'::interval) FROM tranche.tranche_worker", "t");
    set_read_only("off");
    barrier_open("midway");
    assert_undisturbed(id);
    await_readiness(worker);
}

Test(failover, a_read_only_target_is_waited_for)
{
    const char *repository = given_database("_repository");

    given_trial(.repository = repository);
    set_read_only("on");
    Program *run = start_tranche("run", "trial", "batch=1", "--json", "--db", repository);

    assert_contains(program_log(await_log(run, "waiting: ")), "is read-only");
    set_read_only("off");
    assert_ran_undisturbed(run);
}

Test(failover, a_host_whose_packets_are_dropped_is_left_for_the_next)
{
    const PGconn *direct = db_conn(test_db());
    const char *both = text_of("host=127.0.0.1,%s port=%d,%s user=%s dbname=%s connect_timeout=2",
                               PQhost(direct), proxy_start_for(PQhost(direct), PQport(direct)),
                               PQport(direct), PQuser(direct), PQdb(direct));

    given_trial(.partitions = 2);
    given_midway_barrier();
    Program *worker = start_worker("--db", both);
    int64_t id = submit("trial", "batch=1");

    await_barrier("midway");
    proxy_drop_packets(true);
    barrier_open("midway");
    /* A server that had gone would have taken its sessions along. */
    sql(END_OTHER_SESSIONS);
    assert_undisturbed(id);
    await_log(worker, "has been silent for 10 s");
}

Test(failover, a_server_that_answers_but_does_not_read_is_not_taken_for_silent)
{
    given_trial(.chunk = 1000, .name_bytes = 30000);
    given_barrier("first", "BEFORE INSERT ON trees FOR EACH STATEMENT");
    barrier_close("first");
    Program *run = start_tranche("run", "trial", "batch=1", "--json");

    await_query(text_of("SELECT now() > query_start + '13 s' FROM pg_stat_activity WHERE pid = %s",
                        await_barrier("first")),
                "t");
    barrier_open("first");
    assert_ran_undisturbed(run);
    cr_assert(!strstr(run->err, "again"), "%s", run->err);
}

Test(failover, a_heartbeat_that_hangs_fails_the_liveness_probe)
{
    given_http_worker("--jobs", ".", "--db", proxy_start(), "--lease", "1s");
    proxy_freeze_before("tranche_heartbeat(", 1);
    await(http_get("/healthz").status == 503);
    proxy_thaw();
    await(http_get("/healthz").status == 200);
}
