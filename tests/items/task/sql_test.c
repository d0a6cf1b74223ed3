#include "tests/support/task.h"

static void set_up(void)
{
    database_up();
    sql("CREATE TABLE t (v text)");
}

TestSuite(sql_task, .init = set_up, .fini = database_down);

Test(sql_task, a_file_of_statements_runs_with_bound_parameters)
{
    given_file("jobs/script.sql",
               "\xEF\xBB\xBF-- a; comment\r\nINSERT INTO t VALUES (:nasty);\r\n"
               "SAVEPOINT s; DELETE FROM t WHERE false; ROLLBACK TO s;\r\nINSERT INTO t VALUES (';:x')");
    assert_exit(0, start_task("sql", "'file': 'script.sql'"));
    assert_query("SELECT v FROM t ORDER BY length(v)", ";:x\n" NASTY);
    assert_query("SELECT write_count FROM tranche.batch_step_execution", "2");
}

Test(sql_task, a_failure_undoes_the_whole_script)
{
    assert_contains(assert_exit(1, start_task("sql", "'sql': 'INSERT INTO t VALUES (1); SELECT 1 / 0'"))->err,
                    "statement 2 (SELECT 1 / 0): division by zero");
    assert_query("SELECT count(*) FROM t", "0");
}

Test(sql_task, a_script_cannot_end_the_transaction)
{
    static const char *const refused[] = {"/* c */ commit", "END", "COMMIT AND CHAIN", "ROLLBACK",
                                          "PREPARE /**/ TRANSACTION `x`"};

    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
        assert_contains(
            assert_exit(2, start_task("sql", text_of("'sql': 'INSERT INTO t VALUES (1); %s'", refused[i])))
                ->err,
            "already run in a transaction");
    assert_exit(1, start_task("sql", "'sql': 'INSERT INTO t VALUES (1); DO $$ BEGIN COMMIT; END $$'"));
    assert_contains(
        program_wait(start_task("sql", "'sql': 'INSERT INTO t VALUES (1); COPY t FROM STDIN'"))->err,
        "no STDIN");
    assert_query("SELECT count(*) FROM t", "0");
}

Test(sql_task, without_a_transaction_it_can_vacuum_but_not_leave_one_open)
{
    assert_exit(
        0, start_task("sql",
                      "'transaction': false, 'sql': 'VACUUM t; BEGIN; INSERT INTO t VALUES (1); COMMIT'"));
    assert_contains(
        assert_exit(1, start_task("sql", "'transaction': false, 'sql': 'BEGIN; DELETE FROM t'"))->err,
        "leaves a transaction open");
    assert_query("SELECT v FROM t", "1");
}

Test(sql_task, its_session_does_not_reach_later_steps)
{
    const char *script =
        "{'type': 'sql', 'sql': 'INSERT INTO t VALUES (current_setting(`DateStyle`) || current_user);"
        " CREATE TEMP TABLE scratch (); PREPARE p AS SELECT 1; SET DateStyle = German;"
        " SET search_path = nowhere; SET ROLE pg_monitor'}";

    assert_exit(
        0,
        tranche("run", given_job(text_of(
                           "{'name': 'job', 'steps': [{'name': 'a', 'task': %s}, {'name': 'b', 'task': %s}]}",
                           script, script))));
    assert_query("SELECT count(*), count(DISTINCT v) FROM t", "2|1");
}

Test(sql_task, it_exports_values_and_decides)
{
    const char *job = given_job(
        "{'name': 'job', 'steps': ["
        "{'name': 'look', 'task': {'type': 'sql', 'export': true, 'sql': 'SELECT 41 + 1 AS answer, max(v) AS "
        "top FROM t'}},"
        "{'name': 'ask', 'task': {'type': 'sql', 'decide': true, 'sql': 'SELECT :answer > 40'}, 'on': "
        "{'true': 'note', '*': '$fail'}},"
        "{'name': 'note', 'task': {'type': 'sql', 'sql': 'INSERT INTO t VALUES (:answer), (:top)'}}]}");

    assert_exit(0, tranche("run", job));
    assert_query("SELECT v FROM t ORDER BY v", "42\nNULL");
    assert_contains(assert_exit(1, start_task("sql", "'decide': true, 'sql': 'TABLE t'"))->err,
                    "must give one row, but it gave 2");
}
