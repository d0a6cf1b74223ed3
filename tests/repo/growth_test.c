/* What the routines read must not grow with the history, even in a session that planned them while the
 * repository was empty. Rows read are counted; nothing is timed. */
#include "tests/support/program.h"

#define SWEEP "SELECT tranche.tranche_sweep('{\"overdue_ms\": 60000, \"most\": 2}') -> 'overdue'"

static void repository_up(void)
{
    database_up();
    assert_exit(0, tranche("migrate"));
    sql("ALTER TABLE tranche.batch_job_instance SET (autovacuum_enabled = false);"
        "ALTER TABLE tranche.tranche_execution SET (autovacuum_enabled = false)");
}

TestSuite(growth, .init = repository_up, .fini = database_down);

/* The rows and index entries of the repository that a statement reads. */
static int64_t rows_read_by(const char *statement)
{
    const char *count = "SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class "
                        "WHERE relnamespace = 'tranche'::regnamespace";

    sql("BEGIN");
    int64_t before = g_ascii_strtoll(sql(count), NULL, 10);

    sql(statement);
    int64_t after = g_ascii_strtoll(sql(count), NULL, 10);

    sql("COMMIT");
    return after - before;
}

/* Each has had news for an hour. */
static void given_running_executions(int count)
{
    sql(text_of(
        "INSERT INTO tranche.tranche_execution (job_execution_id, job_instance_id, job_name, definition, "
        "runner, stage, news_at) SELECT n, n, 'job', '', 0, 'running', now() - interval '1 hour' + n * "
        "interval '1 ms' "
        "FROM generate_series(1, %d) AS n",
        count));
}

Test(growth, a_launch_does_not_read_the_other_instances_of_its_job)
{
    const char *look_up = "SELECT tranche.tranche_state(jsonb_build_object('job', 'job', 'keys', "
                          "ARRAY[md5('new'), md5('7')])) ->> 'job_instance_id'";

    assert_query(look_up, "NULL");
    sql("INSERT INTO tranche.batch_job_instance SELECT n, 0, 'job', md5(n::text) FROM generate_series(1, "
        "2000) AS n");

    assert_query(look_up, "7");
    cr_assert_lt(rows_read_by(look_up), 20);
}

Test(growth, sweeps_stop_reading_the_executions_that_have_ended)
{
    sql(SWEEP);
    given_running_executions(2000);
    sql("UPDATE tranche.tranche_execution SET stage = 'ended'");

    await(rows_read_by(SWEEP) < 20);
}

Test(growth, sweepers_share_a_backlog_of_decisions)
{
    given_running_executions(3);

    assert_query(SWEEP, "[1, 2]");
    assert_query(SWEEP, "[3]");
    assert_query(SWEEP, "null");
}
