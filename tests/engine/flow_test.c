#include "tests/support/rows.h"

#include <signal.h>

/* A step that notes its name in `trail`, or fails while that name is in `broken`. */
#define TASK(name) "{'type': 'sql', 'sql': 'SELECT visit(`" name "`)'}"
#define STEP(name, keys) "{'name': '" name "', 'task': " TASK(name) keys "}"

static void trail_up(void)
{
    database_up();
    sql("CREATE TABLE trail (at serial, name text); CREATE TABLE broken (name text);"
        "CREATE FUNCTION visit(step text) RETURNS void LANGUAGE plpgsql AS $$ BEGIN "
        "IF EXISTS (SELECT FROM broken WHERE name = step) THEN RAISE '% is broken', step; END IF;"
        "INSERT INTO trail (name) VALUES (step); END $$");
}

TestSuite(flow, .init = trail_up, .fini = database_down);

static void given_flow(const char *steps)
{
    given_job(text_of("{'name': 'j', 'steps': [%s]}", steps));
}

/* Runs the job with these steps broken, and returns the steps that did their work. */
static const char *run(int status, const char *broken)
{
    sql(text_of("TRUNCATE trail, broken; INSERT INTO broken SELECT string_to_table('%s', ' ')", broken));
    assert_exit(status, tranche("run", "j", "--slots", "1"));
    return sql("SELECT coalesce(string_agg(name, ' ' ORDER BY at), '') FROM trail");
}

Test(flow, restart_skips_completed_steps_unless_they_allow_it)
{
    given_flow(
        STEP("a", ", 'allow_start_if_complete': true") "," STEP("b", "") "," STEP("c", "") "," STEP("d", ""));

    cr_assert_str_eq(run(1, "c"), "a b");
    cr_assert_str_eq(run(0, ""), "a c d");
}

Test(flow, start_limit_fails_the_job_whatever_the_rules_say)
{
    given_flow(STEP("a", ", 'start_limit': 2, 'on': {'FAILED': '$fail', '*': '$end'}"));
    run(1, "a");
    run(1, "a");

    cr_assert_str_eq(run(1, ""), "");
    assert_contains(tranche("status")->out, "step \"a\" has been started 2 times, which is its start_limit");
}

Test(flow, failure_may_lead_to_an_end)
{
    given_flow(STEP("a", ", 'on': {'FAILED': 'other', '*': '$end'}") "," STEP("other", ""));

    cr_assert_str_eq(run(0, "a"), "other");
    cr_assert_str_eq(latest_steps(), "a=FAILED other=COMPLETED");
}

Test(flow, unmatched_exit_code_fails_the_job)
{
    given_flow("{'name': 'd', 'decide': 'SELECT `ODD`', 'on': {'EVEN': '$end'}}");

    assert_contains(assert_exit(1, tranche("run", "j"))->err,
                    "step \"d\" ended ODD, which none of its rules matches");
}

Test(flow, stop_restarts_at_the_named_step)
{
    given_flow(STEP("a", ", 'on': {'*': '$stop:c'}") "," STEP("b", "") "," STEP("c", "") "," STEP("d", ""));

    cr_assert_str_eq(run(5, ""), "a");
    cr_assert_str_eq(run(1, "d"), "c");
    cr_assert_str_eq(run(0, ""), "d");
}

Test(flow, decider_is_asked_again_on_restart)
{
    given_flow(
        "{'name': 'd', 'decide': 'SELECT count(*) FROM broken', 'on': {'0': 'none', '?': 'some'}}," STEP(
            "some", ", 'on': {'COMPLETED': '$end', '*': '$fail'}") "," STEP("none", ""));

    cr_assert_str_eq(run(1, "some"), "");
    cr_assert_str_eq(run(0, ""), "none");
}

Test(flow, failed_branch_lets_the_others_finish_and_resumes_alone)
{
    given_flow("{'name': 'both', 'parallel': [[" STEP("a1", "") "," STEP("a2", "") "], " STEP(
        "b", "") "]}," STEP("z", ""));

    cr_assert_str_eq(run(1, "b"), "a1 a2");
    cr_assert_str_eq(run(0, ""), "b z");
}

Test(flow, branches_run_at_the_same_time)
{
    sql(ROWS_TABLE);
    gate_close_at(1);
    given_flow("{'name': 'both', 'parallel': [{'name': 'held', 'task': {'type': 'sql', 'sql': 'INSERT INTO "
               "rows VALUES (1)'}}, "
               "[" STEP("b1", "") "," STEP("b2", "") "]]}");
    Program *job = start_tranche("run", "j");

    await_query("SELECT count(*) FROM trail", "2");
    gate_open();
    assert_exit(0, job);
}

