/* Names, databases and files that are not quite what a command expects. */
#include "tests/support/latin1.h"
#include "tests/support/loading.h"

TestSuite(awkward, .init = database_up, .fini = database_down);

Test(awkward, a_repository_routine_that_keeps_failing_ends_the_run)
{
    static const char *const routines[] = {"claim", "finish"};

    sql("CREATE TABLE t (id int)");
    for (size_t i = 0; i < G_N_ELEMENTS(routines); i++) {
        const char *schema = routines[i];

        assert_exit(0, tranche("migrate", "--schema", schema));
        sql(text_of(
            "DROP FUNCTION %1$s.tranche_%1$s; CREATE FUNCTION %1$s.tranche_%1$s(p jsonb) RETURNS jsonb "
            "LANGUAGE plpgsql AS $$ BEGIN RAISE 'broken'; END $$",
            schema));
        assert_refused(
            1,
            tranche("import", given_file("in.csv", "id\n1\n"), "t", "--schema", schema, "--patience", "1h"),
            "which the same command resumes: broken");
    }
}

Test(awkward, a_latin1_repository_keeps_messages_about_any_character)
{
    const char *conninfo = given_latin1_database("CREATE TABLE t (id int, name text)");

    given_file("in.csv", "id,name\n5€,ash\n2,€\n3,é\n");
    assert_refused(1, tranche("import", "in.csv", "t", "--db", conninfo), "5\\u20ac");
    assert_counts(
        assert_exit(0, tranche("import", "in.csv", "t", "--db", conninfo, "--skip-limit", "2", "--json")),
        "read=3 written=1 filtered=0 skipped=2");
}

Test(awkward, an_archive_with_a_late_foreign_byte_resumes_with_its_encoding)
{
    sql("CREATE TABLE t (id int, name text)");
    assert_exit(0, program_wait(start("sh", "-c",
                                      "(echo id,name; seq -f \"%g,$(printf %04000d 0)\" 9000; "
                                      "printf '0,caf\\351\\n') | gzip -1 >in.gz")));
    assert_refused(1, tranche("import", "in.gz", "t"), "in.gz:9002: the text is not valid UTF-8");
    assert_query("SELECT count(*) > 0 FROM t", "t");
    assert_exit(0, tranche("import", "in.gz", "t", "--set", "encoding=windows-1252"));
    assert_query("SELECT count(*), count(DISTINCT id), max(name) FROM t", "9001|9001|café");
}

Test(awkward, an_export_refuses_a_name_that_it_would_belie)
{
    sql("CREATE TABLE t (id int)");
    assert_refused(2, tranche("export", "t", "caf\xe9.csv"), "is not valid UTF-8");
    assert_refused(2, tranche("export", "t", "-"), "cannot go to stdout");
    assert_refused(2, tranche("export", "t", "t.xlsx"), "this format cannot be written");
}

Test(awkward, a_misspelt_connection_string_keeps_its_password)
{
    static const char *const strings[] = {"ann:hunter2@localhost/shop", "dbname=shop;Password=hunter2"};

    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
        cr_assert_null(strstr(assert_exit(2, tranche("history", "--db", strings[i]))->err, "hunter2"));
}

Test(awkward, reals_are_written_short_but_never_rounded)
{
    cr_assert_str_eq(kept(json_format(json_of("[0.1]")), g_free), "[0.1]");
    cr_assert_str_eq(kept(json_format(json_of("[0.30000000000000004]")), g_free), "[0.30000000000000004]");
}
