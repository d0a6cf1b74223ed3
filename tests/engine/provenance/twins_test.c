/* Content that was loaded before. */
#include "tests/support/deliveries.h"

TestSuite(twins, .init = deliveries_up, .fini = database_down);

Test(twins, content_is_known_under_any_name_and_compression)
{
    assert_exit(0, import_file(deliver("a.csv", lines_of(1, 300))));
    assert_exit(0, import_file(deliver("a.csv", lines_of(301, 400))));

    Program *again = assert_exit(3, import_file(deliver("a.csv", lines_of(1, 300))));

    cr_assert_str_eq(context_string(program_json(again), "exit_code"), "NOOP");
    assert_contains(again->err, "already complete: execution 1 loaded this content from ");
    assert_contains(assert_exit(3, import_file(deliver("b.csv", lines_of(1, 300))))->err,
                    "/a.csv; pass --again");
    assert_exit(3, import_file(gzipped("b.csv", "-1")));
    assert_exit(0, import_file(gzipped(deliver("c.csv", lines_of(401, 500)), "-1")));
    assert_exit(3, import_file(gzipped("c.csv", "-9")));
    assert_exit(3, import_file("c.csv"));
    assert_all_rows(500);
}

Test(twins, large_archive_is_digested_while_it_loads)
{
    const char *wide = text_of("%0999999d", 0);
    g_autoptr(GString) lines = g_string_new(lines_of(1, 200));

    for (int id = 201; id <= 240; id++)
        g_string_append_printf(lines, "%d,%s\n", id, wide);
    assert_exit(0, import_file(gzipped(deliver("a.csv", lines->str), "-1")));
    assert_exit(3, import_file("a.csv"));
    assert_all_rows(240);
}

Test(twins, answer_says_that_the_table_is_now_empty)
{
    assert_exit(0, import_file(deliver("a.csv", lines_of(1, 5))));
    sql("TRUNCATE rows");

    assert_contains(assert_exit(3, import_file("a.csv"))->err, "though the table public.rows is now empty");
    assert_exit(0, import_file("a.csv", "--again"));
    assert_all_rows(5);
}

Test(twins, table_that_create_has_made_has_no_files)
{
    assert_exit(0, import_file(deliver("a.csv", lines_of(1, 5))));
    assert_exit(0, import_file(deliver("b.csv", lines_of(6, 9))));
    sql("DROP TABLE rows");

    assert_exit(0, import_file("a.csv", "--create"));
    assert_exit(0, import_file("b.csv", "--create"));
    assert_exit(3, import_file("b.csv", "--create"));
    assert_all_rows(9);
}

Test(twins, job_that_now_has_another_empty_table_loads_again)
{
    given_file_job(LOAD_STEP("${file}"));
    assert_exit(0, tranche("run", "j", text_of("file=%s", deliver("a.csv", lines_of(1, 5)))));
    sql("ALTER TABLE rows RENAME TO renamed; CREATE TABLE fresh (LIKE renamed)");

    edit_file("jobs/j.json", "\"rows\"", "\"renamed\"");
    assert_exit(3, tranche("run", "j", "file=a.csv"));
    edit_file("jobs/j.json", "\"renamed\"", "\"fresh\"");
    assert_exit(0, tranche("run", "j", "file=a.csv"));
    assert_query("SELECT (SELECT count(*) FROM renamed), (SELECT count(*) FROM fresh)", "5|5");
}

Test(twins, file_is_known_though_its_first_step_failed_and_was_renamed)
{
    given_file_job(LOAD_STEP("${file}"));
    sql("ALTER TABLE rows ADD CONSTRAINT picky CHECK (id > 1)");
    assert_exit(1, tranche("run", "j", text_of("file=%s", deliver("a.csv", lines_of(1, 5)))));
    sql("ALTER TABLE rows DROP CONSTRAINT picky");
    edit_file("jobs/j.json", "\"load\"", "\"fill\"");
    assert_exit(0, tranche("run", "j", "file=a.csv"));

    assert_exit(3, tranche("run", "j", text_of("file=%s", deliver("b.csv", lines_of(1, 5)))));
    assert_all_rows(5);
}

Test(twins, empty_days_complete)
{
    for (int day = 0; day < 2; day++) {
        assert_exit(0, import_file(deliver("a.csv", "")));
        assert_exit(0, import_file(deliver(text_of("%d.csv", day), "")));
    }
    assert_exit(0, import_file(deliver("a.csv", lines_of(1, 1))));
    assert_all_rows(1);
}

Test(twins, other_parameters_separate_loads)
{
    given_job("{'name': 'j', 'parameters': {'file': {'type': 'file'}, 'day': {}}, 'steps': [" LOAD_STEP(
        "${file}") "]}");
    deliver("a.csv", lines_of(1, 5));
    deliver("b.csv", lines_of(1, 5));

    assert_exit(0, tranche("run", "j", "file=a.csv", "day=1"));
    assert_exit(0, tranche("run", "j", "file=b.csv", "day=2"));
    assert_exit(3, tranche("run", "j", "file=a.csv", "day=2"));
    assert_query("SELECT count(*) FROM rows", "10");
}

Test(twins, duplicates_load_takes_the_same_content_under_another_name)
{
    given_job(
        "{'name': 'j', 'parameters': {'file': {'type': 'file', 'duplicates': 'load'}}, 'steps': [" LOAD_STEP(
            "${file}") "]}");
    assert_exit(0, tranche("run", "j", text_of("file=%s", deliver("a.csv", lines_of(1, 5)))));
    assert_exit(0, tranche("run", "j", text_of("file=%s", deliver("b.csv", lines_of(1, 5)))));
    assert_exit(3, tranche("run", "j", text_of("file=%s", deliver("b.csv", lines_of(1, 5)))));
    assert_query("SELECT count(*) FROM rows", "10");
}

