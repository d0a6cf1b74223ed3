/* Steps that write to another database, where each chunk has two commits: there first, then in the
 * repository. The test's own database is that other one. */
#include "tests/support/proxy.h"
#include "tests/support/trial.h"

/* Preparing the table commits too, so this is within the load. */
#define MIDDLE_COMMIT 5

static const char *repository;

static void remote_up(void)
{
    broker_up();
    repository = given_database("_repository");
}

TestSuite(remote, .init = remote_up, .fini = broker_down);

static void given_far_behind_proxy(Trial trial)
{
    trial.repository = repository;
    trial_prepare(trial);
    g_setenv("TRANCHE_DB_FAR", proxy_start(), TRUE);
}

static Program *start_run(const char *db)
{
    return start_tranche("run", "trial", "batch=1", "--json", "--db", db);
}

static void assert_run_survives(const char *db)
{
    assert_ran_undisturbed(start_run(db));
    cr_assert(proxy_struck());
}

static void lose_in_repository(void (*fault)(const char *, int), const char *text, int nth)
{
    given_trial(.repository = repository);
    const char *db = text_of("%s %s", proxy_start(), strrchr(repository, ' '));

    fault(text, nth);
    assert_run_survives(db);
}

Test(remote, the_reply_to_its_commit_is_lost)
{
    given_far_behind_proxy((Trial){.partitions = 2});
    proxy_drop_reply_to("COMMIT", MIDDLE_COMMIT);
    assert_run_survives(repository);
}

Test(remote, the_reply_to_the_repositorys_commit_is_lost)
{
    lose_in_repository(proxy_drop_reply_to, "COMMIT", MIDDLE_COMMIT);
}

Test(remote, the_repositorys_commit_is_lost)
{
    lose_in_repository(proxy_cut_before, "COMMIT", MIDDLE_COMMIT);
}

Test(remote, the_report_of_a_task_is_lost)
{
    lose_in_repository(proxy_cut_before, "tranche_finish", 2);
}

static void kill_run_after_commit(Trial trial, int nth, const char *proof)
{
    given_far_behind_proxy(trial);
    proxy_freeze_after("COMMIT", nth);
    Program *run = start_run(repository);

    await(proxy_struck());
    await_query(proof, "t");
    program_wait(program_signal(run, SIGKILL));
    assert_run_survives(repository);
}

Test(remote, a_run_is_killed_between_the_commits_of_a_chunk)
{
    kill_run_after_commit((Trial){0}, MIDDLE_COMMIT, "SELECT max(id) = 399 FROM trees WHERE batch = 1");
}

Test(remote, a_run_is_killed_between_the_commits_of_publishing)
{
    kill_run_after_commit((Trial){.chunk = 2000, .table = "'atomic': true,"}, 3,
                          "SELECT count(*) > 0 FROM trees WHERE batch = 1");
}

Test(remote, a_run_is_killed_between_the_commits_of_a_task)
{
    kill_run_after_commit((Trial){.chunk = 2000}, 3, "SELECT count(*) = 2 FROM tally");
}

/* The first worker stalls at the proxy's fault and is frozen. It wakes when another has finished the job. */
static void overtake_frozen_owner(void)
{
    Program *sleeper = start_worker("--db", repository, "--lease", "2s");
    Program *submitted = start_tranche("submit", "trial", "batch=1", "--wait", "--json");

    await(proxy_struck());
    program_signal(sleeper, SIGSTOP);
    start_worker("--db", repository);
    program_wait(submitted);
    proxy_thaw();
    assert_exit(0, program_signal(program_signal(sleeper, SIGCONT), SIGTERM));
    assert_ran_undisturbed(submitted);
}

Test(remote, an_owner_is_frozen_between_the_commits)
{
    given_far_behind_proxy((Trial){.partitions = 2});
    proxy_freeze_after("COMMIT", MIDDLE_COMMIT);
    overtake_frozen_owner();
}

Test(remote, an_owner_is_frozen_before_its_commit)
{
    given_far_behind_proxy((Trial){0});
    sql("ALTER TABLE trees ADD PRIMARY KEY (batch, id)");
    proxy_freeze_before("COMMIT", MIDDLE_COMMIT);
    overtake_frozen_owner();
}

Test(remote, an_owner_is_frozen_while_it_creates_a_staging_table)
{
    given_far_behind_proxy((Trial){.table = "'atomic': true,"});
    proxy_freeze_before("COMMIT", 1);
    overtake_frozen_owner();
}

Test(remote, an_owner_is_frozen_before_it_begins_a_task)
{
    given_far_behind_proxy((Trial){0});
    proxy_freeze_before("to_regnamespace", 3);
    overtake_frozen_owner();
}
