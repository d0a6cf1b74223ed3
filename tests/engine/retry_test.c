#include "tests/support/rows.h"

TestSuite(retry, .init = database_up, .fini = database_down);

/* Every hundredth row raises `sqlstate` twice before it goes in. */
static void given_flaky_table(const char *sqlstate, int limit)
{
    sql(text_of(
        "DROP TABLE IF EXISTS rows; DROP SEQUENCE IF EXISTS tries; CREATE SEQUENCE tries;" ROWS_TABLE ";"
        "CREATE OR REPLACE FUNCTION flaky() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "
        "IF nextval('tries') %% 3 <> 0 THEN RAISE 'busy' USING errcode = '%s'; END IF; RETURN NEW; END $$;"
        "CREATE TRIGGER flaky BEFORE INSERT ON rows FOR EACH ROW WHEN (NEW.id %% 100 = 50) EXECUTE FUNCTION "
        "flaky()",
        sqlstate));
    given_rows(300);
    given_job(
        text_of("{'name': 'j', 'steps': [{'name': 'load', 'read': {'type': 'csv', 'path': '../rows.csv'}, "
                "'write': {'type': 'table', 'table': 'rows'}, 'chunk': 100, 'skip': {'limit': 9}, 'retry': "
                "{'limit': %d}}]}",
                limit));
}

Test(retry, passing_errors_are_retried_and_each_chunk_has_the_whole_limit)
{
    for (const char *const *sqlstate = (const char *[]){"40001", "40P01", "55P03", NULL}; *sqlstate;
         sqlstate++) {
        given_flaky_table(*sqlstate, 2);
        assert_counts(assert_exit(0, tranche("run", "j", "--next", "--json")),
                      "read=300 written=300 filtered=0 skipped=0");
        assert_all_rows(300);
    }
    assert_query("SELECT DISTINCT commit_count, rollback_count FROM tranche.batch_step_execution", "3|6");
}

Test(retry, step_fails_when_the_limit_is_used_up)
{
    given_flaky_table("40001", 1);

    assert_contains(assert_exit(1, tranche("run", "j"))->err, "busy (SQLSTATE 40001)");
    assert_query("SELECT last_value, (SELECT count(*) FROM rows) FROM tries", "2|0");
}

Test(retry, real_lock_time_out_is_waited_out)
{
    sql(ROWS_TABLE "; DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET lock_timeout = 50', "
                   "current_database()); END $$");
    assert_exit(0, tranche("migrate"));
    gate_close_at(2);
    Program *run = start_tranche("import", given_rows(3), "rows");

    await(strstr(program_log(run), "retry 1 of 10"));
    gate_open();
    assert_exit(0, run);
    assert_all_rows(3);
}
