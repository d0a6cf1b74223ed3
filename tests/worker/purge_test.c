#include "tests/support/cluster.h"

TestSuite(purge, .init = broker_up, .fini = broker_down);

#define assert_purges(expected, ...)                                                                         \
    cr_assert_str_eq(assert_exit(0, tranche("purge", "--older-than", __VA_ARGS__))->out,                     \
                     "Removed " expected ".\n")

static void given_load(void)
{
    sql("CREATE TABLE trees (id int)");
    given_file("a.csv", "id\n1\n2\n");
    given_job("{'name': 'load', 'parameters': {'file': {'type': 'file'}}, 'steps': [{'name': 'load', "
              "'read': {'type': 'csv', 'path': '${file}'}, 'write': {'type': 'table', 'table': 'trees'}}]}");
}

Test(purge, removes_all_history_and_still_knows_what_was_loaded)
{
    given_load();
    assert_exit(0, tranche("run", "load", "file=a.csv"));
    assert_purges("instances: 0, executions: 0, rejects: 0", "1h");
    assert_purges("instances: 1, executions: 1, rejects: 0", "1ms");
    assert_query("SELECT count(*) FROM (SELECT FROM tranche.batch_job_instance UNION ALL SELECT FROM "
                 "tranche.tranche_step "
                 "UNION ALL SELECT FROM tranche.tranche_execution UNION ALL SELECT FROM "
                 "tranche.tranche_load) AS left_over",
                 "0");

    assert_exit(3, tranche("run", "load", "file=a.csv"));
    given_file("a.csv", "id\n3\n");
    assert_exit(0, tranche("run", "load", "file=a.csv"));
    assert_purges("instances: 2, executions: 2, rejects: 0", "1ms");
    given_file("a.csv", "id\n1\n2\n");
    assert_exit(3, tranche("run", "load", "file=a.csv"));
    assert_query("SELECT count(*) FROM trees", "3");
}

Test(purge, keeps_what_can_restart_and_what_an_open_arrival_names)
{
    given_load();
    assert_exit(0, tranche("run", "load", "file=a.csv"));
    sql("INSERT INTO tranche.tranche_arrival (request_id, job_name, inbox, path, location, job_execution_id) "
        "VALUES ('r', 'load', 'in', 'a.csv', 'a.csv', 1)");
    given_file("b.csv", "id\nash\n");
    assert_exit(1, tranche("run", "load", "file=b.csv"));
    assert_purges("instances: 0, executions: 0, rejects: 0", "1ms");

    assert_exit(0, tranche("restart", "2", "--skip-limit", "1"));
    sql("INSERT INTO tranche.tranche_reject SELECT r.* FROM tranche.tranche_reject AS r, generate_series(1, "
        "20000)");
    assert_purges("instances: 1, executions: 2, rejects: 20001", "1ms");
}

Test(purge, run_ids_go_on)
{
    given_job("{'name': 'tick', 'steps': [{'name': 'tick', 'task': {'type': 'sql', 'sql': 'SELECT 1'}}]}");
    assert_exit(0, tranche("run", "tick", "--next"));
    assert_purges("instances: 1, executions: 1, rejects: 0", "1ms");
    assert_exit(0, tranche("run", "tick", "--next"));
    assert_query("SELECT parameter_value FROM tranche.batch_job_execution_params", "2");
}

Test(purge, springs_rows_go_only_when_asked_and_stay_complete)
{
    given_load();
    assert_exit(0, tranche("run", "load", "file=a.csv"));
    sql("SET search_path = tranche; TRUNCATE tranche_instance, tranche_execution, tranche_step, "
        "tranche_load; "
        "INSERT INTO batch_job_instance SELECT n, 0, 'other', n FROM generate_series(2, 250) AS n; "
        "INSERT INTO batch_job_execution (job_execution_id, job_instance_id, create_time, end_time, status) "
        "SELECT n, n, '2020-01-01', '2020-01-01', CASE n WHEN 7 THEN 'FAILED' ELSE 'COMPLETED' END "
        "FROM generate_series(2, 250) AS n");
    assert_purges("instances: 0, executions: 0, rejects: 0", "1ms");
    assert_purges("instances: 249, executions: 249, rejects: 0", "1ms", "--spring");
    assert_exit(3, tranche("run", "load", "file=a.csv"));
}

Test(purge, a_worker_purges_and_an_old_request_starts_nothing)
{
    given_load();
    given_worker("--retention", "2s");
    assert_exit(0, tranche("submit", "load", "file=a.csv", "--again", "--request-id", "once", "--wait"));
    await_query("SELECT count(*) FROM tranche.batch_job_execution", "0");

    Program *again = tranche("submit", "load", "file=a.csv", "--again", "--request-id", "once", "--wait");

    assert_contains(assert_exit(3, again)->err, "purged");
    assert_query("SELECT count(*) FROM trees", "2");
}

Test(purge, needs_an_age)
{
    assert_contains(assert_exit(2, tranche("purge"))->err, "--older-than");
    assert_exit(2, tranche("purge", "--older-than", "30"));
}
