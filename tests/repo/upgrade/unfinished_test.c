/* Finishing the loads that a released version left half done. */
#include "tests/support/arrivals.h"
#include "tests/support/release.h"

#define UNFINISHED "ending IN ('failed', 'stopped', 'killed') AND name !~ '^(export|remote|prefixed)'"

TestSuite(upgrade_unfinished, .init = broker_up, .fini = broker_down);

static void assert_finished(const char *name, Program *run)
{
    const char *instance = sql(text_of("SELECT job_instance_id FROM tranche.tranche_execution "
                                       "WHERE job_execution_id = %s",
                                       released_execution(name)));

    cr_assert_eq(run->status, 0, "%s: %s", name, run->err);
    cr_assert_str_eq(DB_LONG(context_long(program_json(run), "instance_id", 0)), instance, "%s began anew",
                     name);
    assert_loaded(name, 60);
}

static void repair(const char *name)
{
    if (g_str_has_prefix(name, "gzip"))
        assert_exit(0, program_wait(start("gzip", "-f", given_range(text_of("%s.csv", name), 1, 60))));
    else
        edit_file(text_of(g_str_has_prefix(name, "pattern") ? "%s/b.csv" : "%s.csv", name), "xx,", "25,");
}

Test(upgrade_unfinished, the_same_command_finishes_each_load_after_a_restore)
{
    given_release(2, STAMPS_CHANGED);

    for_each_load (name, UNFINISHED)
        assert_finished(*name, launch_again(*name));
    assert_query("SELECT count(*) FROM pg_tables JOIN tranche.tranche_load "
                 "ON tablename ~ replace(load_id::text, '-', '') JOIN tranche.tranche_instance USING "
                 "(job_instance_id) "
                 "WHERE outcome IS NOT NULL",
                 "0");
    assert_query("SELECT count(*) FROM steps_failed_first", "61");
    assert_query("SELECT count(*) FROM steps_killed_first", "61");
    assert_contains(tranche("rejects", sql("SELECT max(job_execution_id) FROM tranche.tranche_execution "
                                           "WHERE job_name = 'import-skips_killed'"))
                        ->out,
                    "bad,row");
}

Test(upgrade_unfinished, each_load_goes_on_from_its_checkpoint_after_an_upgrade_in_place)
{
    given_release(2, STAMPS_KEPT);

    for_each_load (name, UNFINISHED " AND name !~ '_1_' AND ending = 'killed'")
        assert_finished(*name, launch_again(*name));
    for_each_load (name, UNFINISHED " AND name !~ '_2_' AND ending <> 'killed'")
        assert_finished(*name, tranche("restart", released_execution(*name), "--json"));
}

Test(upgrade_unfinished, a_repaired_file_is_finished)
{
    given_release(2, STAMPS_KEPT);

    for_each_load (name, "ending = 'broken'") {
        repair(*name);
        assert_finished(*name, launch_again(*name));
    }
}

Test(upgrade_unfinished, a_repair_under_another_name_repeats_nothing)
{
    given_release(2, STAMPS_KEPT);

    Program *run = tranche("import", given_range("repair.csv", 1, 60), "append_1_broken", "--json");

    assert_exit(0, follow_advice(assert_refusal(run, "repeats records"), "--duplicates skip"));
    assert_loaded("append_1_broken", 60);
    /* The same content is the same load. */
    assert_finished("append_2_failed", tranche("import", "repair.csv", "append_2_failed", "--json"));
}

Test(upgrade_unfinished, a_load_whose_table_was_truncated_is_refused)
{
    given_release(2, STAMPS_KEPT);

    for_each_load (name,
                   "name ~ '^(append_1_failed|append_2_killed|upsert_1_stopped|pattern_append_failed)'") {
        sql(text_of("TRUNCATE %s", *name));
        const char *message = assert_refusal(launch_again(*name), "--from-start");

        assert_query(text_of("SELECT count(*) FROM %s", *name), "0");
        if (g_str_has_prefix(*name, "upsert"))
            sql(text_of("INSERT INTO %s VALUES (0, 'old')", *name));
        assert_finished(*name, follow_advice(message, "--from-start"));
    }
}

Test(upgrade_unfinished, a_checkpoint_that_only_the_other_database_has_counts)
{
    given_release(2, STAMPS_CHANGED);
    const char *other = g_getenv("TRANCHE_DB_OTHER");
    const char *query = "-cSELECT count(*), count(DISTINCT id) FROM remote";

    cr_assert_str_eq(program_wait(start("psql", "-XAt", other, query))->out, "20|20\n");
    assert_counts(tranche("status", released_execution("remote"), "--json"),
                  "read=10 written=10 filtered=0 skipped=0");

    assert_counts(assert_exit(0, launch_again("remote")), "read=60 written=60 filtered=0 skipped=0");
    cr_assert_str_eq(program_wait(start("psql", "-XAt", other, query))->out, "60|60\n");
}

Test(upgrade_unfinished, exports_are_finished)
{
    given_release(2, STAMPS_KEPT);

    for_each_load (name, "name ~ '^export' AND ending <> 'completed'") {
        assert_counts(assert_exit(0, launch_again(*name)), "read=60 written=60 filtered=0 skipped=0");
        cr_assert_str_eq(file_text(text_of("%s.csv", *name)), file_text("export_completed.csv"));
    }
}

static void finish_with_a_worker(Stamps stamps)
{
    given_release(2, stamps);
    given_worker();

    await_query(
        "SELECT count(*) FROM tranche.tranche_execution WHERE job_name ~ '^worker' AND stage <> 'ended'",
        "0");
    assert_loaded("worker_running", 60);
    assert_loaded("worker_waiting", 60);

    cr_assert(rename(given_range("tuesday.csv", 21, 60), "inbox/tuesday.csv") == 0);
    await(exists("inbox/done/tuesday.csv"));
    assert_loaded("inbox", 60);

    cr_assert(rename(given_range("again.csv", 1, 20), "inbox/again.csv") == 0);
    await(exists("inbox/duplicates/again.csv"));
    assert_loaded("inbox", 60);
}

Test(upgrade_unfinished, a_worker_takes_up_the_work_and_the_inbox)
{
    finish_with_a_worker(STAMPS_KEPT);
}

Test(upgrade_unfinished, a_worker_does_so_after_a_restore)
{
    finish_with_a_worker(STAMPS_CHANGED);
}

Test(upgrade_unfinished, an_arrival_that_is_repaired_where_it_failed_is_restarted)
{
    given_release(2, STAMPS_KEPT);
    edit_file("inbox/failed/tuesday.csv", "xx,", "45,");
    given_worker();

    assert_exit(0, tranche("restart", sql("SELECT job_execution_id FROM tranche.tranche_arrival "
                                          "WHERE stage = 'failed'")));
    await(exists("inbox/done/tuesday.csv"));
    assert_loaded("inbox", 60);
}
