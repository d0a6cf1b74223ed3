/* A repository that loses commits which another database has, as after failover to a standby that lagged. It
 * is dumped at some point of a job, and restored later. The test's own database is that other one. */
#include "tests/support/servers.h"
#include "tests/support/trial.h"

static const char *repository;

static void lost_up(void)
{
    database_up();
    repository = given_database("_repository");
}

TestSuite(lost_commits, .init = lost_up, .fini = database_down);

static void dump_repository(void)
{
    assert_exit(0, program_wait(start("pg_dump", "--file", "repository.sql", "--no-sync", repository)));
}

static void restore_repository(void)
{
    assert_exit(0, program_wait(start("psql", "-X", "-1", "-v", "ON_ERROR_STOP=1", "-c",
                                      "DROP SCHEMA tranche CASCADE", "-f", "repository.sql", repository)));
}

#define start_run(...) start_tranche("run", "trial", "batch=1", "--json", "--db", repository, ##__VA_ARGS__)
#define run(...) program_wait(start_run(__VA_ARGS__))

static void given_barrier_at(const char *barrier, int id)
{
    given_barrier(barrier, text_of("BEFORE INSERT ON trees FOR EACH ROW WHEN (NEW.id = %d)", id));
    barrier_close(barrier);
}

static void kill_at(const char *barrier, Program *program)
{
    await_barrier(barrier);
    program_wait(program_signal(program, SIGKILL));
    barrier_open(barrier);
}

/* Dumps the repository while the run waits at record 251. */
static Program *start_and_dump(void)
{
    given_barrier_at("early", 251);
    Program *program = start_run();

    await_barrier("early");
    dump_repository();
    barrier_open("early");
    return program;
}

Test(lost_commits, several_checkpoints)
{
    given_trial(.repository = repository);
    given_barrier_at("late", 851);
    kill_at("late", start_and_dump());
    assert_query("SELECT max(id) FROM trees WHERE batch = 1", "799");
    restore_repository();
    assert_ran_undisturbed(start_run());
}

Test(lost_commits, the_completion_of_partitions_and_of_a_task)
{
    given_trial(.repository = repository, .partitions = 3);
    assert_exit(0, program_wait(start_and_dump()));
    restore_repository();
    assert_ran_undisturbed(start_run());
}

Test(lost_commits, publishing)
{
    given_trial(.repository = repository, .table = "'atomic': true,", .partitions = 2);
    assert_exit(0, program_wait(start_and_dump()));
    restore_repository();
    assert_ran_undisturbed(start_run());
    assert_query("SELECT count(*) FROM pg_tables WHERE tablename ~ '^stage_'", "0");
}

/* The target has then seen later epochs than the repository gives out. */
Test(lost_commits, two_restarts)
{
    given_trial(.repository = repository);
    given_barrier_at("first", 451);
    given_barrier_at("second", 651);
    given_barrier_at("third", 851);
    kill_at("first", start_and_dump());
    kill_at("second", start_run());
    kill_at("third", start_run());
    restore_repository();
    Program *last = run();

    assert_ran_undisturbed(last);
    assert_contains(last->err, "the repository has lost commits that the target has");
}

static void lose_a_half_done_launch(Trial trial)
{
    trial.repository = repository;
    trial_prepare(trial);
    given_barrier_at("late", 851);
    dump_repository();
    kill_at("late", start_run());
    restore_repository();
}

Test(lost_commits, the_launch)
{
    lose_a_half_done_launch((Trial){.partitions = 2});
    assert_ran_undisturbed(start_run());
}

Test(lost_commits, the_launch_of_a_staged_load)
{
    lose_a_half_done_launch((Trial){.table = "'atomic': true,"});
    assert_ran_undisturbed(start_run());
}

static void assert_refusal(const char *part)
{
    const char *before = sql("SELECT (SELECT count(*) FROM trees), count(*) FROM tally");

    assert_contains(assert_exit(2, run())->err, part);
    assert_query("SELECT (SELECT count(*) FROM trees), count(*) FROM tally", before);
}

#define restart(answer) start_tranche("restart", "2", answer, "--json", "--db", repository)

Test(lost_commits, the_launch_and_then_the_input_changes)
{
    lose_a_half_done_launch((Trial){0});
    given_file("trees.csv", "id,name\n1,ash\n");

    assert_refusal("has committed rows for this step from another input, or from other ranges of it. "
                   "`tranche restart 2 --from-start` loads all the input");
    sql("DELETE FROM trees WHERE batch = 1");
    assert_exit(0, program_wait(restart("--from-start")));
    assert_query("SELECT id, name FROM trees WHERE batch = 1", "1|ash");
}

Test(lost_commits, the_launch_and_then_the_table_is_emptied)
{
    lose_a_half_done_launch((Trial){0});
    sql("DELETE FROM trees");

    assert_refusal("has committed rows of this input, but table public.trees is empty now");
    assert_counts(assert_exit(0, program_wait(restart("--from-start"))), TRIAL_COUNTS);
    assert_query("SELECT count(*) FROM trees", "970");
}

