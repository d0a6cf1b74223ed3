/* A file that holds records which were appended before, and others. */
#include "tests/support/deliveries.h"

TestSuite(repeats, .init = deliveries_up, .fini = database_down);

static Program *assert_refused(Program *program, const char *rows)
{
    assert_contains(assert_exit(2, program)->err, "repeats records that execution ");
    assert_query("SELECT count(*) FROM rows", rows);
    return program;
}

Test(repeats, file_that_grows_is_refused_and_skip_loads_the_rest)
{
    assert_exit(0, import_file(gzipped(deliver("a.csv", lines_of(1, 250)), "-1")));

    Program *refused = assert_refused(import_file(gzipped(deliver("a.csv", lines_of(1, 400)), "-1")), "250");

    cr_assert_str_eq(context_string(program_json(refused), "exit_code"), "REFUSED");
    assert_counts(assert_exit(0, follow_advice(refused->err, "--duplicates skip")),
                  "read=150 written=150 filtered=0 skipped=0");
    assert_exit(0,
                import_file(deliver("b.csv", lines_of(1, 777)), "--duplicates", "skip", "--partitions", "3"));
    assert_all_rows(777);
}

Test(repeats, atomic_load_is_repeated_only_once_it_is_published)
{
    assert_exit(0, import_file(deliver("first.csv", lines_of(201, 210))));
    assert_exit(1, import_file(deliver_broken("a.csv"), "--atomic"));
    assert_exit(0, import_file(deliver("b.csv", lines_of(1, 200)), "--atomic"));

    assert_refused(import_file(deliver("b.csv", text_of("%s211,row 211\n", lines_of(1, 200))), "--atomic"),
                   "210");
    assert_exit(0, import_file("b.csv", "--atomic", "--duplicates", "skip"));
    assert_all_rows(211);
}

Test(repeats, atomic_load_that_starts_afresh_asks_again)
{
    assert_exit(0, import_file(deliver("a.csv", lines_of(1, 100)), "--atomic"));
    assert_exit(1, import_file(deliver_broken("a.csv"), "--atomic", "--duplicates", "skip"));

    Program *refused = assert_refused(import_file(deliver("a.csv", lines_of(1, 200)), "--atomic"), "100");

    assert_exit(0, follow_advice(refused->err, "--duplicates skip"));
    assert_all_rows(200);
}

Test(repeats, what_was_skipped_loads_if_the_table_is_emptied_before_the_restart)
{
    assert_exit(0, import_file(deliver("a.csv", lines_of(1, 100))));
    assert_exit(1, import_file(deliver_broken("a.csv"), "--duplicates", "skip"));
    sql("TRUNCATE rows");

    assert_exit(0, import_file(deliver("a.csv", lines_of(1, 200))));
    assert_all_rows(200);
}

Test(repeats, skipped_line_that_is_fixed_loads_alone_under_any_name)
{
    for (const char *const *name = (const char *const[]){"a.csv", "fixed.csv", NULL}; *name; name++) {
        sql("DROP SCHEMA IF EXISTS tranche CASCADE; TRUNCATE rows");
        assert_exit(
            0, import_file(deliver("a.csv", text_of("xx,row 1\n%s", lines_of(2, 300))), "--skip-limit", "1"));

        Program *refused = assert_refused(import_file(deliver(*name, lines_of(1, 300))), "299");

        assert_counts(assert_exit(0, follow_advice(refused->err, "--duplicates skip")),
                      "read=1 written=1 filtered=0 skipped=0");
        assert_all_rows(300);
    }
}

Test(repeats, rejects_that_are_fixed_in_a_file_of_their_own_just_load)
{
    assert_exit(0, import_file(deliver_broken("a.csv"), "--skip-limit", "1"));
    assert_exit(0, import_file(deliver("a.csv", lines_of(101, 101))));
    assert_all_rows(200);
}

Test(repeats, records_are_not_left_out_on_a_guess)
{
    assert_exit(0, import_file(deliver("a.csv", "1,ash\n2,bi")));
    deliver("a.csv", "1,ash\n2,birch\n3,cedar\n");

    Program *refused = assert_refused(import_file("a.csv", "--duplicates", "skip"), "2");

    assert_contains(refused->err, "Lines 2 to 3 of ");
    sql("DELETE FROM rows WHERE id = 1 OR id = 2; INSERT INTO rows VALUES (4, 'date')");
    assert_exit(0, follow_advice(refused->err, "--duplicates load"));
    assert_all_rows(4);
}

