#include "tests/support/task.h"

#include <signal.h>

TestSuite(command_task, .init = database_up, .fini = database_down);

static Program *start_script(const char *script, const char *settings)
{
    given_file("jobs/script.sh", script);
    return start_task("command", text_of("'argv': ['sh', 'script.sh', '${nasty}'] %s", settings));
}

/* Starts a child, and a grandchild in a session of its own; then lists all three processes in `pids`. */
#define FAMILY                                                                                               \
    "sleep 600 & child=$!; (setsid sleep 600 & echo $! > far); echo $$ $child $(cat far) > list; mv list "   \
    "pids\n"

static void await_family(void)
{
    await(g_file_test("jobs/pids", G_FILE_TEST_EXISTS));
}

static bool family_is_gone(void)
{
    g_auto(GStrv) pids = g_strsplit(file_text("jobs/pids"), " ", -1);
    bool gone = g_strv_length(pids) == 3;

    for (char **pid = pids; *pid; pid++)
        gone = gone && !g_file_test(text_of("/proc/%s", g_strstrip(*pid)), G_FILE_TEST_EXISTS);
    return gone;
}

Test(command_task, arguments_arrive_as_they_are_and_output_goes_to_the_log)
{
    const Program *run =
        assert_exit(0, start_script("printf '%s' \"$1\" > argument; echo out; printf err >&2", ""));

    cr_assert_str_eq(file_text("jobs/argument"), NASTY);
    assert_contains(run->err, "sh: out\nsh: err\n");
    cr_assert_str_eq(context_string(program_json(run), "status"), "COMPLETED");
}

Test(command_task, it_inherits_no_secrets_descriptors_or_signal_masks)
{
    g_setenv("TRANCHE_DB_CRM", "asked for", TRUE);
    g_setenv("ORDINARY", "passed", TRUE);
    assert_exit(
        0, start_script("echo \"$TRANCHE_DB|$TRANCHE_DB_CRM|$ORDINARY|$MORE|$TRANCHE_EXECUTION_ID\" > env",
                        ", 'inherit': 'TRANCHE_DB_CRM', 'env': {'MORE': 'given'}"));
    cr_assert_str_eq(file_text("jobs/env"), "|asked for|passed|given|1\n");
    /* The fourth is the folder that ls is reading. */
    assert_contains(assert_exit(0, start_task("command", "'argv': ['ls', '-m', '/proc/self/fd']"))->err,
                    "ls: 0, 1, 2, 3\n");
    const Program *run =
        assert_exit(0, start_task("command", "'argv': ['grep', '^Sig[BI]', '/proc/self/status']"));

    assert_contains(run->err, "SigBlk:\t0000000000000000");
    cr_assert(g_regex_match_simple("SigIgn:\t\\w{9}0{7}\n", run->err, 0, 0), "%s", run->err);
}

Test(command_task, the_exit_status_decides_how_the_step_ends)
{
    assert_exit(1, start_script("seq 5000; echo disk is full >&2; exit 3", ""));
    assert_query("SELECT exit_message LIKE '%\"sh\" ended with exit status 3: %5000_disk is full' FROM "
                 "tranche.batch_step_execution",
                 "t");
    program_wait(start_script("exit 3", ", 'exit_codes': {'3': 'NOTHING_NEW'}"));
    assert_query("SELECT status, exit_code FROM tranche.batch_step_execution WHERE job_execution_id = 2",
                 "COMPLETED|NOTHING_NEW");
    assert_contains(assert_exit(1, start_script("kill -KILL $$", ""))->err, "killed by signal 9");
    assert_contains(assert_exit(1, start_task("command", "'argv': ['./script.sh']"))->err,
                    "cannot be started: Permission denied");
    assert_contains(assert_exit(1, start_task("command", "'argv': ['ls -l']"))->err,
                    "give each argument as an item");
}

Test(command_task, a_time_out_ends_even_a_program_that_ignores_sigterm)
{
    const Program *run = assert_exit(1, start_script("trap '' TERM; sleep 600", ", 'timeout': '500ms'"));

    assert_contains(run->err, "ran for longer than its time-out of 500ms");
}

Test(command_task, nothing_outlives_the_program)
{
    assert_exit(0, start_script(FAMILY, ""));
    cr_assert(family_is_gone());
}

Test(command_task, nothing_outlives_a_stop)
{
    Program *run = start_script("trap 'echo > tidied; exit 0' TERM\n" FAMILY "wait", "");

    await_family();
    assert_exit(5, program_signal(run, SIGTERM));
    cr_assert(family_is_gone() && g_file_test("jobs/tidied", G_FILE_TEST_EXISTS));
}

Test(command_task, nothing_outlives_a_killed_worker)
{
    Program *run = start_script(FAMILY "wait", "");

    await_family();
    program_wait(program_signal(run, SIGKILL));
    await(family_is_gone());
}
