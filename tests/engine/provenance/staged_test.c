/* Rows that were staged before a failure, when the job or the table has changed before the restart. */
#include "tests/support/half_load.h"

TestSuite(staged_rows, .init = database_up, .fini = database_down);

#define SYNC_STEP(name)                                                                                      \
    "'steps':[{'name':'" name "'," READ_ROWS ",'write':{'type':'table','table':'rows','mode':'sync'}}]"

static void fail_at_the_128th_row(void)
{
    given_rows(200);
    sql("CREATE TABLE known AS SELECT generate_series(1, 127) AS id; ALTER TABLE known ADD PRIMARY KEY (id);"
        "CREATE TABLE rows (id int PRIMARY KEY REFERENCES known, name text)");
    assert_exit(1, run_job(SYNC_STEP("load")));
    sql("INSERT INTO known SELECT generate_series(128, 200)");
}

Test(staged_rows, follow_a_widened_column)
{
    fail_at_the_128th_row();
    sql("ALTER TABLE rows ALTER id TYPE bigint");

    assert_counts(assert_exit(0, run_job(SYNC_STEP("load"))), "read=200 written=200 filtered=0 skipped=0");
    assert_all_rows(200);
}

Test(staged_rows, count_as_written_once_a_renamed_step_has_published_them)
{
    fail_at_the_128th_row();

    assert_counts(assert_exit(0, run_job(SYNC_STEP("fill"), "--resume")),
                  "read=200 written=200 filtered=0 skipped=0");
    assert_all_rows(200);
}