/* The same file is the same load, but nothing says that a task has the same work to do. */
Test(lost_commits, a_whole_job)
{
    static const char *const answers[][2] = {{"--resume", "2"}, {"--from-start", "3"}};

    given_trial(.repository = repository);
    dump_repository();
    assert_exit(0, run());
    for (size_t i = 0; i < G_N_ELEMENTS(answers); i++) {
        restore_repository();
        assert_refusal("has committed this task for an earlier launch");
        assert_counts(assert_exit(0, program_wait(restart(answers[i][0]))), TRIAL_COUNTS);
        assert_query("SELECT (SELECT count(*) FROM trees), count(*) FROM tally",
                     text_of("1940|%s", answers[i][1]));
    }
}

static const char *given_loader(const char *mode)
{
    g_setenv("TRANCHE_DB_FAR", g_getenv("TRANCHE_DB"), TRUE);
    sql("CREATE TABLE t (id int)");
    assert_exit(0, tranche("migrate", "--db", repository));
    return given_job(text_of(
        "{'name': 'j', 'steps': [{'name': 'load', 'chunk': 2, 'read': {'type': 'csv', 'path': "
        "'../in.csv'}, 'write': {'type': 'table', 'table': 't', 'connection': 'far', 'mode': '%s'}}]}",
        mode));
}

static Program *load_file(const char *csv)
{
    if (csv)
        given_file("in.csv", csv);
    return tranche("run", "j", "--json", "--db", repository);
}

Test(lost_commits, a_repair)
{
    given_loader("append");
    assert_exit(1, load_file("id\n1\n2\nbad\n4\n5\n"));
    dump_repository();
    assert_exit(0, load_file("id\n1\n2\n3\n4\n5\n"));
    restore_repository();

    assert_counts(assert_exit(0, load_file(NULL)), "read=5 written=5 filtered=0 skipped=0");
    assert_query("SELECT count(*), sum(id) FROM t", "5|15");
}

Test(lost_commits, a_launch_that_committed_nothing_and_its_restart)
{
    given_loader("append");
    dump_repository();
    assert_exit(1, load_file("id\nbad\n2\n3\n"));
    assert_exit(0, load_file("id\n1\n2\n3\n"));
    restore_repository();

    assert_counts(assert_exit(0, load_file(NULL)), "read=3 written=3 filtered=0 skipped=0");
    assert_query("SELECT count(*) FROM t", "3");
}

Test(lost_commits, a_replace_needs_no_answer)
{
    given_loader("replace");
    dump_repository();
    assert_exit(1, load_file("id\n1\n2\nbad\n"));
    restore_repository();

    assert_exit(0, load_file("id\n7\n"));
    assert_query("TABLE t", "7");
    assert_query("SELECT count(*) FROM pg_tables WHERE tablename ~ '^stage_'", "0");
}

Test(lost_commits, a_new_repository_owes_nothing_to_the_old_one)
{
    given_loader("append");
    assert_exit(0, load_file("id\n1\n"));
    assert_exit(0, program_wait(start("psql", "-X", "-c", "DROP SCHEMA tranche CASCADE", repository)));

    assert_exit(0, load_file(NULL));
    assert_query("TABLE t", "1\n1");
}

Test(lost_commits, entries_expire_and_a_gap_is_refused)
{
    given_trial(.repository = repository);
    given_barrier_at("late", 851);
    kill_at("late", start_and_dump());
    sql("UPDATE tranche.tranche_remote_log SET written_at = now() - interval '8 days'");
    assert_exit(0, tranche("run", "trial", "batch=2", "--db", repository));
    /* The two steps of batch 2 remain, and the last entry of the load that has not ended. */
    assert_query("SELECT count(DISTINCT load_id) FROM tranche.tranche_remote_log", "2");
    assert_query("SELECT count(DISTINCT load_id) FROM tranche.tranche_remote", "3");
    restore_repository();

    assert_refusal("the repository has lost commits");
}

/* The worker lives through it, and finds a repository that was copied before several chunks and claims. */
Test(lost_commits_live, a_worker_goes_on_with_an_old_copy_of_the_server, .init = broker_up,
     .fini = broker_down)
{
    const char *own = text_of("%s", g_getenv("TRANCHE_DB"));

    server_start(SERVER_POSTGRES);
    repository = text_of("%s", g_getenv("TRANCHE_DB"));
    g_setenv("TRANCHE_DB", own, TRUE);
    given_trial(.repository = repository, .partitions = 2);
    const char *data = g_strchomp(
        (char *)assert_exit(0, program_wait(start("psql", "-XAtc", "SHOW data_directory", repository)))->out);

    given_barrier_at("early", 151);
    given_barrier_at("late", 451);
    start_worker("--db", repository);
    Program *submitted = start_tranche("submit", "trial", "batch=1", "--wait", "--json");

    await_barrier("early");
    server_crash(SERVER_POSTGRES);
    assert_exit(0, program_wait(start("cp", "-a", data, "standby")));
    server_start(SERVER_POSTGRES);
    barrier_open("early");
    await_barrier("late");
    server_crash(SERVER_POSTGRES);
    assert_exit(0, program_wait(start("sh", "-c", "rm -r \"$0\" && cp -a standby \"$0\"", data)));
    server_start(SERVER_POSTGRES);
    g_setenv("TRANCHE_DB", own, TRUE);
    barrier_open("late");
    assert_ran_undisturbed(submitted);
}
