#include "tests/support/program.h"
#include "tests/support/proxy.h"

#include <signal.h>

#define IN_MEMORY "--repo", "memory", "--json"

static void files_only_up(void)
{
    folder_up();
    g_unsetenv("TRANCHE_DB");
}

static const char *given_numbers(const char *name, int count, int bad_every)
{
    g_autoptr(GString) text = g_string_new("id,name\n");

    for (int i = 1; i <= count; i++)
        g_string_append_printf(text, bad_every && i % bad_every == 0 ? "%d,tree,extra\n" : "%d,tree\n", i);
    return given_file(name, text->str);
}

static const char *given_copy(const char *tuning)
{
    return given_job(
        text_of("{'name': 'copy', 'parameters': {'file': {'type': 'file'}}, 'steps': [{'name': 'copy', "
                "'read': {'type': 'csv', 'path': '${file}'}, 'write': {'type': 'csv', 'path': "
                "'../out/all.csv'}, %s}]}",
                tuning));
}

static const char *files_in(const char *folder)
{
    return program_wait(start("find", folder, "-type", "f"))->out;
}

static const char *steps_of(const Program *program)
{
    g_autoptr(GString) text = g_string_new(NULL);
    size_t index;
    json_t *step;

    json_array_foreach (json_object_get(program_json(program), "steps"), index, step)
        g_string_append_printf(text, "%s=%s ", context_string(step, "name"),
                               context_string(step, "exit_code"));
    return text_of("%s", text->str);
}

TestSuite(memory, .init = files_only_up, .fini = folder_down);

Test(memory, a_partitioned_file_to_file_job_needs_no_database)
{
    const char *input = given_numbers("in.csv", 3000, 0);
    const Program *run =
        assert_exit(0, tranche("run", given_copy("'partitions': 20, 'max_parallel': 2, 'chunk': 50"),
                               "file=in.csv", IN_MEMORY));

    assert_counts(run, "read=3000 written=3000 filtered=0 skipped=0");
    assert_contains(steps_of(run), "copy:partition19=COMPLETED");
    assert_contains(run->err, "nothing is remembered");
    cr_assert_str_eq(file_text("out/all.csv"), file_text(input));
    cr_assert_str_eq(files_in("out"), "out/all.csv\n");
}

Test(memory, rejects_are_logged_and_the_limit_covers_all_partitions)
{
    const char *job = given_copy("'partitions': 4, 'chunk': 50");

    given_numbers("in.csv", 1000, 100);
    const Program *failed =
        assert_exit(1, tranche("run", job, "file=in.csv", "--skip-limit", "9", IN_MEMORY));

    assert_contains(failed->err, "past the skip limit of 9");
    assert_contains(failed->err, "starts from the beginning");
    cr_assert_str_eq(files_in("out"), "");

    const Program *run = assert_exit(0, tranche("run", job, "file=in.csv", "--skip-limit", "10", IN_MEMORY));

    assert_counts(run, "read=1000 written=990 filtered=0 skipped=10");
    assert_contains(steps_of(run), "copy=COMPLETED WITH SKIPS");
    assert_contains(run->err, "in.csv:101: ");
    assert_contains(run->err, "in.csv:1001: ");
    cr_assert_null(strstr(run->err, "tranche rejects"));
}

Test(memory, branches_run_at_once_and_failures_are_routed)
{
    const char *job =
        given_job("{'name': 'flow', 'steps': [{'name': 'both', 'on': {'FAILED': 'alert'}, 'parallel': ["
                  "{'name': 'a', 'task': {'type': 'command', 'argv': ['sh', '-c', 'until test -e b; do sleep "
                  "0.01; done']}},"
                  "{'name': 'b', 'task': {'type': 'command', 'argv': ['mkdir', 'b', 'b']}}]},"
                  "{'name': 'alert', 'task': {'type': 'command', 'argv': ['true']}, 'on': {'*': '$fail'}}]}");
    const char *steps = steps_of(assert_exit(1, tranche("run", job, IN_MEMORY)));

    assert_contains(steps, "a=COMPLETED b=FAILED");
    assert_contains(steps, "alert=COMPLETED");
}

Test(memory, a_signal_stops_a_task_that_never_commits)
{
    Program *run =
        start_tranche("run",
                      given_job("{'name': 'wait', 'steps': [{'name': 'wait', 'task': "
                                "{'type': 'command', 'argv': ['sh', '-c', 'touch up; exec sleep 600']}}]}"),
                      IN_MEMORY);

    await(g_file_test("jobs/up", G_FILE_TEST_EXISTS));
    cr_assert_str_eq(steps_of(assert_exit(5, program_wait(program_signal(run, SIGTERM)))), "wait=STOPPED ");
}

