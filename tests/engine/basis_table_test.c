/* What happens to the table between a load's failure and its restart. */
#include "tests/support/half_load.h"

TestSuite(basis_table, .init = half_load_up, .fini = database_down);

#define ALL "read=200 written=200 filtered=0 skipped=0"
#define import_rows(...) tranche("import", "rows.csv", "rows", "--chunk", "100", "--json", ##__VA_ARGS__)

static void given_half_load(void)
{
    assert_exit(1, import_rows());
    assert_all_rows(100);
    half_load_mend();
}

Test(basis_table, a_truncated_table_is_refused_until_the_load_starts_over)
{
    given_half_load();
    sql("TRUNCATE rows");

    cr_assert_str_eq(
        assert_refusal(import_rows(), ""),
        "step \"load\": 100 rows were committed, but table public.rows is empty now. "
        "`tranche restart 2 --from-start` loads all the input, so committed rows that are still in the "
        "table would be loaded again; `tranche restart 2 --resume` goes on after them.");
    const char *message = assert_refusal(import_rows("--again"), "is empty now");

    assert_query("SELECT count(*) FROM rows", "0");
    assert_exit(2, import_rows("--from-start", "--resume"));
    assert_counts(assert_exit(0, follow_advice(message, "--from-start")), ALL);
    assert_all_rows(200);
}

Test(basis_table, an_answer_is_for_one_execution)
{
    assert_exit(1, import_rows());
    sql("DELETE FROM rows");
    assert_exit(1, import_rows("--from-start"));
    assert_exit(1, tranche("restart", "2"));
    assert_all_rows(100);
    sql("DELETE FROM rows");

    assert_exit(1, follow_advice(assert_refusal(import_rows(), "is empty now"), "--resume"));
    sql("ALTER TABLE rows DROP CONSTRAINT picky, ADD CONSTRAINT picky CHECK (id <> 151)");
    assert_exit(1, import_rows("--chunk", "50"));
    sql("DELETE FROM rows");
    half_load_mend();
    assert_counts(
        assert_exit(0, follow_advice(assert_refusal(import_rows(), "150 rows were committed"), "--resume")),
        ALL);
    assert_query("SELECT min(id), count(*) FROM rows", "151|50");
}

Test(basis_table, from_start_forgets_the_rejects)
{
    sql("ALTER TABLE rows ADD CONSTRAINT fussy CHECK (id <> 7)");
    assert_exit(1, import_rows("--skip-limit", "1"));
    sql("TRUNCATE rows; ALTER TABLE rows DROP CONSTRAINT fussy, DROP CONSTRAINT picky");

    assert_counts(assert_exit(0, import_rows("--from-start")), ALL);
    assert_query("SELECT count(*) FROM tranche.tranche_reject", "0");
    assert_all_rows(200);
}

Test(basis_table, a_table_that_create_has_just_made_gets_everything)
{
    given_half_load();
    sql("DROP TABLE rows");
    Program *run = assert_exit(0, import_rows("--create"));

    assert_counts(run, ALL);
    assert_contains(run->err, "the table has just been made, so the step starts over");
    assert_all_rows(200);
}

Test(basis_table, other_rows_do_not_pass_for_the_committed_ones)
{
    sql("ALTER TABLE rows ADD PRIMARY KEY (id)");
    given_half_load();

    sql("DELETE FROM rows; INSERT INTO rows VALUES (1000, 'other')");
    assert_refusal(import_rows(), "in table public.rows 3 of a sample of 3 of them are gone or changed");
    sql("TRUNCATE rows; INSERT INTO rows SELECT generate_series(1, 100), 'other'");
    assert_refusal(import_rows(),
                   "table public.rows has since been truncated, rewritten or made anew, and 3 of");
    sql("UPDATE rows SET name = 'row ' || id; DELETE FROM rows WHERE id = 7");
    assert_refusal(import_rows(), "only 99 rows are left");
    sql("INSERT INTO rows VALUES (7, 'row 7')");
    assert_counts(assert_exit(0, import_rows()), ALL);
    assert_all_rows(200);
}

