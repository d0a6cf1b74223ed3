#include "tests/support/rows.h"

static void rows_up(void)
{
    database_up();
    sql(ROWS_TABLE);
}

TestSuite(identity, .init = rows_up, .fini = database_down);

static Program *load(const char *path, const char *records, const char *mode)
{
    return tranche("import", given_file(path, text_of("id,name\n%s", records)), "rows", "--mode", mode,
                   "--chunk", "1", "--json");
}

Test(identity, same_content_sent_again_is_already_complete)
{
    assert_exit(0, load("a.csv", "1,ash\n", "append"));
    assert_exit(0, load("a.csv", "2,birch\n", "append"));

    Program *again = assert_exit(3, load("a.csv", "1,ash\n", "append"));

    cr_assert_str_eq(context_string(program_json(again), "exit_code"), "NOOP");
    assert_contains(again->err, "already complete: instance 1 loaded the same content from this path");
    assert_exit(3, tranche("import", "a.csv", "rows"));
    assert_query("SELECT count(*) FROM tranche.batch_job_execution", "3");
    assert_all_rows(2);

    sql("TRUNCATE rows");
    assert_exit(0, tranche("import", "a.csv", "rows", "--again"));
    assert_all_rows(1);
}

Test(identity, upsert_compares_with_the_latest_load_only)
{
    assert_exit(0, load("a.csv", "1,ash\n", "upsert"));
    assert_exit(0, load("a.csv", "1,birch\n", "upsert"));
    assert_exit(0, load("a.csv", "1,ash\n", "upsert"));
    assert_exit(3, load("a.csv", "1,ash\n", "upsert"));
    assert_query("SELECT name FROM rows", "ash");
}

Test(identity, upload_that_was_cut_short_is_not_appended_twice)
{
    assert_exit(0, load("a.csv", "1,ash\n2,bi", "append"));

    for (int attempt = 0; attempt < 2; attempt++)
        assert_contains(assert_exit(1, load("a.csv", "1,ash\n2,birch\n3,cedar\n", "append"))->err,
                        "begins with the 18 bytes that instance 1 has already appended");
    assert_all_rows(2);
    assert_exit(0, load("a.csv", "3,cedar\n", "append"));
    assert_all_rows(3);
}

Test(identity, file_that_had_no_records_does_not_block_the_next)
{
    assert_exit(0, load("a.csv", "", "append"));
    assert_exit(0, load("a.csv", "1,ash\n", "append"));
    assert_all_rows(1);
}

Test(identity, old_load_does_not_restart_over_a_newer_one)
{
    assert_exit(1, load("monday.csv", "1,old\nx,bad\n2,old\n", "upsert"));
    assert_exit(0, load("tuesday.csv", "1,new\n2,new\n", "upsert"));

    assert_contains(assert_exit(1, load("monday.csv", "1,old\n2,old\n", "upsert"))->err,
                    "would put old data over new");
    assert_contains(assert_exit(1, tranche("restart", "1"))->err, "would put old data over new");
    assert_query("SELECT DISTINCT name FROM rows", "new");
}

Test(identity, new_file_does_not_pass_for_the_one_that_a_completed_step_loaded)
{
    given_job("{'name': 'j', 'parameters': {'file': {'type': 'file'}}, 'steps': ["
              "{'name': 'load', 'read': {'type': 'csv', 'path': '${file}'}, 'write': {'type': 'table', "
              "'table': 'rows'}},"
              "{'name': 'then', 'task': {'type': 'sql', 'sql': 'SELECT FROM later'}}]}");
    given_file("a.csv", "id,name\n1,ash\n");
    assert_exit(1, tranche("run", "j", "file=a.csv"));
    sql("CREATE TABLE later ()");
    given_file("a.csv", "id,name\n2,birch\n");

    assert_contains(assert_exit(1, tranche("run", "j", "file=a.csv"))->err,
                    "has changed since step \"load\" loaded it");
    assert_exit(0, tranche("restart", "2"));
    assert_all_rows(1);
    assert_exit(0, tranche("run", "j", "file=a.csv"));
    assert_all_rows(2);
}

Test(identity, file_that_changes_while_it_loads_fails_the_step)
{
    given_rows(1000);
    gate_close_at(150);
    Program *run = start_tranche("import", "rows.csv", "rows", "--chunk", "100");

    gate_await_arrival();
    FILE *file = fopen("rows.csv", "a");

    cr_assert(file && fputs("1001,late\n", file) >= 0 && fclose(file) == 0);
    gate_open();

    assert_contains(assert_exit(1, run)->err, "changed");
    assert_exit(0, tranche("import", "rows.csv", "rows"));
    assert_all_rows(1001);
}
