#include "tests/support/rows.h"
#include "worker/cli/command.h"

TestSuite(cli, .init = database_up, .fini = database_down);

Test(cli, every_command_has_help)
{
    const char *overview = assert_exit(0, tranche("--help"))->out;

    for (const Command *const *command = COMMANDS; *command; command++) {
        assert_contains(overview, (*command)->summary);
        assert_contains(assert_exit(0, tranche((*command)->name, "--help"))->out, "TRANCHE_DB");
    }
}

Test(cli, wrong_usage_exits_2)
{
    assert_contains(assert_exit(2, tranche("improt"))->err, "did you mean \"import\"?");
    assert_contains(assert_exit(2, tranche("import", "a.csv"))->err, "usage: tranche import FILE TABLE");
    assert_contains(assert_exit(2, tranche("status", "--verbose"))->err, "--verbose");
    assert_contains(assert_exit(2, tranche("status", "one"))->err, "not \"one\"");
    assert_contains(assert_exit(2, tranche("status", "--lease", "soon"))->err, "--lease");
    assert_contains(assert_exit(2, tranche("status", "--schema", "a\";b"))->err, "--schema");
    assert_contains(assert_exit(2, tranche("import", "a.csv", "t", "--set", "delimeter=;"))->err,
                    "did you mean \"delimiter\"?");
}

Test(cli, without_a_database_it_says_so)
{
    assert_contains(assert_exit(2, start("env", "-i", TRANCHE_BINARY, "history"))->err,
                    "no database is configured");
}

Test(cli, broken_connection_string_is_not_repeated)
{
    static const char *const strings[] = {
        "host=/absent password=hunter2 hunter3", "postgresql://me:hunter%zz@%2Fabsent/db",
        "postgresql://me:hun@ter2@%2Fabsent/db", "host=/absent password=hunter2"};

    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++) {
        Program *run = tranche("history", "--db", strings[i]);

        cr_assert_neq(run->status, 0);
        cr_assert(!strstr(run->err, "hun") && !strstr(run->err, "ter2"), "%s", run->err);
    }
}

Test(cli, schema_and_prefix_choose_the_repository)
{
    sql(ROWS_TABLE);
    assert_contains(assert_exit(1, tranche("history", "--migrate", "never"))->err, "run `tranche migrate`");
    assert_exit(
        0, tranche("import", given_rows(2), "rows", "--schema", "Night-Shift", "--table-prefix", "JOBS_"));

    assert_query("SELECT status FROM \"Night-Shift\".jobs_job_execution", "COMPLETED");
    assert_query("SELECT to_regnamespace('tranche')", "NULL");
    assert_contains(assert_exit(2, tranche("history", "--schema", "Night-Shift"))->err,
                    "has the table prefix \"jobs_\"");
}

Test(cli, newer_repository_is_refused)
{
    assert_contains(assert_exit(0, tranche("migrate"))->out, "is now at version");
    assert_contains(assert_exit(0, tranche("migrate"))->out, "is already at version");
    sql("INSERT INTO tranche.tranche_migration VALUES (999, 'batch_')");

    assert_contains(assert_exit(1, tranche("history"))->err, "has version 999");
}

Test(cli, history_pages_and_status_says_why_auto_did_not_split)
{
    sql("CREATE TABLE rows (serial serial, id int, name text)");
    given_rows(2);
    for (int i = 0; i < 3; i++)
        assert_exit(0, tranche("import", "rows.csv", "rows", "--again"));

    cr_assert_eq(context_long(program_json(tranche("history", "--limit", "1", "--json")), "execution_id", 0),
                 3);
    cr_assert_eq(context_long(program_json(tranche("history", "import-rows", "--before", "2", "--json")),
                              "execution_id", 0),
                 1);
    cr_assert_str_empty(assert_exit(0, tranche("history", "other"))->out);
    assert_contains(assert_exit(0, tranche("status", "2"))->out, "load: not split: ");
}
