/* What happens to the job between a load's failure and its restart, and what the restart itself runs again.
 */
#include "tests/support/half_load.h"

TestSuite(basis_job, .init = half_load_up, .fini = database_down);

#define ALL "read=200 written=200 filtered=0 skipped=0"
#define STEPS(steps) "'steps':[" steps "]"
#define LOAD_WITH(write) STEPS("{'name':'load'," READ_ROWS ",'write':{'type':'table'," write "}}")
#define BEFORE(statement) "'hooks':{'before':" SQL_TASK(statement) "}"
#define CLEAR "{'name':'clear','allow_start_if_complete':true,'task':" SQL_TASK("TRUNCATE rows") "}"
#define MERGE "{'name':'merge','task':" SQL_TASK("INSERT INTO final TABLE rows") "}"

static void given_half_load(const char *job)
{
    assert_exit(1, run_job(job));
    assert_all_rows(100);
    half_load_mend();
}

static void assert_starts_over(const char *job)
{
    given_half_load(job);
    Program *run = assert_exit(0, run_job(job));

    assert_counts(run, ALL);
    assert_contains(run->err, "table public.rows is empty now, so the step starts over");
    assert_all_rows(200);
}

Test(basis_job, a_hook_that_truncates_makes_the_step_start_over)
{
    assert_starts_over(STEPS("{'name':'load'," READ_ROWS "," WRITE_ROWS "," BEFORE("TRUNCATE rows") "}"));
}

Test(basis_job, so_does_one_of_the_job_that_deletes_every_row)
{
    assert_starts_over(BEFORE("DELETE FROM rows") "," STEPS(LOAD_ROWS));
}

Test(basis_job, so_does_a_step_that_runs_again)
{
    assert_starts_over(STEPS(CLEAR "," LOAD_ROWS));
}

Test(basis_job, resume_does_not_hide_what_a_hook_does_afterwards)
{
    given_half_load(STEPS(CLEAR "," LOAD_ROWS));
    sql("ALTER TABLE rows ADD PRIMARY KEY (id)");

    assert_counts(
        assert_exit(0, run_job(STEPS(CLEAR ",{'name':'load'," READ_ROWS
                                           ",'write':{'type':'table','table':'rows','mode':'ignore'}}"),
                               "--resume")),
        ALL);
    assert_all_rows(200);
}

Test(basis_job, a_hook_that_deletes_some_rows_is_refused)
{
    const char *job = BEFORE("DELETE FROM rows WHERE id > 0") "," STEPS(LOAD_ROWS);

    given_half_load(job);
    sql("INSERT INTO rows VALUES (0, 'other')");
    const char *message =
        assert_refusal(run_job(job), "step \"load\": 100 rows were committed, but in table public.rows 3 of");

    assert_counts(assert_exit(0, follow_advice(message, "--from-start")), ALL);
    assert_query("SELECT count(*), count(DISTINCT id) FROM rows", "201|201");
}

Test(basis_job, a_harmless_hook_needs_no_flag_and_a_refusal_comes_before_it)
{
    const char *job = BEFORE("INSERT INTO log DEFAULT VALUES") "," STEPS(LOAD_ROWS);

    sql("CREATE TABLE log ()");
    assert_exit(1, run_job(job));
    assert_exit(1, run_job(job));
    assert_all_rows(100);
    sql("TRUNCATE rows");

    assert_refusal(run_job(job), "is empty now");
    assert_query("SELECT count(*) FROM log", "2");
}

Test(basis_job, a_completed_load_runs_again_if_the_restart_empties_its_table)
{
    const char *job = STEPS(CLEAR "," LOAD_ROWS "," MERGE);

    half_load_mend();
    assert_exit(1, run_job(job));
    sql("CREATE TABLE final (LIKE rows)");

    assert_counts(assert_exit(0, run_job(job)), ALL);
    cr_assert_str_eq(latest_steps(), "clear=COMPLETED merge=REPLAN load=COMPLETED merge=COMPLETED");
    assert_query("SELECT count(*), count(DISTINCT id) FROM final", "200|200");
}

Test(basis_job, so_do_all_the_loads_that_share_that_table)
{
    const char *job = STEPS(CLEAR ",{'name':'first','read':{'type':'csv','path':'../first.csv'}," WRITE_ROWS
                                  "}," LOAD_ROWS "," MERGE);

    given_file("first.csv", "id,name\n0,first\n");
    assert_exit(1, run_job(job));
    half_load_mend();
    assert_contains(assert_exit(1, run_job(job))->err, "step \"merge\"");
    sql("CREATE TABLE final (LIKE rows)");

    assert_counts(assert_exit(0, run_job(job)), "read=201 written=201 filtered=0 skipped=0");
    assert_query("SELECT count(*), count(DISTINCT id) FROM final", "201|201");
}