Test(flow, hooks_run_around_steps_and_the_job)
{
    given_job(
        "{'name': 'j', 'hooks': {'before': " TASK("open") ", 'after': " TASK("close") ", 'failure': " TASK(
            "a"
            "l"
            "a"
            "r"
            "m") "}, 'steps': [" STEP("a",
                                      ", 'hooks': {'before': [" TASK("pre1") "," TASK(
                                          "pre2") "], 'after': " TASK("post") ", 'failure': " TASK("undo") "}") "," STEP("b",
                                                                                                                         "") "]}");

    cr_assert_str_eq(run(1, "pre2"), "open pre1 undo alarm");
    cr_assert_str_eq(run(1, "a undo"), "open pre1 pre2 alarm");
    cr_assert_str_eq(run(1, "post"), "open pre1 pre2 a undo alarm");
    cr_assert_str_eq(run(1, "b"), "open post alarm");
    cr_assert_str_eq(run(0, ""), "open b close");
}

Test(flow, exported_values_reach_later_steps_across_a_restart)
{
    given_flow(
        "{'name': 'a', 'task': {'type': 'sql', 'sql': 'SELECT `it``s` AS word', 'export': true}}," STEP(
            "b", "") ",{'name': 'c', 'task': {'type': 'sql', 'sql': 'SELECT visit(:word)'}},"
                     "{'name': 'd', 'task': {'type': 'command', 'argv': ['touch', '${word}']}}");
    run(1, "b");

    cr_assert_str_eq(run(0, ""), "b it's");
    cr_assert(g_file_test("jobs/it's", G_FILE_TEST_EXISTS));
}

Test(flow, script_leaves_nothing_on_the_session_for_later_steps)
{
    given_flow("{'name': 'a', 'task': {'type': 'sql', 'sql': 'SET search_path = nowhere; CREATE TEMP TABLE "
               "trail ()'}}," STEP("b", ""));

    cr_assert_str_eq(run(0, ""), "b");
}

/* Holds the repository's `nth` change of a step to STARTED or to an end, which is between any two steps. */
static void hold_between_steps(int nth)
{
    sql(text_of("DROP SCHEMA IF EXISTS tranche CASCADE; TRUNCATE trail; DROP SEQUENCE IF EXISTS changes; "
                "CREATE SEQUENCE changes;"
                "CREATE OR REPLACE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "
                "IF nextval('public.changes') = %d THEN PERFORM pg_advisory_xact_lock(7); RAISE 'lost'; END "
                "IF; RETURN NEW; END $$",
                nth));
    assert_exit(0, tranche("migrate"));
    sql("CREATE TRIGGER hold BEFORE INSERT OR UPDATE OF start_time ON tranche.batch_step_execution "
        "FOR EACH ROW EXECUTE FUNCTION hold(); SELECT pg_advisory_lock(7)");
}

static bool is_held(void)
{
    return strcmp(sql("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND "
                      "wait_event = 'advisory'"),
                  "0") != 0;
}

/* Kills the job before each step is created and before each is claimed, and then launches it again. */
static void survive_kills(const char *expected)
{
    bool killed = true;
    int nth = 1;

    for (; killed; nth++) {
        hold_between_steps(nth);
        Program *job = start_tranche("run", "j");

        await(!program_running(job) || is_held());
        killed = program_running(job);
        if (killed)
            program_wait(program_signal(job, SIGKILL));
        sql("SELECT pg_advisory_unlock(7)");
        await(tranche("run", "j")->status < 4);
        cr_assert_str_eq(sql("SELECT string_agg(name, ' ' ORDER BY name) FROM trail"), expected,
                         "after kill %d", nth);
    }
    cr_assert_gt(nth, 4);
}

Test(flow, sequence_and_branches_survive_a_kill_between_any_two_steps)
{
    given_flow(STEP("a", "") ",{'name': 'both', 'parallel': [[" STEP("b1", "") "," STEP("b2", "") "], " STEP(
        "c", "") "]}," STEP("d", ", 'hooks': {'after': " TASK("e") "}"));
    survive_kills("a b1 b2 c d e");
}

Test(flow, loop_decider_and_stop_survive_a_kill_between_any_two_steps)
{
    given_flow(STEP("a", "") ",{'name': 'more', 'decide': 'SELECT count(*) < 2 FROM trail', 'on': {'t*': "
                             "'a', '*': 'b'}}," STEP("b", ", 'on': {'COMPLETED': '$stop:d'}") "," STEP(
                                 "c", "") "," STEP("d", ""));
    survive_kills("a a b d");
}

Test(flow, route_through_a_failure_survives_a_kill_between_any_two_steps)
{
    sql("INSERT INTO broken VALUES ('b')");
    given_flow(STEP("a", "") "," STEP("b", ", 'on': {'FAILED': 'alert'}") "," STEP("alert",
                                                                                   ", 'on': {'*': '$end'}"));
    survive_kills("a alert");
}
