/* Each file of a pattern is known by itself. */
#include "tests/support/deliveries.h"

#include <stdio.h>
#include <unistd.h>

TestSuite(patterns, .init = deliveries_up, .fini = database_down);

#define MOVE_STEP(path)                                                                                      \
    "{'name': 'move', 'task': {'type': 'file', 'action': 'move', 'path': '" path "', 'into': '../done'}}"

static bool is_there(const char *path)
{
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

Test(patterns, only_new_files_load)
{
    deliver("g/b.csv", lines_of(1, 10));
    deliver("g/c.csv", lines_of(11, 20));
    assert_exit(0, import_file("g/*.csv"));
    deliver("g/a.csv", lines_of(21, 30));
    deliver("g/c.csv", lines_of(11, 20));

    Program *run = assert_exit(0, import_file("g/*.csv"));

    assert_counts(run, "read=10 written=10 filtered=0 skipped=0");
    assert_contains(run->err, "b.csv and 1 more files are left out: loaded before");
    unlink("g/b.csv");
    assert_contains(assert_exit(3, import_file("g/*.csv"))->err, "all 2 files were loaded before");
    assert_exit(3, import_file("g/a.csv"));
    assert_exit(0, import_file(deliver("g/d.csv", lines_of(31, 40))));
    assert_exit(3, import_file("g/?.csv"));
    assert_all_rows(40);
}

Test(patterns, copies_within_a_pattern_load_once)
{
    for (int i = 0; i < 20; i++)
        deliver(text_of("g/%d.csv", i), lines_of(1, 10));
    gzipped("g/0.csv", "-1");
    assert_exit(0, import_file("g/*"));
    assert_exit(3, import_file("g/*"));
    assert_all_rows(10);
}

Test(patterns, file_beside_its_own_beginning_is_refused)
{
    deliver("g/a.csv", lines_of(1, 150));
    deliver("g/b.csv", lines_of(1, 200));
    assert_contains(assert_exit(2, import_file("g/*"))->err, "b.csv starts with the same records as ");
    unlink("g/a.csv");
    assert_exit(0, import_file("g/*"));
    assert_all_rows(200);
}

Test(patterns, empty_table_takes_no_record_twice_of_files_that_were_loaded)
{
    assert_exit(0, import_file(deliver("g/a.csv", lines_of(1, 150))));
    deliver("g/b.csv", lines_of(1, 150));
    deliver("g/c.csv", lines_of(151, 160));
    sql("TRUNCATE rows");
    assert_exit(0, import_file("g/*"));
    assert_all_rows(160);

    deliver("g/d.csv", lines_of(1, 151));
    sql("TRUNCATE rows");
    assert_contains(assert_exit(2, import_file("g/*"))->err, "d.csv starts with the same records as ");
}

Test(patterns, copy_of_a_half_loaded_file_is_left_out)
{
    deliver("g/b.csv", lines_of(1, 10));
    deliver("g/c.csv", "xx,row 11\n");
    assert_exit(1, tranche("import", "g/*", "rows", "--chunk", "5"));
    deliver("g/a.csv", lines_of(1, 10));
    deliver("g/c.csv", lines_of(11, 11));

    assert_exit(0, import_file("g/*"));
    assert_all_rows(11);
}

Test(patterns, answer_for_one_file_does_not_hold_for_a_later_one)
{
    deliver("g/a.csv", lines_of(1, 100));
    deliver("g/b.csv", lines_of(301, 400));
    assert_exit(0, import_file("g/*"));
    deliver("g/a.csv", text_of("%sxx,row 300\n", lines_of(1, 299)));
    assert_exit(1, import_file("g/*", "--duplicates", "skip"));
    deliver("g/a.csv", lines_of(1, 300));
    deliver("g/b.csv", lines_of(301, 450));

    Program *refused = assert_exit(2, import_file("g/*"));

    assert_contains(refused->err, "b.csv repeats records");
    assert_exit(0, follow_advice(refused->err, "--duplicates skip"));
    assert_all_rows(450);
}

Test(patterns, half_loaded_pattern_takes_a_repair_and_a_new_file)
{
    assert_exit(0, import_file(deliver("g/0.csv", lines_of(201, 210))));
    deliver_broken("g/b.csv");
    assert_exit(1, import_file("g/*"));
    deliver("g/a.csv", lines_of(211, 220));
    deliver("g/b.csv", lines_of(1, 200));

    assert_counts(assert_exit(0, import_file("g/*")), "read=210 written=210 filtered=0 skipped=0");
    assert_all_rows(220);
}

Test(patterns, files_are_not_left_out_unasked_after_another_step)
{
    given_file_job(
        "{'name': 'clear', 'task': {'type': 'sql', 'sql': 'DELETE FROM rows WHERE id < 0'}}, " LOAD_STEP(
            "${file}"));
    deliver("g/a.csv", lines_of(1, 10));
    assert_exit(0, tranche("run", "j", "file=g/*"));
    deliver("g/b.csv", lines_of(11, 20));

    assert_exit(0, follow_advice(assert_exit(2, tranche("run", "j", "file=g/*"))->err, "--duplicates skip"));
    assert_all_rows(20);

    edit_file("jobs/j.json", " WHERE id < 0", "");
    deliver("g/c.csv", lines_of(21, 30));
    assert_exit(0, tranche("run", "j", "file=g/*"));
    assert_all_rows(30);
}

Test(patterns, replace_reads_all_of_it)
{
    deliver("g/a.csv", lines_of(1, 10));
    assert_exit(0, import_file("g/*", "--mode", "replace"));
    deliver("g/b.csv", lines_of(11, 20));
    assert_exit(0, import_file("g/*", "--mode", "replace"));
    assert_exit(3, import_file("g/*", "--mode", "replace"));
    assert_all_rows(20);
    unlink("g/b.csv");
    assert_exit(0, import_file("g/*", "--mode", "replace"));
    assert_all_rows(10);
}

Test(patterns, sync_is_spared_only_for_the_same_files_in_the_same_order)
{
    sql("ALTER TABLE rows ADD PRIMARY KEY (id)");
    deliver("g/a.csv", "1,ash\n2,ash\n");
    deliver("g/b.csv", "1,birch\n");
    assert_exit(0, import_file("g/*", "--mode", "sync"));

    cr_assert_eq(rename("g/a.csv", "g/c.csv"), 0);
    assert_exit(0, import_file("g/*", "--mode", "sync"));
    assert_query("SELECT name FROM rows", "ash\nash");

    deliver("g/c.csv", "1,birch\n");
    assert_exit(0, import_file("g/*", "--mode", "sync"));
    assert_query("SELECT name FROM rows", "birch");
}

Test(patterns, emptied_table_is_replaced_though_the_first_file_has_no_records)
{
    deliver("g/a.csv", "");
    deliver("g/b.csv", lines_of(1, 10));
    assert_exit(0, import_file("g/*", "--mode", "replace"));
    sql("TRUNCATE rows");

    assert_exit(0, import_file("g/*", "--mode", "replace"));
    assert_all_rows(10);
}

static void check_late_arrival_stays(const char *argument)
{
    deliver("in/a.csv", lines_of(1, 10));
    assert_exit(1, tranche("run", "j", argument));
    deliver("in/b.csv", lines_of(11, 20));
    sql("CREATE TABLE later ()");

    assert_contains(assert_exit(0, tranche("restart", "1"))->err, "b.csv stays where it is");
    cr_assert(is_there("done/a.csv") && is_there("in/b.csv"));
    assert_all_rows(10);
}

Test(patterns, late_arrival_is_not_archived_unloaded)
{
    given_job("{'name': 'j', 'steps': [" LOAD_STEP("../in/*.csv") ", " LATER_STEP
                                                                  ", " MOVE_STEP("../in/*") "]}");
    check_late_arrival_stays("--next");
}

Test(patterns, late_arrival_in_a_parameter_loads_with_the_next_launch)
{
    given_file_job(LOAD_STEP("${file}") ", " LATER_STEP ", " MOVE_STEP("${file}"));
    check_late_arrival_stays("file=in/*.csv");
    deliver("in/again.csv", lines_of(1, 10));

    assert_exit(0, tranche("run", "j", "file=in/*.csv"));
    cr_assert(is_there("done/b.csv") && is_there("done/again.csv"));
    assert_all_rows(20);
}

Test(patterns, neighbour_of_the_loaded_file_is_not_archived_unloaded)
{
    given_file_job(LOAD_STEP("${file}") ", " LATER_STEP ", " MOVE_STEP("../in/*"));
    given_file("in/a.md5", "");
    check_late_arrival_stays("file=in/a.csv");
    cr_assert(is_there("done/a.md5"));
}

Test(patterns, run_finishes_last_nights_job_and_then_loads_tonights_file)
{
    given_file_job(LOAD_STEP("${file}") ", " LATER_STEP ", " MOVE_STEP("${file}"));
    deliver("in/a.csv", lines_of(1, 10));
    assert_exit(1, tranche("run", "j", "file=in/*.csv"));
    deliver("in/b.csv", lines_of(11, 30));
    sql("CREATE TABLE later ()");

    assert_counts(assert_exit(0, tranche("run", "j", "file=in/*.csv", "--json")),
                  "read=20 written=20 filtered=0 skipped=0");
    cr_assert(is_there("done/a.csv") && is_there("done/b.csv"));
    assert_all_rows(30);
}

Test(patterns, half_loaded_file_that_is_gone_is_named)
{
    deliver("g/a.csv", lines_of(201, 300));
    deliver_broken("g/b.csv");
    assert_exit(1, import_file("g/*"));
    unlink("g/b.csv");

    assert_refusal(import_file("g/*"), "b.csv, which is no longer there");
}