Test(memory, other_commands_refuse_it)
{
    static const char *const commands[][2] = {
        {"history", "a"}, {"restart", "1"}, {"submit", "a"}, {"worker"}, {"migrate"}};

    g_setenv("TRANCHE_REPO", "memory", TRUE);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        assert_contains(assert_exit(2, tranche(commands[i][0], commands[i][1]))->err,
                        "serves only run, import and export");
}

static void table_up(void)
{
    database_up();
    sql("CREATE TABLE public.trees (id integer, name text)");
}

TestSuite(memory_tables, .init = table_up, .fini = database_down);

Test(memory_tables, a_job_runs_twice_where_postgres_refuses_the_second_run)
{
    const char *file = given_numbers("in.csv", 3, 0);

    for (int i = 0; i < 2; i++)
        assert_contains(assert_exit(0, tranche("import", file, "trees", IN_MEMORY))->err,
                        "nothing is remembered");
    assert_query("SELECT count(*), to_regnamespace('tranche') FROM trees", "6|NULL");
    assert_exit(0, tranche("import", file, "trees"));
    assert_exit(3, tranche("import", file, "trees"));
    assert_query("SELECT count(*) FROM trees", "9");
}

Test(memory_tables, a_staged_load_shows_all_or_nothing_and_leaves_no_table_behind)
{
    assert_exit(1, tranche("import", given_numbers("bad.csv", 1000, 900), "trees", "--atomic", "--chunk",
                           "100", IN_MEMORY));
    assert_exit(0, tranche("import", given_numbers("in.csv", 1000, 0), "trees", "--atomic", "--partitions",
                           "3", IN_MEMORY));
    assert_query("SELECT relname FROM pg_stat_user_tables", "trees");
    assert_counts(assert_exit(0, tranche("export", "trees", "out.csv", IN_MEMORY)),
                  "read=1000 written=1000 filtered=0 skipped=0");
}

Test(memory_tables, a_flow_that_loops_back_resumes_the_load_and_sees_exported_values)
{
    given_numbers("in.csv", 1000, 0);
    const char *job = given_job("{'name': 'loop', 'steps': [{'name': 'pick', 'task': {'type': 'sql', 'sql': "
                                "'SELECT `in` AS stem', 'export': true}},"
                                "{'name': 'load', 'read': {'type': 'csv', 'path': '../${stem}.csv'}, "
                                "'write': {'type': 'table', 'table': 'trees'},"
                                " 'chunk': 100, 'partitions': 2, 'on': {'FAILED': 'mend', '*': '$end'}},"
                                "{'name': 'mend', 'task': {'type': 'sql', 'sql': 'ALTER TABLE trees DROP "
                                "CONSTRAINT small'}, 'on': {'COMPLETED': 'load'}}]}");

    for (const char *const *repo = (const char *[]){"memory", "postgres", NULL}; *repo; repo++) {
        sql("TRUNCATE trees; ALTER TABLE trees ADD CONSTRAINT small CHECK (id <> 850)");
        assert_counts(assert_exit(0, tranche("run", job, "--repo", *repo, "--json")),
                      "read=1000 written=1000 filtered=0 skipped=0");
        assert_query("SELECT count(*), count(DISTINCT id) FROM trees", "1000|1000");
    }
}

Test(memory_tables, a_signal_stops_partitions_with_true_counts)
{
    Program *run = start_tranche("import", given_numbers("in.csv", 100000, 0), "trees", "--partitions", "50",
                                 "--chunk", "2", IN_MEMORY);

    await_query("SELECT count(*) > 0 FROM trees", "t");
    assert_exit(5, program_wait(program_signal(run, SIGTERM)));
    assert_query("SELECT count(*) FROM trees", DB_LONG(context_long(program_json(run), "written", -1)));
}

Test(memory_tables, a_commit_whose_answer_is_lost_is_not_repeated)
{
    const char *db = proxy_start();

    proxy_drop_reply_to("COMMIT", 3);
    assert_contains(assert_exit(1, tranche("import", given_numbers("in.csv", 10, 0), "trees", "--chunk", "2",
                                           "--db", db, IN_MEMORY))
                        ->err,
                    "cannot tell whether it took effect");
    assert_query("SELECT count(*) > 0 AND count(*) = count(DISTINCT id) FROM trees", "t");
}