Test(basis_job, a_completed_load_stays_so_if_a_later_step_empties_its_table)
{
    const char *job = BEFORE("SELECT 1") "," STEPS(LOAD_ROWS "," MERGE ",{'name':'clear','task':" SQL_TASK(
        "TRUNCATE rows") "},"
                         "{'name':'report','task':" SQL_TASK("TABLE report") "}");

    half_load_mend();
    assert_exit(1, run_job(job));
    sql("CREATE TABLE final (LIKE rows)");
    assert_exit(1, run_job(job));
    cr_assert_str_eq(latest_steps(), "job.before=COMPLETED merge=COMPLETED clear=COMPLETED report=FAILED");
    sql("CREATE TABLE report ()");

    assert_counts(assert_exit(0, run_job(job)), ALL);
    assert_query("SELECT (SELECT count(*) FROM rows), count(*) FROM final", "0|200");
}

Test(basis_job, a_completed_load_whose_rows_someone_took_is_refused)
{
    const char *job = STEPS("{'name':'load'," READ_ROWS
                            ",'write':{'type':'table','table':'rows','mode':'replace'}}," MERGE);

    half_load_mend();
    assert_exit(1, run_job(job));
    sql("CREATE TABLE final (LIKE rows); TRUNCATE rows");

    assert_counts(assert_exit(0, follow_advice(assert_refusal(run_job(job), "200 rows were committed"),
                                               "--from-start")),
                  ALL);
    assert_query("SELECT count(*) FROM final", "200");
}

Test(basis_job, another_table_is_refused_but_not_another_name_for_it)
{
    sql("CREATE TABLE other (LIKE rows)");
    assert_exit(1, run_job(LOAD_WITH("'table':'rows'")));
    assert_refusal(run_job(LOAD_WITH("'table':'other'")),
                   "100 rows were committed, but they went to table public.rows, and the step now writes to "
                   "public.other");
    assert_query("SELECT count(*) FROM other", "0");
    assert_exit(1, run_job(LOAD_WITH("'table':'public.ROWS'")));
    half_load_mend();
    sql("ALTER TABLE rows RENAME TO renamed");

    assert_counts(assert_exit(0, run_job(LOAD_WITH("'table':'renamed'"))), ALL);
    assert_query("SELECT count(*), count(DISTINCT id) FROM renamed", "200|200");
}

Test(basis_job, another_connection_or_database_is_refused)
{
    const char *other = given_database("other");

    assert_exit(0, program_wait(start("psql", other, "-c", "CREATE TABLE rows (id int, name text)")));
    g_setenv("TRANCHE_DB_CRM", g_getenv("TRANCHE_DB"), TRUE);
    given_half_load(LOAD_WITH("'table':'rows','connection':'crm'"));

    assert_refusal(run_job(LOAD_WITH("'table':'rows'")),
                   "the writer's \"connection\" was \"crm\" then, and is not set now");
    g_setenv("TRANCHE_DB_CRM", other, TRUE);
    const char *message =
        assert_refusal(run_job(LOAD_WITH("'table':'rows','connection':'crm'")), "they went to database");

    assert_counts(assert_exit(0, follow_advice(message, "--from-start")), ALL);
    cr_assert_str_eq(program_wait(start("psql", "-At", other, "-c", "SELECT count(*) FROM rows"))->out,
                     "200\n");
}

Test(basis_job, another_writer_mode_or_key_is_refused)
{
    sql("ALTER TABLE rows ADD PRIMARY KEY (id), ADD UNIQUE (name)");
    given_half_load(LOAD_WITH("'table':'rows','mode':'ignore','key':'id'"));

    assert_refusal(run_job(LOAD_WITH("'table':'rows','mode':'upsert','key':'id'")),
                   "the writer's \"mode\" was \"ignore\" then, and is \"upsert\" now");
    assert_refusal(run_job(LOAD_WITH("'table':'rows','mode':'ignore','key':'name'")),
                   "the writer's \"key\" was [\"id\"]");
    cr_assert_null(strstr(
        assert_refusal(run_job(STEPS("{'name':'load'," READ_ROWS ",'write':{'type':'csv','path':'out.csv'}}"),
                               "--resume"),
                       "the writer's \"type\""),
        "--resume"));
    const char *message = assert_refusal(
        run_job(STEPS("{'name':'load'," READ_ROWS
                      ",'write':{'type':'sql','sql':'INSERT INTO rows VALUES (:id, :name)'}}")),
        "the writer's \"type\" was \"table\" then, and is \"sql\" now");

    assert_all_rows(100);
    assert_counts(assert_exit(0, follow_advice(message, "--resume")), ALL);
    assert_all_rows(200);
}