Test(twins, job_that_loads_no_table_runs_for_each_name)
{
    given_file_job(
        "{'name': 'send', 'task': {'type': 'command', 'argv': ['cp', '${file}', '${file}.sent']}}");
    assert_exit(0, tranche("run", "j", text_of("file=%s", deliver("a.csv", "1,ash\n"))));
    assert_exit(0, tranche("run", "j", text_of("file=%s", deliver("b.csv", "1,ash\n"))));
    assert_exit(3, tranche("run", "j", text_of("file=%s", deliver("b.csv", "1,ash\n"))));
    cr_assert_str_eq(file_text("b.csv.sent"), "id,name\n1,ash\n");
}

Test(twins, overwriting_is_spared_only_if_the_content_was_the_tables_last)
{
    sql("ALTER TABLE rows ADD PRIMARY KEY (id)");
    for (const char *const *mode = (const char *const[]){"sync", "replace", "upsert", NULL}; *mode; mode++) {
        deliver("a.csv", "1,ash\n");
        deliver("b.csv", "1,birch\n");
        assert_exit(0, import_file("a.csv", "--mode", *mode));
        assert_exit(0, import_file("b.csv", "--mode", *mode));
        assert_exit(0, import_file("a.csv", "--mode", *mode));
        assert_exit(3, import_file("a.csv", "--mode", *mode));
        assert_exit(3, import_file(deliver("c.csv", "1,ash\n"), "--mode", *mode));
        assert_query("SELECT name FROM rows", "ash");
    }
    sql("TRUNCATE rows");
    assert_exit(0, import_file("a.csv", "--mode", "upsert"));
    assert_exit(0, import_file("a.csv", "--mode", "sync"));

    given_file_job(LOAD_STEP("${file}"));
    assert_exit(0, tranche("run", "j", text_of("file=%s", deliver("d.csv", "2,cedar\n"))));
    assert_exit(0, import_file("a.csv", "--mode", "sync"));
    assert_query("SELECT name FROM rows", "ash");
}

Test(twins, twenty_copies_at_once_load_once)
{
    Program *imports[20];
    int loaded = 0;

    assert_exit(0, tranche("migrate"));
    for (size_t i = 0; i < G_N_ELEMENTS(imports); i++)
        deliver(text_of("%zu.csv", i), lines_of(1, 500));
    for (size_t i = 0; i < G_N_ELEMENTS(imports); i++)
        imports[i] = start_tranche("import", text_of("%zu.csv", i), "rows", "--chunk", "50", "--slots", "1",
                                   "--lease", "2m");
    for (size_t i = 0; i < G_N_ELEMENTS(imports); i++) {
        if (program_wait(imports[i])->status == 0)
            loaded++;
        else
            assert_exit(3, imports[i]);
    }
    cr_assert_eq(loaded, 1);
    assert_all_rows(500);
    assert_query("SELECT count(*) FROM tranche.tranche_file_turn", "0");
}

Test(twins, files_lists_what_was_loaded_also_after_a_purge)
{
    assert_exit(0, import_file(deliver("monday.csv", lines_of(501, 505))));
    assert_exit(3, import_file(deliver("copy.csv", lines_of(501, 505))));
    assert_exit(1, import_file(deliver_broken("tuesday.csv")));
    assert_exit(0, tranche("purge", "--older-than", "1ms"));

    const json_t *monday =
        program_json(assert_exit(0, tranche("files", "import-rows", "--name", "mon", "--json")));
    const char *all = assert_exit(0, tranche("files"))->out;

    cr_assert_eq(context_long(monday, "execution_id", 0), 1);
    cr_assert_eq(context_long(monday, "size", 0), (int64_t)strlen(file_text("monday.csv")));
    cr_assert_str_eq(context_string(monday, "state"), "loaded");
    cr_assert(g_regex_match_simple("unfinished .*tuesday.csv\n.* loaded .*monday.csv\n$", all, 0, 0), "%s",
              all);
    cr_assert_str_empty(assert_exit(0, tranche("files", "other"))->out);
    assert_exit(3, import_file("copy.csv"));
    assert_exit(2, import_file(deliver("monday.csv", lines_of(501, 509))));
}

Test(twins, of_two_parameters_only_the_new_file_loads)
{
    sql("CREATE TABLE kinds (id int, kind text)");
    given_job(
        "{'name': 'j', 'parameters': {'file': {'type': 'file'}, 'kinds': {'type': 'file'}}, 'steps': ["
        "{'name': 'kinds', 'read': {'type': 'csv', 'path': '${kinds}'}, 'process': [{'type': 'rename', "
        "'fields': "
        "{'name': 'kind'}}], 'write': {'type': 'table', 'table': 'kinds'}}, " LOAD_STEP("${file}") "]}");
    deliver("kinds.csv", "1,tree\n");
    assert_exit(0,
                tranche("run", "j", "kinds=kinds.csv", text_of("file=%s", deliver("a.csv", lines_of(1, 5)))));
    assert_exit(0,
                tranche("run", "j", "kinds=kinds.csv", text_of("file=%s", deliver("b.csv", lines_of(6, 9)))));
    assert_exit(3, tranche("run", "j", "kinds=kinds.csv", "file=a.csv"));

    assert_all_rows(9);
    assert_query("SELECT kind FROM kinds", "tree");
}
