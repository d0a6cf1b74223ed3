#include "tests/support/rows.h"

TestSuite(example_flows, .init = database_up, .fini = database_down);

/* Creates an example's tables, and returns its job file. */
static const char *given_example(const char *name)
{
    sql(file_text(source_path(text_of("examples/%s/schema.sql", name))));
    return source_path(text_of("examples/%s/job.json", name));
}

Test(example_flows, people_needs_no_broker)
{
    g_unsetenv("TRANCHE_BROKERS");

    assert_counts(assert_exit(0, tranche("run", given_example("people"), "--json")),
                  "read=3 written=2 filtered=1 skipped=0");
    assert_query("SELECT first_name, last_name FROM people ORDER BY id", "SILVER|BIRCH\nRED|CEDAR");
}

Test(example_flows, import_fails_and_alerts_twice_then_is_fixed_and_resumes)
{
    const char *job = given_example("import-and-alert");

    given_file("payments.csv", file_text(source_path("examples/import-and-alert/payments.csv")));
    for (int attempt = 0; attempt < 2; attempt++) {
        assert_contains(assert_exit(1, tranche("run", job, "file=payments.csv"))->err,
                        "payments.csv:4: column \"amount\"");
        cr_assert_str_eq(latest_steps(), "load=FAILED alert=COMPLETED");
    }
    edit_file("payments.csv", "twelve", "12.00");

    assert_exit(0, tranche("run", job, "file=payments.csv"));
    cr_assert_str_eq(latest_steps(), "load=COMPLETED clean-up=COMPLETED");
    assert_query("SELECT count(*), sum(amount) FROM payments", "4|44.24");
    assert_query("SELECT execution_id FROM alerts ORDER BY 1", "1\n2");
    cr_assert_not(g_file_test("payments.csv", G_FILE_TEST_EXISTS));
    assert_exit(3, tranche("run", job, "file=payments.csv"));
}

Test(example_flows, end_of_day_takes_springs_command_line)
{
    const char *job = given_example("end-of-day");

    assert_counts(assert_exit(0, tranche("run", job, "run.date=2026-01-31", "chunk.size=500,java.lang.Long",
                                         "output.dir=out", "--json")),
                  "read=1200 written=1200 filtered=0 skipped=0");
    cr_assert(g_str_has_prefix(file_text("out/trades-20260131.csv"), "id,amount,settled\n1,0.25,t"));
    assert_query("SELECT commit_count FROM tranche.batch_step_execution WHERE step_name = 'report'", "3");
    assert_exit(3, tranche("run", job, "run.date=2026-01-31", "output.dir=elsewhere"));
}

Test(example_flows, football_loads_two_files_in_parallel_and_sums_them_up)
{
    const char *players = sample_path("spring-batch/football/player.csv");
    const char *games = sample_path("spring-batch/football/games.csv");

    assert_exit(0, tranche("run", given_example("football"), text_of("players=%s", players),
                           text_of("games=%s", games)));
    assert_query("SELECT count(*), sum(birth_year) FROM players", "4320|8451374");
    assert_query("SELECT count(*), sum(passing_yards) FROM games", "56377|1320538");
    assert_query("SELECT count(*), sum(passing_yards) FROM seasons", "5939|1320538");
}
