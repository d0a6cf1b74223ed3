/* What a command shows while it runs. */
#include "tests/support/program.h"
#include "worker/progress.h"

TestSuite(output, .init = database_up, .fini = database_down);

static const char *line_at(Progress *progress, int seconds, int read, const char *share)
{
    const json_t *summary =
        json_of(text_of("{'steps': [{'name': 'load', 'status': 'STARTED', 'read': %d, 'progress': %s}, "
                        "{'name': 'load:partition0', 'status': 'STARTED'}]}",
                        read, share));

    return kept(progress_line(progress, summary, seconds * G_TIME_SPAN_SECOND), g_free);
}

Test(output, rate_and_time_left_leave_out_what_came_before)
{
    Progress progress = {0};

    cr_assert_str_eq(line_at(&progress, 1, 0, "null"), "load");
    cr_assert_str_eq(line_at(&progress, 2, 1000, "0.5"), "load ██████████░░░░░░░░░░ 50%  1000 read");
    cr_assert_str_eq(line_at(&progress, 102, 2001000, "0.75"),
                     "load ███████████████░░░░░ 75%  2.00M read  20k/s  1:40 left");
}

Test(output, json_lines_name_the_work_also_from_the_reading_thread)
{
    g_autoptr(GString) rows = g_string_new("id,name\n");

    for (int id = 0; id < 20000; id++)
        g_string_append_printf(rows, "%d,ash\n", id);
    given_file("a.csv", g_string_append(rows, ",\n1,elm\n")->str);
    sql("CREATE TABLE trees (id int, name text)");
    given_job("{'name': 'load', 'steps': [{'name': 'copy', 'chunk': 5000, 'partitions': 1, "
              "'read': {'type': 'csv', 'path': '../a.csv'}, 'write': {'type': 'table', 'table': 'trees'}}]}");

    const char *log = assert_exit(0, tranche("run", "load", "--log", "json"))->err;

    assert_contains(log, "\"job\":\"load\",\"execution_id\":1,\"step\":\"copy\",\"message\":");
    cr_assert(g_regex_match_simple("\\A(\\{\"time\":.*\"step\":\"copy\".*\\}\n)+\\z", log, 0, 0), "%s", log);
    assert_contains(log, "blank row");
}

Test(output, watching_ends_with_the_execution)
{
    given_job("{'name': 'wait', 'steps': [{'name': 'wait', 'task': {'type': 'sql', 'sql': 'SELECT "
              "pg_advisory_xact_lock(1)'}}]}");
    assert_exit(0, tranche("migrate"));
    sql("SELECT pg_advisory_lock(1)");
    Program *run = start_tranche("run", "wait");

    await_query("SELECT status FROM tranche.batch_job_execution", "STARTED");
    Program *watcher = start_tranche("status", "1", "--watch");

    await(strstr(file_text(text_of("%s.out", watcher->prefix)), "execution 1: STARTED"));
    sql("SELECT pg_advisory_unlock(1)");
    assert_contains(assert_exit(0, program_wait(watcher))->out, "execution 1: COMPLETED");
    cr_assert_null(strchr(watcher->out, '\033'));
    cr_assert_null(strchr(program_wait(run)->err, '\033'));
}

Test(output, a_wrong_definition_is_not_said_to_go_on)
{
    const char *log = assert_exit(2, tranche("import", given_file("a.csv", "id\n1\n"), "nowhere"))->err;

    cr_assert_null(strstr(log, "last commit"), "%s", log);
}
