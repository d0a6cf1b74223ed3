/* `run` and `import`: replies that are lost, and the process killed. */
#include "tests/support/proxy.h"
#include "tests/support/trial.h"

TestSuite(lost_reply, .init = database_up, .fini = database_down);
TestSuite(killed_import, .init = database_up, .fini = database_down);

static void run_with(void (*fault)(const char *, int), const char *text, int nth, Trial trial)
{
    trial_prepare(trial);
    const char *db = proxy_start();

    fault(text, nth);
    assert_ran_undisturbed(tranche("run", "trial", "batch=1", "--json", "--db", db));
    cr_assert(proxy_struck());
}

Test(lost_reply, to_the_commit_of_a_chunk_with_rejects)
{
    run_with(proxy_drop_reply_to, "COMMIT", 4, (Trial){0});
}

Test(lost_reply, to_a_checkpoint_and_its_commit)
{
    run_with(proxy_drop_reply_to, "); COMMIT", 3, (Trial){.partitions = 2, .chunk = 30});
}

Test(lost_reply, to_a_commit_that_never_arrived)
{
    run_with(proxy_cut_before, "COMMIT", 4, (Trial){0});
}

Test(lost_reply, to_a_claim)
{
    run_with(proxy_drop_reply_to, "tranche_claim", 1, (Trial){0});
}

Test(lost_reply, to_a_plan_with_one_range)
{
    run_with(proxy_drop_reply_to, "tranche_plan", 1, (Trial){0});
}

Test(lost_reply, to_a_plan_with_partitions)
{
    run_with(proxy_drop_reply_to, "tranche_plan", 1, (Trial){.partitions = 3});
}

Test(lost_reply, to_the_end_of_a_load)
{
    run_with(proxy_drop_reply_to, "tranche_finish", 1, (Trial){0});
}

Test(lost_reply, to_the_end_of_a_task)
{
    run_with(proxy_drop_reply_to, "tranche_finish", 2, (Trial){0});
}

Test(lost_reply, to_publishing)
{
    run_with(proxy_drop_reply_to, "tranche_finish", 1, (Trial){.table = "'atomic': true,"});
}

Test(lost_reply, to_a_decision)
{
    run_with(proxy_drop_reply_to, "\"action\"", 2, (Trial){.partitions = 2});
}

static Program *start_import(void)
{
    return start_tranche("import", "numbers.csv", "numbers", "--partitions", "2", "--json");
}

/* Returns an import that has committed one partition, and waits within the other. */
static Program *import_until_midway(void)
{
    g_autoptr(GString) text = g_string_new("n\n");

    for (int n = 1; n <= 1000; n++)
        g_string_append_printf(text, "%d\n", n);
    given_file("numbers.csv", text->str);
    sql("CREATE TABLE numbers (n int PRIMARY KEY)");
    given_barrier("midway", "BEFORE INSERT ON numbers FOR EACH ROW WHEN (NEW.n = 900)");
    barrier_close("midway");
    Program *import = start_import();

    await_barrier("midway");
    await_query("SELECT count(*) > 0 FROM numbers", "t");
    return import;
}

static void assert_imported(Program *import)
{
    assert_counts(assert_exit(0, import), "read=1000 written=1000 filtered=0 skipped=0");
    assert_query("SELECT count(*), sum(n) FROM numbers", "1000|500500");
    assert_exit(3, start_import());
}

Test(killed_import, is_resumed_without_waiting_for_its_lease)
{
    g_setenv("TRANCHE_LEASE", "1h", TRUE);
    Program *import = import_until_midway();

    assert_exit(4, start_import());
    program_wait(program_signal(import, SIGKILL));
    barrier_open("midway");
    assert_imported(start_import());
}

Test(killed_import, is_resumed_while_the_server_still_runs_its_statement)
{
    g_setenv("TRANCHE_LEASE", "1h", TRUE);
    Program *import = import_until_midway();
    const char *stale = barrier_waiter("midway");

    program_wait(program_signal(import, SIGKILL));
    import = start_import();
    await(*barrier_waiter("midway") && strcmp(barrier_waiter("midway"), stale) != 0);
    barrier_open("midway");
    assert_imported(import);
}
