#include "tests/support/rows.h"

static void rows_up(void)
{
    database_up();
    sql("CREATE TABLE rows (id int, name text)");
}

TestSuite(restart, .init = rows_up, .fini = database_down);

#define import_rows(...) tranche("import", "rows.csv", "rows", "--chunk", "100", "--json", __VA_ARGS__)

Test(restart, failure_in_chunk_40_resumes_after_chunk_39)
{
    given_rows(5000);
    sql("ALTER TABLE rows ADD CONSTRAINT picky CHECK (id <> 3950)");

    assert_contains(assert_exit(1, import_rows("--partitions", "1"))->err, "rows.csv:3951: ");
    assert_all_rows(3900);
    sql("ALTER TABLE rows DROP CONSTRAINT picky");

    assert_counts(assert_exit(0, import_rows("--partitions", "1")),
                  "read=5000 written=5000 filtered=0 skipped=0");
    assert_all_rows(5000);
    assert_query("SELECT status, commit_count, read_count FROM tranche.batch_step_execution ORDER BY "
                 "step_execution_id",
                 "FAILED|39|3900\nCOMPLETED|11|1100");
}

Test(restart, runs_only_unfinished_partitions_and_the_manager_sums_them)
{
    given_rows(4000);
    sql("ALTER TABLE rows ADD CONSTRAINT picky CHECK (id <> 1500)");
    assert_exit(1, import_rows("--partitions", "4"));
    cr_assert_str_eq(latest_steps(), "load=FAILED load:partition0=COMPLETED load:partition1=FAILED "
                                     "load:partition2=COMPLETED load:partition3=COMPLETED");
    sql("ALTER TABLE rows DROP CONSTRAINT picky");

    assert_counts(assert_exit(0, tranche("restart", "1", "--json")),
                  "read=4000 written=4000 filtered=0 skipped=0");
    cr_assert_str_eq(latest_steps(), "load=COMPLETED load:partition1=COMPLETED");
    assert_all_rows(4000);
    assert_query("SELECT step_name = 'load', sum(write_count) FROM tranche.batch_step_execution GROUP BY 1",
                 "f|4000\nt|4000");
}

Test(restart, quoted_line_breaks_load_the_same_with_1_to_64_partitions)
{
    g_autoptr(GString) text = g_string_new("id,name\n");

    for (int id = 1; id <= 600; id++)
        g_string_append_printf(text, "%d,\"a\n%d,\"\"b\"\"\n\n%d,c\r\n\"\n", id, id + 1, id % 7);
    given_file("rows.csv", text->str);
    for (const int *partitions = (const int[]){1, 2, 3, 7, 16, 33, 64, 0}; *partitions; partitions++) {
        sql("TRUNCATE rows");
        assert_exit(0, import_rows("--again", "--partitions", text_of("%d", *partitions)));
        assert_all_rows(600);
        assert_query(
            "SELECT bool_and(name = format(E'a\\n%s,\"b\"\\n\\n%s,c\\r\\n', id + 1, id % 7)) FROM rows", "t");
    }
    assert_contains(latest_steps(), "load:partition63=COMPLETED");
}

static void fail_on_a_bad_line(void)
{
    edit_file(given_rows(4000), "\n1550,", "\nxx,");
    assert_contains(assert_exit(1, import_rows("--partitions", "4"))->err, "rows.csv:1551: column \"id\"");
}

Test(restart, fixed_line_lets_the_same_command_finish)
{
    fail_on_a_bad_line();
    edit_file("rows.csv", "\nxx,", "\n1550,");

    assert_counts(assert_exit(0, import_rows("--partitions", "4")),
                  "read=4000 written=4000 filtered=0 skipped=0");
    assert_all_rows(4000);
    assert_exit(3, import_rows("--partitions", "4"));
}

Test(restart, deleted_line_and_new_line_ends_do_too)
{
    fail_on_a_bad_line();
    edit_file("rows.csv", "xx,row 1550\n", "");
    edit_file("rows.csv", "\n", "\r\n");

    assert_counts(assert_exit(0, import_rows("--partitions", "3")),
                  "read=3999 written=3999 filtered=0 skipped=0");
    assert_query("SELECT count(*), count(DISTINCT id) FROM rows", "3999|3999");
    assert_exit(3, import_rows("--partitions", "4"));
}