#define COPY_BY(key, sql)                                                                                    \
    STEPS("{'name':'load','read':{'type':'query','sql':'" sql "','key':'" key "'},'chunk':100," WRITE_ROWS   \
          "}")

Test(basis_job, a_query_may_change_but_not_its_key)
{
    sql("CREATE TABLE source AS SELECT id, 'row ' || id AS name FROM generate_series(1, 200) AS id");
    given_half_load(COPY_BY("id", "TABLE source"));

    assert_refusal(run_job(COPY_BY("name", "TABLE source")), "the reader's \"key\" was \"id\" then");
    assert_contains(assert_exit(0, run_job(COPY_BY("id", "SELECT * FROM source")))->err,
                    "rows that were committed stay as they are");
    assert_all_rows(200);
}

#define RENAMED "{'name':'fill'," READ_ROWS "," WRITE_ROWS "}"

Test(basis_job, resume_gives_a_renamed_step_its_checkpoint)
{
    assert_exit(1, run_job(STEPS(LOAD_ROWS)));
    const char *message = assert_refusal(
        run_job(STEPS(RENAMED)),
        "step \"load\": 100 rows were committed, but the job has no such step any more, and \"fill\" is new");

    assert_exit(1, follow_advice(message, "--resume"));
    half_load_mend();
    assert_counts(assert_exit(0, run_job(STEPS(RENAMED))), ALL);
    assert_all_rows(200);
}

Test(basis_job, from_start_counts_a_renamed_step_from_zero)
{
    given_half_load(STEPS(LOAD_ROWS));
    assert_refusal(run_job(STEPS(RENAMED ",{'name':'more'," READ_ROWS "," WRITE_ROWS "}"), "--resume"),
                   "several new ones");
    sql("TRUNCATE rows");

    assert_counts(assert_exit(0, run_job(STEPS(RENAMED), "--from-start")), ALL);
    assert_all_rows(200);
}

Test(basis_job, from_start_does_not_count_a_step_that_has_no_successor)
{
    given_half_load(STEPS(LOAD_ROWS));
    sql("CREATE TABLE other (LIKE rows)");

    assert_counts(assert_exit(0, run_job(STEPS("{'name':'fill'," READ_ROWS
                                               ",'write':{'type':'table','table':'other'}}"),
                                         "--from-start")),
                  ALL);
}

Test(basis_job, a_completed_step_does_not_load_again_under_a_new_name)
{
    half_load_mend();
    assert_exit(1, run_job(STEPS(LOAD_ROWS "," MERGE)));
    sql("CREATE TABLE final (LIKE rows)");

    assert_counts(assert_exit(0, follow_advice(assert_refusal(run_job(STEPS(RENAMED "," MERGE)), "200 rows"),
                                               "--resume")),
                  ALL);
    assert_all_rows(200);
}

Test(basis_job, a_refused_step_is_routed_as_a_failure)
{
    const char *job = BEFORE("DELETE FROM rows WHERE id = 100") "," STEPS(
        "{'name':'load'," READ_ROWS "," WRITE_ROWS ",'on':{'FAILED':'alert','*':'$end'}},"
        "{'name':'alert','task':" SQL_TASK("SELECT 1") ",'on':{'*':'$fail'}}");

    given_half_load(job);
    assert_refusal(run_job(job), "1 of a sample of 3");
    cr_assert_str_eq(latest_steps(), "job.before=COMPLETED load=REFUSED alert=COMPLETED");
}

Test(basis_job, a_raised_skip_limit_holds_for_later_restarts)
{
    sql("ALTER TABLE rows ADD CHECK (id <> 150), ADD CONSTRAINT fussy CHECK (id <> 160)");
    assert_exit(1, run_job(STEPS(LOAD_ROWS)));
    assert_exit(1, tranche("restart", "1", "--skip-limit", "2"));
    assert_exit(1, tranche("restart", "2"));
    sql("ALTER TABLE rows DROP CONSTRAINT fussy");

    assert_counts(assert_exit(0, run_job(STEPS(LOAD_ROWS))), "read=200 written=198 filtered=0 skipped=2");
    assert_exit(1, run_job(STEPS(LOAD_ROWS), "--again"));
}