Test(basis_table, an_upsert_notices_a_restored_backup)
{
    sql("ALTER TABLE rows ADD PRIMARY KEY (id); INSERT INTO rows SELECT generate_series(1, 100), 'old';"
        "CREATE TABLE backup AS TABLE rows");
    assert_exit(1, import_rows("--mode", "upsert"));
    half_load_mend();
    sql("TRUNCATE rows; INSERT INTO rows TABLE backup");

    assert_exit(
        0, follow_advice(assert_refusal(import_rows("--mode", "upsert"), "gone or changed"), "--from-start"));
    assert_query("SELECT count(*) FROM rows WHERE name = 'row ' || id", "200");
}

Test(basis_table, rewriting_the_table_needs_no_flag)
{
    g_autoptr(GString) csv = g_string_new("id,name,price,ratio,day,at,code,doc\n");

    for (int i = 1; i <= 200; i++)
        g_string_append_printf(csv, "%d,row %d,%d.126,0.%d,2026-03-04,2026-03-04T05:06:07.89Z,,{}\n", i, i, i,
                               i);
    given_file("rows.csv", csv->str);
    sql("ALTER TABLE rows ADD price numeric(8, 2), ADD ratio real, ADD day date, ADD at timestamptz(0), ADD "
        "code char(3), ADD doc json");
    assert_exit(1, import_rows());
    sql("VACUUM FULL rows");
    assert_exit(1, import_rows());
    half_load_mend();
    sql("ALTER TABLE rows ALTER id TYPE bigint, ALTER name TYPE text, ALTER price TYPE numeric(12, 4), ALTER "
        "ratio TYPE float8, "
        "ALTER day TYPE timestamp, ALTER at TYPE timestamptz(6), ALTER code TYPE text, ALTER doc TYPE jsonb");

    assert_counts(assert_exit(0, import_rows()), ALL);
    assert_all_rows(200);
    assert_query(
        "SELECT count(*) FROM tranche.batch_step_execution_context WHERE short_context LIKE '%row 1%'", "0");
}

Test(basis_table, a_dump_restored_into_another_database_needs_no_flag)
{
    const char *restored = given_database("restored");

    given_half_load();
    assert_exit(0, program_wait(start(
                       "bash", "-c", "set -o pipefail; pg_dump \"$TRANCHE_DB\" | psql -q \"$0\"", restored)));

    assert_counts(assert_exit(0, import_rows("--db", restored)), ALL);
    cr_assert_str_eq(
        program_wait(start("psql", "-At", restored, "-c", "SELECT count(*), count(DISTINCT id) FROM rows"))
            ->out,
        "200|200\n");
}

Test(basis_table, a_partition_may_be_added_but_not_truncated)
{
    sql("DROP TABLE rows; CREATE TABLE rows (id int, name text) PARTITION BY RANGE (id);"
        "CREATE TABLE a PARTITION OF rows FOR VALUES FROM (1) TO (11);"
        "CREATE TABLE b PARTITION OF rows FOR VALUES FROM (11) TO (101)");
    assert_exit(1, import_rows());
    sql("CREATE TABLE c PARTITION OF rows FOR VALUES FROM (101) TO (151)");
    assert_exit(1, import_rows("--chunk", "50"));
    assert_all_rows(150);
    sql("CREATE TABLE d PARTITION OF rows DEFAULT; TRUNCATE c");

    assert_refusal(import_rows(), "150 rows were committed, but table public.rows has since been truncated");
}

Test(basis_table, a_repair_does_not_forget_the_witnesses)
{
    assert_exit(1, import_rows());
    edit_file("rows.csv", "row 200", "row 200!");
    assert_exit(1, import_rows());
    sql("TRUNCATE rows; INSERT INTO rows SELECT generate_series(1, 100), 'other'");

    assert_refusal(import_rows(), "3 of a sample of 3");
}

