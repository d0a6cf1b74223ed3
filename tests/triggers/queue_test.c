/* In which order work gets its turn. */
#include "tests/support/arrivals.h"

TestSuite(queue, .init = broker_up, .fini = broker_down);

Test(queue, a_concurrency_limit_holds_across_workers_and_launches_start_in_order)
{
    sql("CREATE TABLE trees (id int)");
    given_gate(0);
    given_job("{'name': 'pair', 'concurrency': 2, 'steps': [{'name': 'wait',"
              " 'task': {'type': 'sql', 'sql': 'INSERT INTO trees VALUES (0)'}}]}");
    start_worker("--slots", "3");
    given_worker("--slots", "3");
    for (int i = 0; i < 8; i++)
        publish_json("launch", text_of("{'job': 'pair', 'parameters': {'n': %d}}", i));
    await_query("SELECT status, count(*) FROM tranche.batch_job_execution GROUP BY 1 ORDER BY 1",
                "STARTED|2\nSTARTING|6");
    assert_exit(0, tranche("stop", "4"));

    barrier_open("gate");
    await_query("SELECT count(*) FROM tranche.batch_job_execution WHERE status = 'COMPLETED'", "7");
    assert_query(
        "WITH ran AS (SELECT * FROM tranche.batch_job_execution WHERE status = 'COMPLETED')"
        "SELECT max((SELECT count(*) FROM ran WHERE start_time <= e.start_time AND end_time > e.start_time))"
        " FROM ran AS e",
        "2");
    assert_query(
        "SELECT string_agg(job_execution_id::text, '' ORDER BY start_time) FROM tranche.batch_job_execution"
        " WHERE status = 'COMPLETED' AND job_execution_id > 2",
        "35678");
}

Test(queue, arrivals_that_overwrite_run_one_at_a_time_oldest_first)
{
    sql("CREATE TABLE trees (id int PRIMARY KEY, name text)");
    given_inbox_job("", ", 'write': {'type': 'table', 'table': 'trees', 'mode': 'upsert'}");
    given_gate(0);
    start_worker("--slots", "2");
    given_worker("--slots", "2");

    drop("z.csv", "id,name\n0,gate\n1,first\n");
    await_barrier("gate");
    const char *const names[] = {"y.csv", "z.csv", "x.csv", "w.csv"};

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        drop(names[i], text_of("id,name\n1,%s\n", names[i]));
        await_query("SELECT count(*) FROM tranche.tranche_arrival", text_of("%zu", i + 2));
    }
    barrier_open("gate");
    await_put_away(5);
    assert_query("SELECT name FROM trees WHERE id = 1", "w.csv");
    assert_query(
        "SELECT bool_and(start_time >= coalesce(before, start_time)) FROM ("
        "  SELECT start_time, lag(end_time) OVER (ORDER BY arrival_id) AS before"
        "  FROM tranche.tranche_arrival JOIN tranche.batch_job_execution USING (job_execution_id)) AS t",
        "t");
}

Test(queue, a_small_job_gets_the_slot_between_the_partitions_of_a_huge_one)
{
    g_autoptr(GString) rows = g_string_new("id,name\n");

    for (int i = 1; i <= 800; i++)
        g_string_append_printf(rows, "%d,ash\n", i);
    given_inbox_job("", ", 'partitions': 8");
    given_gate(1);
    given_job("{'name': 'small', 'steps': [{'name': 'quick', 'task': {'type': 'sql', 'sql': 'SELECT'}}]}");
    given_worker("--slots", "1");

    drop("huge.csv", rows->str);
    await_barrier("gate");
    int64_t small = submit("small");

    await_query("SELECT count(*) FROM tranche.tranche_work WHERE job_name = 'small'", "1");
    barrier_open("gate");
    await_execution(small);
    await_put_away(1);
    assert_query("SELECT count(*), count(*) FILTER (WHERE start_time < ("
                 "  SELECT start_time FROM tranche.batch_step_execution WHERE step_name = 'quick'))"
                 " FROM tranche.batch_step_execution WHERE step_name LIKE 'load:%'",
                 "8|1");
}
