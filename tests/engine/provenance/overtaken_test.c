/* Yesterday's job is restarted after today's has run. */
#include "tests/support/deliveries.h"

TestSuite(overtaken, .init = deliveries_up, .fini = database_down);

#define SQL_STEP(name, statement) "{'name': '" name "', 'task': " SQL_TASK(statement) "}"
#define STAGE(more)                                                                                          \
    "{'name': 'load', 'chunk': 100, 'read': {'type': 'csv', 'path': '${file}'}, 'write': {'type': 'table', " \
    "'table': 'staging'" more "}"
#define MERGE SQL_STEP("merge", "INSERT INTO rows TABLE staging")

static Program *run_day(const char *path)
{
    return tranche("run", "j", text_of("file=%s", path), "--json");
}

/* Returns the restart of the first day, whose merge failed. */
static Program *restart_after_second_day(const char *steps)
{
    sql("DROP SCHEMA IF EXISTS tranche CASCADE; DROP TABLE IF EXISTS staging; TRUNCATE rows;"
        "CREATE TABLE staging (LIKE rows); ALTER TABLE rows ADD CONSTRAINT picky CHECK (id <> 7)");
    given_file_job(steps);
    assert_exit(1, run_day(deliver("1.csv", lines_of(1, 300))));
    assert_exit(0, run_day(deliver("2.csv", lines_of(301, 600))));
    half_load_mend();
    return tranche("restart", "1", "--json");
}

Test(overtaken, other_days_rows_in_a_staging_table_are_not_merged)
{
    const char *const jobs[] = {
        SQL_STEP("clear", "TRUNCATE staging") ", " STAGE("}") ", " MERGE,
        SQL_STEP("clear", "DELETE FROM staging") ", " STAGE("}") ", " MERGE,
        SQL_STEP("clear", "TRUNCATE staging") ", " STAGE(", 'atomic': true}") ", " MERGE,
        STAGE("}, 'hooks': {'before': " SQL_TASK("TRUNCATE staging") "}") ", " MERGE,
    };

    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
        const char *message =
            assert_refusal(restart_after_second_day(jobs[i]), "300 rows were committed, but ");

        assert_counts(assert_exit(0, follow_advice(message, "--from-start")),
                      "read=300 written=300 filtered=0 skipped=0");
        assert_all_rows(600);
    }
}

Test(overtaken, staging_table_that_is_replaced_is_loaded_again)
{
    assert_contains(assert_exit(2, restart_after_second_day(STAGE(", 'mode': 'replace'}") ", " MERGE))->err,
                    "--again");
    assert_exit(0, tranche("restart", "1", "--again"));
    assert_all_rows(600);
}

Test(overtaken, table_that_both_days_append_to_needs_no_answer)
{
    given_file_job(LOAD_STEP("${file}") ", " LATER_STEP);
    assert_exit(1, run_day(deliver("1.csv", lines_of(1, 300))));
    sql("CREATE TABLE later ()");
    assert_exit(0, run_day(deliver("2.csv", lines_of(301, 600))));

    assert_exit(0, tranche("restart", "1"));
    assert_all_rows(600);
}

Test(overtaken, from_start_clears_the_staging_table_again)
{
    sql("CREATE TABLE staging (LIKE rows)");
    given_file_job(SQL_STEP("clear", "TRUNCATE staging") ", " STAGE("}") ", " MERGE);
    assert_exit(1, run_day(deliver_broken("1.csv")));
    assert_exit(0, run_day(deliver("2.csv", lines_of(201, 600))));

    assert_exit(0, follow_advice(assert_refusal(run_day(deliver("1.csv", lines_of(1, 200))), "100 rows"),
                                 "--from-start"));
    assert_all_rows(600);
}

Test(overtaken, archive_is_unpacked_again)
{
    sql("ALTER TABLE rows ADD CONSTRAINT picky CHECK (id <> 7)");
    given_file_job(text_of("{'name': 'unpack', 'task': {'type': 'command', 'argv': ['cp', '${file}', "
                           "'%s/data.csv']}}, " LOAD_STEP("../data.csv"),
                           (char *)kept(g_get_current_dir(), g_free)));
    assert_exit(1, run_day(deliver("1.csv", lines_of(1, 300))));
    assert_exit(0, run_day(deliver("2.csv", lines_of(301, 600))));
    half_load_mend();

    assert_exit(0, tranche("restart", "1"));
    assert_all_rows(600);
}

Test(overtaken, download_is_not_repeated_unasked)
{
    const char *here = kept(g_get_current_dir(), g_free);

    sql("ALTER TABLE rows ADD CONSTRAINT picky CHECK (id <> 7)");
    given_job(text_of("{'name': 'j', 'steps': [{'name': 'fetch', 'task': {'type': 'command', 'argv': ['cp', "
                      "'%s/${day}.csv', '%s/data.csv']}}, " LOAD_STEP("../data.csv") "]}",
                      here, here));
    deliver("1.csv", lines_of(1, 300));
    deliver("2.csv", lines_of(301, 600));
    assert_exit(1, tranche("run", "j", "day=1"));
    assert_exit(0, tranche("run", "j", "day=2"));
    half_load_mend();

    assert_exit(0, follow_advice(assert_refusal(tranche("restart", "1", "--json"), "may be that run's"),
                                 "--from-start"));
    assert_all_rows(600);
}
