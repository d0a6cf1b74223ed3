#include "tests/support/rows.h"

#include <signal.h>

TestSuite(operator, .init = database_up, .fini = database_down);

static Program *held_import(void)
{
    sql(ROWS_TABLE);
    given_rows(1000);
    gate_close_at(350);
    Program *run = start_tranche("import", "rows.csv", "rows", "--chunk", "100");

    gate_await_arrival();
    return run;
}

Test(operator, stop_cancels_a_long_statement_and_restart_goes_on)
{
    Program *run = held_import();

    cr_assert_str_eq(assert_exit(0, tranche("stop", "1"))->out, "Execution 1 of import-rows is STOPPING.\n");
    assert_exit(5, run);
    cr_assert_str_eq(latest_steps(), "load=STOPPED");
    assert_all_rows(300);
    assert_contains(assert_exit(1, tranche("stop", "1"))->err, "execution 1 is not running: it is STOPPED");

    gate_open();
    assert_exit(0, tranche("restart", "1"));
    assert_all_rows(1000);
}

Test(operator, signal_stops_a_run)
{
    assert_exit(5, program_signal(held_import(), SIGTERM));
    assert_query("SELECT status, exit_code FROM tranche.batch_job_execution", "STOPPED|STOPPED");

    gate_open();
    assert_exit(0, tranche("import", "rows.csv", "rows"));
    assert_all_rows(1000);
}

Test(operator, stop_ends_waiting_partitions_too)
{
    sql(ROWS_TABLE);
    gate_close_at(1);
    Program *run = start_tranche("import", given_rows(1000), "rows", "--partitions", "3", "--slots", "1");

    gate_await_arrival();
    assert_exit(0, tranche("stop", "1"));
    assert_exit(5, run);
    cr_assert_str_eq(latest_steps(),
                     "load=STOPPED load:partition0=STOPPED load:partition1=STOPPED load:partition2=STOPPED");
    gate_open();
    assert_exit(0, tranche("restart", "1"));
    assert_all_rows(1000);
}

Test(operator, running_execution_refuses_each_command_in_its_own_words)
{
    Program *run = held_import();

    assert_contains(assert_exit(4, tranche("import", "rows.csv", "rows"))->err,
                    "is already running with these parameters, as execution 1");
    assert_contains(assert_exit(4, tranche("restart", "1"))->err, "is already running");
    assert_contains(assert_exit(4, tranche("abandon", "1"))->err,
                    "execution 1 is still running; `tranche stop 1` first");
    assert_contains(assert_exit(4, tranche("recover", "1"))->err, "which is alive");
    cr_assert_str_eq(assert_exit(0, tranche("recover"))->out, "No execution needs recovery.\n");
    assert_contains(assert_exit(2, tranche("stop", "9"))->err, "there is no execution 9");
    assert_counts(assert_exit(0, tranche("status", "--json")), "read=300 written=300 filtered=0 skipped=0");

    gate_open();
    assert_exit(0, run);
    assert_contains(assert_exit(3, tranche("abandon", "1"))->err,
                    "execution 1 is COMPLETED; there is nothing to abandon");
    assert_contains(assert_exit(1, tranche("recover", "1"))->err,
                    "execution 1 needs no recovery: it is COMPLETED");
}

Test(operator, recover_fails_a_dead_run_and_abandon_counts_what_stays)
{
    program_wait(program_signal(held_import(), SIGKILL));

    await(strcmp(tranche("recover")->out, "Execution 1 of import-rows is FAILED.\n") == 0);
    cr_assert_str_eq(latest_steps(), "load=FAILED");
    cr_assert_str_eq(assert_exit(0, tranche("abandon", "1"))->out,
                     "Execution 1 of import-rows is ABANDONED; 300 rows that it wrote stay behind.\n");
    assert_contains(assert_exit(3, tranche("restart", "1"))->err, "was abandoned");
    assert_contains(assert_exit(3, tranche("import", "rows.csv", "rows"))->err, "was abandoned");

    gate_open();
    sql("TRUNCATE rows");
    assert_exit(0, tranche("import", "rows.csv", "rows", "--again"));
    assert_all_rows(1000);
}

Test(operator, abandon_removes_what_was_staged)
{
    const char *staging = "SELECT count(*) FROM pg_tables WHERE tablename ~ '[0-9a-f]{32}'";

    sql(ROWS_TABLE);
    edit_file(given_rows(1000), "\n550,", "\nxx,");
    assert_exit(1, tranche("import", "rows.csv", "rows", "--atomic", "--chunk", "100"));
    assert_exit(1, tranche("restart", "1"));
    cr_assert_str_neq(sql(staging), "0");

    assert_contains(assert_exit(1, tranche("restart", "1"))->err,
                    "has been restarted before; its instance's latest is 2");
    assert_contains(assert_exit(1, tranche("abandon", "1"))->err, "its instance's latest is 2");
    assert_contains(assert_exit(0, tranche("abandon", "2"))->out, "; 0 rows that it wrote stay behind.");
    assert_query(staging, "0");
}
