#include "tests/support/rows.h"

#include <unistd.h>

TestSuite(launch, .init = database_up, .fini = database_down);

static const char *given_marking_job(const char *keys)
{
    sql("CREATE TABLE marks (at serial)");
    return given_job(text_of("{'name': 'mark', %s 'steps': [{'name': 'mark', 'task': {'type': 'sql', "
                             "'sql': 'INSERT INTO marks DEFAULT VALUES'}}]}",
                             keys));
}

static const char *stored_parameters(void)
{
    return sql("SELECT parameter_name, parameter_type, parameter_value, identifying "
               "FROM tranche.batch_job_execution_params ORDER BY parameter_name COLLATE \"C\"");
}

Test(launch, completed_instance_is_refused_and_nothing_is_written)
{
    given_marking_job("");
    assert_exit(0, tranche("run", "mark", "day=1"));

    Program *second = assert_exit(3, tranche("run", "mark", "day=1", "--json"));

    cr_assert_str_eq(second->err,
                     "tranche: job \"mark\" is already complete for these parameters (instance 1); "
                     "pass --next or --again to run it anew\n");
    cr_assert_str_eq(context_string(program_json(second), "refused"), "complete");
    assert_query("SELECT (SELECT count(*) FROM marks), count(*) FROM tranche.batch_job_execution", "1|1");
    assert_exit(0, tranche("run", "mark", "day=2"));
}

Test(launch, twenty_at_once_on_an_empty_database_give_one_execution)
{
    Program *runs[20];
    int completed = 0;

    given_marking_job("");
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++)
        runs[i] = start_tranche("run", "mark");
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++) {
        int status = program_wait(runs[i])->status;

        cr_assert(status == 0 || status == 3 || status == 4, "%d: %s", status, runs[i]->err);
        completed += status == 0;
    }
    cr_assert_eq(completed, 1);
    assert_query("SELECT (SELECT count(*) FROM marks), count(*) FROM tranche.batch_job_execution", "1|1");
}

Test(launch, next_counts_run_ids_and_again_repeats)
{
    given_marking_job("");
    assert_exit(0, tranche("run", "mark", "--next"));
    assert_exit(0, tranche("run", "mark", "run.id=7"));
    assert_exit(0, tranche("run", "mark", "--next"));
    assert_exit(3, tranche("run", "mark", "run.id=8"));
    assert_exit(0, tranche("run", "mark", "run.id=8", "--again"));
    assert_contains(assert_exit(2, tranche("run", "mark", "run.id=9", "--next"))->err,
                    "either run.id or --next");

    assert_query("SELECT string_agg(parameter_value, ' ' ORDER BY job_execution_id) "
                 "FROM tranche.batch_job_execution_params WHERE parameter_name = 'run.id'",
                 "1 7 8 8");
    assert_query("SELECT job_key FROM tranche.batch_job_instance WHERE job_instance_id = 1",
                 "c10c24e08259063ee40f28b6aa617f12");
}

Test(launch, takes_springs_syntax_and_leaves_other_commas_in_the_value)
{
    given_marking_job("");
    assert_exit(0, tranche("run", "mark", "n=007,java.lang.Long", "list=a,b=c",
                           "note=x,y,java.lang.String,false", "rate=1e7,java.lang.Double"));

    cr_assert_str_eq(stored_parameters(), "list|java.lang.String|a,b=c|Y\n"
                                          "n|java.lang.Long|7|Y\n"
                                          "note|java.lang.String|x,y|N\n"
                                          "rate|java.lang.Double|1.0E7|Y");
    assert_exit(3,
                tranche("run", "mark", "n=7,java.lang.Long", "list=a,b=c", "rate=10000000,java.lang.Double"));
}

Test(launch, declared_parameters_are_typed_and_have_defaults)
{
    given_marking_job(
        "'parameters': {'day': {'type': 'date'}, 'at': {'type': 'time', 'default': '23:30'}, "
        "'dry': {'type': 'bool', 'default': false, 'identifying': false}, 'memo': {'required': false}},");

    assert_contains(assert_exit(2, tranche("run", "mark"))->err,
                    "job \"mark\" needs the parameter \"day\" (a date)");
    assert_contains(assert_exit(2, tranche("run", "mark", "day=2026-02-30"))->err,
                    "parameter \"day\": \"2026-02-30\" is not a date; write it like 2026-01-31");
    assert_contains(assert_exit(2, tranche("run", "mark", "dya=2026-02-03"))->err,
                    "job \"mark\" has no parameter \"dya\"; did you mean \"day\"?");
    assert_contains(assert_exit(2, tranche("run", "mark", "day=3,java.lang.Long"))->err,
                    "declares it as date, not long");
    assert_exit(0, tranche("run", "mark", "day=2026-02-03"));

    cr_assert_str_eq(stored_parameters(), "at|java.time.LocalTime|23:30:00|Y\n"
                                          "day|java.time.LocalDate|2026-02-03|Y\n"
                                          "dry|java.lang.Boolean|false|N");
}

Test(launch, missing_value_is_refused_before_any_step_runs)
{
    given_job("{'name': 'late', 'steps': [{'name': 'a', 'task': {'type': 'sql', 'sql': 'SELECT 1'}}, "
              "{'name': 'b', 'task': {'type': 'command', 'argv': ['echo', '${who}']}}]}");

    cr_assert_str_eq(
        assert_exit(2, tranche("run", "late"))->err,
        "tranche: steps[1].task.argv[1]: ${who} has no value; give it as a parameter: who=VALUE\n");
    assert_query("SELECT count(*) FROM tranche.batch_job_execution", "0");
}

Test(launch, unknown_job_file_and_table_are_named)
{
    given_marking_job("");
    sql(ROWS_TABLE);

    assert_contains(assert_exit(2, tranche("run", "marc"))->err,
                    "there is no job \"marc\"; did you mean \"mark\"?");
    assert_contains(assert_exit(2, tranche("import", "absent.csv", "rows"))->err, "absent.csv");
    assert_contains(assert_exit(2, tranche("import", given_rows(3), "absent"))->err, "absent");
}

Test(launch, another_spelling_of_file_or_table_is_the_same_instance)
{
    sql(ROWS_TABLE);
    assert_exit(0, tranche("import", given_rows(3), "rows"));
    cr_assert_eq(symlink("rows.csv", "link.csv"), 0);

    assert_exit(3, tranche("import", "./link.csv", "PUBLIC.\"rows\""));
}

Test(launch, path_that_ends_in_a_link_names_the_link)
{
    given_job("{'name': 'tidy', 'steps': [{'name': 'a', 'task': {'type': 'file', 'action': 'delete', 'path': "
              "'${what}'}}]}");
    cr_assert_eq(symlink(given_rows(1), "current.csv"), 0);

    assert_exit(0, tranche("run", "tidy", "what=current.csv"));
    cr_assert_not(g_file_test("current.csv", G_FILE_TEST_IS_SYMLINK));
    cr_assert(g_file_test("rows.csv", G_FILE_TEST_EXISTS));
}

Test(launch, job_that_may_not_restart_does_not)
{
    given_job("{'name': 'once', 'restartable': false, 'steps': [{'name': 'a', 'task': {'type': 'sql', 'sql': "
              "'SELECT 1/0'}}]}");
    assert_exit(1, tranche("run", "once"));

    assert_contains(assert_exit(1, tranche("run", "once"))->err, "job \"once\" is not restartable");
    assert_contains(assert_exit(1, tranche("restart", "1"))->err, "job \"once\" is not restartable");
    assert_query("SELECT count(*) FROM tranche.batch_job_execution", "1");
}
