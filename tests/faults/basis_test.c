/* What happens to the table while it is being loaded. */
#include "tests/support/half_load.h"
#include "tests/support/servers.h"

#define ALL "read=4000 written=4000 filtered=0 skipped=0"
#define AT_THE_GATE "BEFORE UPDATE ON tranche.batch_step_execution FOR EACH ROW WHEN (NEW.write_count = 500)"

static void rows_up(const char *kind)
{
    given_rows(4000);
    sql(text_of("CREATE %s TABLE rows (id int, name text)", kind));
    assert_exit(0, tranche("migrate"));
}

static void logged_up(void)
{
    database_up();
    rows_up("");
}

static void unlogged_up(void)
{
    folder_up();
    server_start(SERVER_POSTGRES);
    rows_up("UNLOGGED");
}

TestSuite(basis_live, .init = logged_up, .fini = database_down);
TestSuite(basis_crash, .init = unlogged_up, .fini = folder_down);

/* Returns once a range has committed 400 rows and waits to commit more. */
static Program *start_import(const char *partitions)
{
    given_barrier("gate", AT_THE_GATE);
    barrier_close("gate");
    Program *run =
        start_tranche("import", "rows.csv", "rows", "--chunk", "100", "--partitions", partitions, "--json");

    await_barrier("gate");
    return run;
}

/* The statement needs the table to itself, so it runs between two chunks. */
static void interpose(const char *statement)
{
    Program *psql = start("psql", g_getenv("TRANCHE_DB"), "-c", statement);

    await_query(
        "SELECT count(*) FROM pg_locks WHERE relation = 'rows'::regclass AND mode = 'AccessExclusiveLock'",
        "1");
    barrier_open("gate");
    assert_exit(0, program_wait(psql));
}

Test(basis_live, a_load_whose_table_is_truncated_does_not_complete)
{
    Program *run = start_import("4");

    interpose("TRUNCATE rows");
    const char *message = assert_refusal(program_wait(run), "table public.rows ");

    sql("TRUNCATE rows");
    assert_counts(assert_exit(0, follow_advice(message, "--from-start")), ALL);
    assert_all_rows(4000);
}

Test(basis_live, a_load_whose_table_is_rewritten_completes)
{
    Program *run = start_import("1");

    interpose("VACUUM FULL rows");
    assert_counts(assert_exit(0, program_wait(run)), ALL);
    cr_assert_str_eq(latest_steps(), "load=REPLAN load=COMPLETED");
    assert_all_rows(4000);
}

Test(basis_live, a_run_without_a_repository_notices_too)
{
    given_barrier("gate", "BEFORE INSERT ON rows FOR EACH ROW WHEN (NEW.id = 450)");
    barrier_close("gate");
    Program *run = start_tranche("import", "rows.csv", "rows", "--chunk", "100", "--partitions", "1",
                                 "--repo", "memory", "--json");

    await_barrier("gate");
    interpose("TRUNCATE rows");
    assert_refusal(program_wait(run),
                   "4000 rows were committed, but table public.rows has since been truncated");
}

Test(basis_live, a_takeover_goes_on_while_a_consumer_drains_the_table)
{
    Program *run = start_import("1");

    sql("CREATE TABLE taken AS TABLE rows; DELETE FROM rows");
    sql(text_of("SELECT pg_terminate_backend(%s)", barrier_waiter("gate")));
    barrier_open("gate");

    assert_counts(assert_exit(0, program_wait(run)), ALL);
    sql("INSERT INTO rows TABLE taken");
    assert_all_rows(4000);
}

static void crash(void)
{
    server_crash(SERVER_POSTGRES);
    server_start(SERVER_POSTGRES);
    /* The test's own connection notices, and is opened again for the next statement. */
    db_exec(test_db(), "", NULL);
}

static void assert_survives_a_crash(const char *partitions)
{
    Program *run = start_import(partitions);

    crash();
    assert_counts(assert_exit(0, program_wait(run)), ALL);
    assert_contains(
        run->err,
        "table public.rows is unlogged and lost its rows when PostgreSQL crashed, so the step starts over");
    assert_all_rows(4000);
}

Test(basis_crash, a_load_into_an_unlogged_table_starts_over)
{
    assert_survives_a_crash("1");
}

Test(basis_crash, so_do_all_its_partitions)
{
    assert_survives_a_crash("4");
}

Test(basis_crash, so_does_a_completed_step_whose_rows_the_next_one_needs)
{
    sql("CREATE TABLE final (LIKE rows)");
    given_barrier("gate", "BEFORE INSERT ON final FOR EACH STATEMENT");
    barrier_close("gate");
    Program *run =
        start_tranche("run",
                      given_job("{'name':'j','steps':[" LOAD_ROWS
                                ",{'name':'merge','task':" SQL_TASK("INSERT INTO final TABLE rows") "}]}"),
                      "--json");

    await_barrier("gate");
    crash();
    assert_counts(assert_exit(0, program_wait(run)), ALL);
    assert_query("SELECT count(*), count(DISTINCT id) FROM final", "4000|4000");
}

Test(basis_crash, a_restart_starts_over_unless_some_rows_are_elsewhere)
{
    const char *both = "'steps':[{'name':'load'," READ_ROWS
                       ",'write':[{'type':'table','table':'rows'},{'type':'table','table':'logged'}]}]";

    sql("CREATE TABLE logged (LIKE rows); ALTER TABLE rows ADD CONSTRAINT picky CHECK (id <> 101)");
    assert_exit(1, run_job(both));
    assert_exit(1, tranche("import", "rows.csv", "rows", "--chunk", "100", "--partitions", "1"));
    crash();
    half_load_mend();

    assert_refusal(run_job(both), "table public.rows is unlogged and lost its rows");
    sql("INSERT INTO rows VALUES (0, 'other')");
    assert_counts(assert_exit(0, tranche("restart", "2", "--json")), ALL);
    assert_query("SELECT count(*), count(DISTINCT id) FROM rows", "4001|4001");
}
