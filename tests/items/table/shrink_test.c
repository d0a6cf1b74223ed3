/* How far replace and sync may shrink a table. */
#include "tests/support/loading.h"

TestSuite(table_shrink, .init = database_up, .fini = database_down);

#define COUNT "SELECT count(*) FROM t"

static void given_table(int rows)
{
    sql(text_of("DROP TABLE IF EXISTS t; CREATE TABLE t (id int PRIMARY KEY);"
                "INSERT INTO t SELECT generate_series(1, %d)",
                rows));
}

static const char *ids(int count)
{
    return numbered_csv("id", "#", count);
}

Test(table_shrink, a_cut_file_is_refused_and_the_advice_publishes_what_was_staged)
{
    static const char *const ways[][2] = {{"sync", "1"}, {"replace", "3"}};

    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        const char *file = given_file(text_of("%zu.csv", i), ids(499 - (int)i));
        const char *lost = text_of("%zu", 501 + i);

        given_table(1000);
        Program *run =
            tranche("import", file, "t", "--mode", ways[i][0], "--partitions", ways[i][1], "--json");

        assert_refused(
            2, run,
            text_of("nothing was published to table \"t\": mode \"%s\" would shrink it from 1000 rows to "
                    "%zu, which is by over half; if the input is whole, set \"max_delete\" to %s (for "
                    "import, --max-delete %s) and run it again",
                    ways[i][0], 499 - i, lost, lost));
        cr_assert_str_eq(context_string(program_json(run), "exit_code"), "REFUSED");
        assert_effects(run, "inserted=0 updated=0 unchanged=0 deleted=0");
        assert_query(COUNT, "1000");

        run = assert_exit(0,
                          tranche("import", file, "t", "--mode", ways[i][0], "--max-delete", lost, "--json"));
        assert_query(COUNT, text_of("%zu", 499 - i));
        assert_counts(run, text_of("read=%zu written=%zu filtered=0 skipped=0", 499 - i, 499 - i));
        cr_assert_eq(context_long(json_array_get(json_object_get(program_json(run), "steps"), 0), "read", -1),
                     0);
    }
}

Test(table_shrink, the_limit)
{
    static const struct {
        int before, after;
        const char *setting;
        bool allowed;
    } cases[] = {
        {1000, 500, "", true},
        {999, 1, "", true},
        {1001, 500, "", false},
        {1000, 1, ",'max_delete':'unlimited'", true},
        {1000, 100, ",'max_delete':'90%'", true},
        {1000, 99, ",'max_delete':'90%'", false},
        {10, 8, ",'max_delete':2", true},
        {10, 7, ",'max_delete':2", false},
        {10, 11, ",'max_delete':0", true},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        given_table(cases[i].before);
        assert_exit(cases[i].allowed ? 0 : 2,
                    load(ids(cases[i].after),
                         text_of("'mode':'%s'%s", i % 2 ? "sync" : "replace", cases[i].setting)));
        assert_query(COUNT, text_of("%d", cases[i].allowed ? cases[i].after : cases[i].before));
    }
    assert_refused(2, load(ids(1), "'mode':'sync','max_delete':'120%'"),
                   "\"max_delete\" is 120%; give a number of rows");
    assert_refused(2, load(ids(1), "'mode':'sync','max_delete':-1"), "\"max_delete\" is -1");
}

Test(table_shrink, repeated_keys_do_not_hide_it)
{
    given_table(1000);
    assert_refused(2, load(numbered_csv("id", "1", 1000), "'mode':'sync'"), "from 1000 rows to 1,");
}

Test(table_shrink, an_empty_file_needs_both_settings)
{
    given_table(1000);
    given_file("in.csv", "id\n");

    assert_refused(2, tranche("import", "in.csv", "t", "--mode", "replace"),
                   "(for import, --max-delete 1000 --allow-empty)");
    assert_refused(2, tranche("import", "in.csv", "t", "--mode", "replace", "--allow-empty"),
                   "(for import, --max-delete 1000)");
    assert_query(COUNT, "1000");
    assert_effects(tranche("import", "in.csv", "t", "--mode", "replace", "--allow-empty", "--max-delete",
                           "1000", "--json"),
                   "inserted=0 updated=0 unchanged=0 deleted=1000");
}

Test(table_shrink, the_advice_works_beside_a_writer_that_has_committed)
{
    static const char WRITE[] = "'type':'multi','writers':[{'write':{'type':'table','table':'log'}},"
                                "{'write':{'type':'table','table':'t','mode':'sync'%s}}]";

    given_table(1000);
    sql("CREATE TABLE log (id int)");
    assert_exit(2, load(ids(5), text_of(WRITE, "")));
    assert_exit(0, load_again(text_of(WRITE, ",'max_delete':995")));
    assert_query("SELECT (SELECT count(*) FROM log), count(*) FROM t", "5|5");
}