Test(basis_table, the_table_behind_a_view_is_watched)
{
    sql("CREATE VIEW seen AS TABLE rows");
    assert_exit(1, tranche("import", "rows.csv", "seen", "--chunk", "100"));
    sql("TRUNCATE rows; INSERT INTO rows VALUES (0, 'other')");

    assert_refusal(tranche("restart", "1", "--json"), "table public.seen has since been truncated");
}

Test(basis_table, a_role_that_only_inserts_goes_on_unless_the_table_is_truncated)
{
    const char *job =
        "'steps':[{'name':'load'," READ_ROWS ",'write':{'type':'table','table':'rows','connection':'own'}}]";

    sql("CREATE SCHEMA tranche; GRANT ALL ON SCHEMA tranche TO pg_monitor; GRANT INSERT ON rows TO "
        "pg_monitor");
    g_setenv("TRANCHE_DB_OWN", text_of("%s options='-c role=pg_monitor'", g_getenv("TRANCHE_DB")), TRUE);
    assert_exit(1, run_job(job));
    assert_exit(1, run_job(job));
    sql("VACUUM FULL rows");
    assert_refusal(run_job(job), "it cannot be told whether they are still there");
    sql("TRUNCATE rows");
    assert_refusal(run_job(job), "is empty now");
}

Test(basis_table, a_drained_table_is_not_looked_at)
{
    const char *job =
        "'steps':[{'name':'load'," READ_ROWS ",'write':{'type':'table','table':'rows','drained':true}}]";

    assert_exit(1, run_job(job));
    half_load_mend();
    sql("TRUNCATE rows");

    assert_counts(assert_exit(0, run_job(job)), ALL);
    assert_query("SELECT min(id), count(*) FROM rows", "101|100");
}

Test(basis_table, each_table_of_several_writers_is_watched)
{
    const char *job = "'steps':[{'name':'load'," READ_ROWS
                      ",'write':[{'type':'table','table':'rows'},{'type':'table','table':'copy'}]}]";

    sql("CREATE TABLE copy (id int, name text)");
    assert_exit(1, run_job(job));
    half_load_mend();
    sql("TRUNCATE copy");
    const char *message = assert_refusal(run_job(job), "table public.copy is empty now");

    sql("TRUNCATE rows");
    assert_counts(assert_exit(0, follow_advice(message, "--from-start")), ALL);
    assert_query("SELECT count(*) FROM rows JOIN copy USING (id)", "200");
}

Test(basis_table, from_start_replaces_a_staging_table_that_has_lost_rows)
{
    assert_exit(1, import_rows("--atomic"));
    const char *staging =
        sql("SELECT oid::regclass FROM pg_class WHERE relname LIKE 'stage%' AND relkind = 'r'");

    half_load_mend();
    sql(text_of("DROP TABLE %s", staging));
    assert_contains(assert_exit(1, import_rows("--atomic"))->err,
                    "holds 100 rows instead of 200; restart the job with --from-start");
    assert_counts(assert_exit(0, import_rows("--atomic", "--from-start")), ALL);
    assert_all_rows(200);
}

Test(basis_table, a_checkpoint_without_a_basis_adopts_one)
{
    assert_exit(1, import_rows());
    sql("UPDATE tranche.tranche_load SET plan = plan::jsonb #- '{writer,basis}';"
        "UPDATE tranche.batch_step_execution_context SET short_context = "
        "short_context::jsonb - '{write.rows,write.witnesses,write.chunks,write.planned_by}'::text[]");
    sql("CREATE TABLE backup AS TABLE rows; DELETE FROM rows");
    assert_refusal(import_rows(), "is empty now");
    sql("INSERT INTO rows TABLE backup");
    assert_exit(1, import_rows());

    sql("TRUNCATE rows; INSERT INTO rows VALUES (0, 'other')");
    assert_refusal(import_rows(), "has since been truncated");
}