Test(restart, file_may_be_repaired_several_times)
{
    edit_file(given_rows(3000), "50,", "5o,");
    for (int id = 50; id < 3000; id += 1000) {
        assert_exit(1, import_rows("--partitions", "2", "--skip-limit", "3"));
        for (int hundred = 0; hundred < 10; hundred++)
            edit_file("rows.csv", text_of("o,row %d\n", id + 100 * hundred),
                      text_of("0,row %d\n", id + 100 * hundred));
    }

    assert_counts(assert_exit(0, import_rows("--partitions", "2")),
                  "read=3000 written=3000 filtered=0 skipped=0");
    assert_all_rows(3000);
    cr_assert_str_empty(assert_exit(0, tranche("rejects", "4"))->out);
}

Test(restart, changed_loaded_bytes_are_refused_with_their_place)
{
    fail_on_a_bad_line();
    const char *before = sql("SELECT count(*) FROM rows");

    edit_file("rows.csv", "\nxx,", "\n1550,");
    edit_file("rows.csv", ",row 250\n", ",row 25O\n");
    assert_contains(assert_exit(2, import_rows("--partitions", "4"))->err,
                    "have changed since; the first are among lines 202 to 301 of ");
    assert_query("SELECT count(*) FROM rows", before);

    edit_file("rows.csv", ",row 25O\n", ",row 250\n");
    assert_exit(0, import_rows("--partitions", "4"));
    assert_all_rows(4000);
}

Test(restart, swapped_header_is_refused)
{
    fail_on_a_bad_line();
    edit_file("rows.csv", "id,name", "name,id");

    assert_contains(assert_exit(2, import_rows("--partitions", "4"))->err, "Put its header back");
}

Test(restart, load_that_published_nothing_starts_afresh)
{
    edit_file(given_rows(1000), "\n550,", "\nxx,");
    assert_exit(1, import_rows("--atomic"));
    given_rows(20);

    assert_counts(assert_exit(0, import_rows("--atomic")), "read=20 written=20 filtered=0 skipped=0");
    assert_all_rows(20);
    assert_query("SELECT count(*) FROM pg_tables WHERE tablename ~ '[0-9a-f]{32}'", "0");
}

Test(restart, half_appended_file_that_now_replaces_loads_whole)
{
    given_rows(1000);
    sql("ALTER TABLE rows ADD CONSTRAINT picky CHECK (id <> 550)");
    assert_exit(1, import_rows("--partitions", "1"));
    sql("ALTER TABLE rows DROP CONSTRAINT picky");

    assert_contains(assert_exit(2, import_rows("--atomic"))->err,
                    "\"atomic\" was false then, and is true now");
    assert_exit(2, import_rows("--mode", "replace"));
    assert_counts(assert_exit(0, import_rows("--mode", "replace", "--from-start")),
                  "read=1000 written=1000 filtered=0 skipped=0");
    assert_all_rows(1000);
}

Test(restart, uses_the_job_file_as_it_is_now)
{
    const char *job =
        given_job("{'name': 'j', 'steps': [{'name': 'a', 'task': {'type': 'sql', 'sql': 'SELECT 1/0'}}]}");

    assert_exit(1, tranche("run", job));
    edit_file(job, "1/0", "1/1");

    assert_exit(0, tranche("restart", "1"));
    assert_contains(assert_exit(3, tranche("restart", "2"))->err, "already complete");
}

Test(restart, column_that_changes_its_type_between_chunks_is_not_misread)
{
    given_rows(300);
    gate_close_at(50);
    Program *run = start_tranche("import", "rows.csv", "rows", "--chunk", "100");

    gate_await_arrival();
    Program *alter = start("psql", g_getenv("TRANCHE_DB"), "-c",
                           "DROP TRIGGER gate ON rows; ALTER TABLE rows ALTER id TYPE real");

    await_query("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = "
                "'relation'",
                "1");
    gate_open();
    assert_exit(0, alter);

    assert_contains(assert_exit(1, run)->err,
                    "column \"id\" of table public.\"rows\" has changed its type during the load");
    assert_exit(0, tranche("restart", "1"));
    assert_all_rows(300);
}