Test(repeats, later_part_of_a_namesake_is_found)
{
    assert_exit(0, import_file(deliver("a.csv", lines_of(1, 400))));
    assert_refused(import_file(deliver("a.csv", lines_of(250, 600))), "400");
}

Test(repeats, file_that_was_saved_anew_is_found_by_its_first_records)
{
    assert_exit(0, import_file(deliver("a.csv", lines_of(1, 150))));
    edit_file(deliver("b.csv", lines_of(1, 150)), "\n", "\r\n");
    assert_refused(import_file("b.csv"), "150");
    edit_file(deliver("c.csv", lines_of(1, 150)), ",", ";");
    assert_refused(import_file("c.csv", "--set", "delimiter=;"), "150");
}

Test(repeats, equal_records_are_left_out_as_often_as_they_were_loaded)
{
    g_autoptr(GString) lines = g_string_new(NULL);

    for (int count = 1; count <= 4; count++) {
        g_string_append(lines, "1,ash\n1,ash\n1,ash\n");
        assert_exit(0, tranche("import", deliver("a.csv", lines->str), "rows", "--chunk", "2", "--duplicates",
                               "skip"));
        assert_query("SELECT count(*) FROM rows", text_of("%d", 3 * count));
    }
}

Test(repeats, what_is_skipped_stays_so_through_a_repair)
{
    assert_exit(0, import_file(deliver("a.csv", lines_of(1, 150))));
    edit_file(deliver("a.csv", lines_of(1, 500)), "\n380,", "\nxx,");
    assert_exit(1, import_file("a.csv", "--duplicates", "skip"));

    assert_exit(0, import_file(deliver("a.csv", lines_of(1, 500))));
    assert_all_rows(500);
}

Test(repeats, abandoned_load_is_not_loaded_twice)
{
    assert_exit(1, import_file(deliver_broken("a.csv")));
    assert_exit(0, tranche("abandon", "1"));

    assert_exit(0, follow_advice(assert_refused(import_file(deliver("b.csv", lines_of(1, 200))), "100")->err,
                                 "--duplicates skip"));
    assert_all_rows(200);
}

Test(repeats, key_of_the_table_catches_them_by_itself)
{
    sql("ALTER TABLE rows ADD PRIMARY KEY (id)");
    assert_exit(0, import_file(deliver("a.csv", lines_of(1, 5))));

    assert_counts(assert_exit(0, import_file(deliver("a.csv", lines_of(1, 8)), "--skip-limit", "5")),
                  "read=8 written=3 filtered=0 skipped=5");
}

Test(repeats, staging_table_that_the_job_truncates_takes_all)
{
    given_file_job(
        "{'name': 'clear', 'task': {'type': 'sql', 'sql': 'TRUNCATE rows'}}, " LOAD_STEP("${file}"));
    for (int last = 300; last <= 500; last += 100) {
        edit_file(deliver("a.csv", lines_of(1, last)), "\n250,", "\nxx,");
        assert_exit(1, tranche("run", "j", "file=a.csv"));
        assert_exit(0, tranche("run", "j", text_of("file=%s", deliver("a.csv", lines_of(1, last)))));
        assert_all_rows(last);
    }
}

Test(repeats, daily_files_of_one_name_need_no_answer)
{
    for (int day = 0; day < 5; day++)
        assert_exit(0, import_file(deliver("a.csv", lines_of(day * 120 + 1, day * 120 + 120))));
    assert_all_rows(600);
}

Test(repeats, file_that_is_sorted_anew_or_corrected_under_another_name_is_refused)
{
    assert_exit(0, import_file(deliver("a.csv", lines_of(1, 500))));

    edit_file(deliver("b.csv", lines_of(1, 500)), ",row 5\n", ",corrected\n");
    assert_refused(import_file("b.csv"), "500");

    g_autoptr(GString) sorted = g_string_new(NULL);

    for (int id = 500; id > 0; id--)
        g_string_append(sorted, lines_of(id, id));
    assert_refused(import_file(deliver("a.csv", sorted->str)), "500");
}

Test(repeats, forgotten_mode_does_not_double_a_snapshot)
{
    assert_exit(0, import_file(deliver("a.csv", lines_of(1, 300)), "--mode", "replace"));
    assert_refused(import_file(deliver("a.csv", lines_of(1, 400))), "300");
    assert_exit(0, import_file("a.csv", "--mode", "replace"));
    assert_all_rows(400);
}
