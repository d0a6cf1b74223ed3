/* Work that waits for a lock, or for a slot behind work that does. */
#include "tests/support/http.h"

TestSuite(blocked, .init = broker_up, .fini = broker_down);

static Db *given_locked_trees(const char *conninfo)
{
    Db *db = db_open(conninfo, NULL);

    cr_assert(db_exec(db, "CREATE TABLE trees (id int); INSERT INTO trees VALUES (1)", NULL));
    cr_assert(db_exec(db, "BEGIN; LOCK trees", NULL));
    return db;
}

static const char *blocked_by(Db *holder)
{
    return text_of("blocked by PostgreSQL process %d (postgres, tranche), for a lock on trees",
                   PQbackendPID(db_conn(holder)));
}

Test(blocked, a_step_names_the_holder_of_its_lock_and_the_next_is_queued)
{
    g_autoptr(Db) holder = given_locked_trees(g_getenv("TRANCHE_DB"));

    given_file("jobs/trees.csv", "id\n2\n3\n");
    given_job("{'name': 'load', 'steps': [{'name': 'load', 'read': {'type': 'csv', 'path': 'trees.csv'},"
              " 'write': {'type': 'table', 'table': 'trees'}}]}");
    given_job("{'name': 'tick', 'steps': [{'name': 'tick', 'task': {'type': 'sql', 'sql': 'SELECT 1'}}]}");
    Program *worker = given_http_worker("--slots", "1");
    int64_t load = submit("load");

    await_log(worker, text_of("waiting: %s", blocked_by(holder)));
    int64_t tick = submit("tick");

    await(strstr(http_get("/api/executions/2").body, "queued until a worker has a free slot"));
    assert_reply(http_get("/api/executions/1"), 200, blocked_by(holder));
    assert_contains(tranche("status")->out, blocked_by(holder));
    cr_assert(db_commit(holder, NULL));
    assert_ends(load, "COMPLETED read=2 written=2 filtered=0 skipped=0");
    cr_assert_str_eq(context_string(await_execution(tick), "status"), "COMPLETED");
}

Test(blocked, a_run_names_a_lock_in_the_database_that_it_reads)
{
    g_setenv("TRANCHE_DB_FAR", given_database("far"), TRUE);
    g_autoptr(Db) holder = given_locked_trees(g_getenv("TRANCHE_DB_FAR"));

    given_job("{'name': 'dump', 'steps': [{'name': 'dump', 'write': {'type': 'csv', 'path': 'trees.csv'},"
              " 'read': {'type': 'query', 'connection': 'far', 'sql': 'SELECT id FROM trees'}}]}");
    Program *run = await_log(start_tranche("run", "dump", "--patience", "1s"), blocked_by(holder));

    await(strstr(tranche("status", "1")->out, blocked_by(holder)));
    cr_assert(db_commit(holder, NULL));
    assert_exit(0, program_wait(run));
    cr_assert_str_eq(file_text("jobs/trees.csv"), "id\n1\n");
}
