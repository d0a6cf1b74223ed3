#include "tests/support/program.h"

#include <sys/stat.h>

TestSuite(export, .init = database_up, .fini = database_down);

static Program *run_step(const char *step)
{
    static int runs;

    return tranche("run",
                   given_job(text_of("{'name': 'job-%d', 'steps': [{'name': 'only', %s}]}", ++runs, step)),
                   "--json");
}

static const char *written(const char *writer)
{
    assert_exit(0, run_step(text_of("'read': {'type': 'query', 'table': 't'}, 'write': {'path': 'out', %s}",
                                    writer)));
    return file_text("jobs/out");
}

static void assert_same_as_t(const char *table)
{
    const char *rows = "SELECT r::text FROM %s AS r ORDER BY 1";
    const char *found = sql(text_of(rows, table));

    cr_assert_str_eq(found, sql(text_of(rows, "t")));
}

static void given_awkward_table(void)
{
    sql("CREATE TYPE mood AS ENUM ('calm', 'a,b');"
        "CREATE TABLE t (id int, words text, padded char(4), big bigint, exact numeric, real float8, flag "
        "bool,"
        " day date, clock time, stamp timestamp, instant timestamptz, span interval, uid uuid, doc jsonb,"
        " bytes bytea, list text[], mood mood, host inet);"
        "INSERT INTO t (id, words) SELECT n, w FROM unnest(ARRAY[NULL, '', ' ', ' a ', 'NULL', 'null', "
        "'\\N', '\\.',"
        " E'a\\n\\\\.\\nb', E'\\r', E'a\\r\\nb\\n', '\"', '\"\"', ',', ';', E'\\t', '=1+1', '007', 'é😀', "
        "E'\\x01\\x1a',"
        " U&'\\FEFFa', U&'\\2028', '{\"a\": 1}', '#']) WITH ORDINALITY AS u (w, n);"
        "INSERT INTO t VALUES (100, 'x', 'ab', -9223372036854775808, 12345678901234567890.123456789000, "
        "1e-300, true,"
        " '2026-03-04', '23:59:59.999999', '2026-03-04 05:06:07.8', '2026-03-04 05:06:07+05:30', '1 year -2 "
        "days 3s',"
        " md5('')::uuid, '{\"a\": [1.10, \"\\n\", null]}', '\\x00ff', ARRAY['a,b', NULL, '\"'], 'a,b', "
        "'10.0.0.1'),"
        " (101, 'y', '', 0, 'NaN', '-Infinity', false, 'infinity', '24:00', '0044-03-15 12:00 BC', "
        "'-infinity', '0',"
        " NULL, '\"text\"', '', '{}', 'calm', '::1/64');"
        "INSERT INTO t (id, doc, exact, real) VALUES (102, '1.50', 1.000, '-0'), (103, '\"12\"', 1e-20, "
        "0.1)");
}

Test(export, then_import_gives_the_same_table)
{
    static const char *const files[] = {"t.csv", "t.tsv.zst", "t.jsonl", "t.jsonl.gz", "t.json"};

    given_awkward_table();
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        const char *copy = text_of("copy_%zu", i);

        sql(text_of("CREATE TABLE %s (LIKE t)", copy));
        assert_exit(0, tranche("export", "t", files[i]));
        assert_exit(0, tranche("import", files[i], copy));
        assert_same_as_t(copy);
    }
}

Test(export, a_single_column_keeps_nulls_and_what_looks_like_the_end_of_data)
{
    sql("CREATE TABLE t AS SELECT unnest(ARRAY['a', NULL, '', '\\.', ' ', 'b;c', E'\\x1a', NULL]) AS v;"
        "CREATE TABLE from_csv (LIKE t); CREATE TABLE from_json (LIKE t); CREATE TABLE by_copy (LIKE t)");
    assert_exit(0, tranche("export", "t", "t.csv"));
    assert_exit(0, tranche("export", "--query", "TABLE t", "t.jsonl"));
    assert_exit(0, tranche("import", "t.csv", "from_csv", "--set", "blank_rows=keep"));
    assert_exit(0, tranche("import", "t.jsonl", "from_json"));
    assert_exit(0, start("psql", "-X", g_getenv("TRANCHE_DB"), "-c", "\\copy by_copy FROM t.csv CSV HEADER"));
    assert_same_as_t("from_csv");
    assert_same_as_t("from_json");
    assert_same_as_t("by_copy");
}

Test(export, a_query_copies_a_table_to_another)
{
    given_awkward_table();
    sql("CREATE TABLE copy (LIKE t)");
    assert_exit(
        0, run_step("'read': {'type': 'query', 'table': 't'}, 'write': {'type': 'table', 'table': 'copy'}"));
    assert_same_as_t("copy");
}

Test(export, it_can_be_run_anew_and_a_failure_keeps_the_old_file)
{
    sql("CREATE TABLE t AS SELECT 1 AS v; CREATE VIEW inverse AS SELECT 6 / v AS v FROM t");
    assert_exit(0, tranche("export", "inverse", "a.csv"));
    sql("INSERT INTO t VALUES (0)");
    assert_contains(assert_exit(1, tranche("export", "inverse", "a.csv"))->err, "division by zero");
    cr_assert_str_eq(file_text("a.csv"), "v\n6\n");
    sql("UPDATE t SET v = v + 1");
    assert_exit(0, tranche("export", "inverse", "a.csv"));
    cr_assert_str_eq(file_text("a.csv"), "v\n3\n6\n");
    cr_assert_str_eq(assert_exit(0, start("find", ".", "-name", ".tranche-*"))->out, "");
}

Test(export, a_table_is_named_as_for_an_import)
{
    static const char *const names[] = {"Sales 2026", "public.Sales 2026", "PUBLIC.\"Sales 2026\""};

    sql("CREATE MATERIALIZED VIEW \"Sales 2026\" AS SELECT 1 AS v");
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        assert_exit(0, tranche("export", names[i], text_of("%zu.csv", i)));
        cr_assert_str_eq(file_text(text_of("%zu.csv", i)), "v\n1\n");
    }
}

Test(export, no_rows_still_give_a_sound_file)
{
    sql("CREATE TABLE t (a int, b text)");
    cr_assert_str_eq(written("'type': 'csv'"), "a,b\n");
    cr_assert_str_eq(written("'type': 'json'"), "[\n]\n");
    assert_exit(0, tranche("export", "t", "t.jsonl.gz"));
    cr_assert_str_eq(assert_exit(0, start("zcat", "t.jsonl.gz"))->out, "");
}

Test(export, csv_settings_and_the_spreadsheet_dialect)
{
    sql("CREATE TABLE t AS SELECT * FROM (VALUES ('=1+1', -1), (' @x', NULL), ('-2.5', 2), ('-2+3', 3), "
        "('a;=b', 4),"
        " ('NA', 5)) AS v (\"+name\", n)");
    cr_assert_str_eq(written("'type': 'csv', 'dialect': 'spreadsheet'"),
                     "\xEF\xBB\xBF\"'+name\",n\r\n\"'=1+1\",-1\r\n\"' "
                     "@x\",\r\n-2.5,2\r\n\"'-2+3\",3\r\n\"a;=b\",4\r\nNA,5\r\n");
    cr_assert_str_eq(written("'type': 'csv', 'delimiter': ';', 'null': 'NA', 'header': false, 'title': 'T', "
                             "'trailer': '{rows}'"),
                     "T\n=1+1;-1\n\" @x\";NA\n-2.5;2\n-2+3;3\n\"a;=b\";4\n\"NA\";5\n6\n");
}

Test(export, json_keeps_types_and_digits)
{
    sql("CREATE TABLE t AS SELECT 0.10 AS n, 'NaN'::float8 AS odd, true AS b, E'{\\n\"k\":1}'::json AS j, "
        "'1' AS s, NULL AS z");
    cr_assert_str_eq(written("'type': 'jsonl'"),
                     "{\"n\":0.10,\"odd\":\"NaN\",\"b\":true,\"j\":{ \"k\":1},\"s\":\"1\",\"z\":null}\n");
}

Test(export, fixed_width_pads_and_rejects_what_does_not_fit)
{
    sql("CREATE TABLE t AS SELECT * FROM (VALUES ('aéé', -5, 7), (NULL, NULL, NULL)) AS v (s, z, n)");
    cr_assert_str_eq(
        written("'type': 'fixed', 'columns': [{'name': 's', 'width': 4}, {'width': 1, 'pad': 'zero'},"
                " {'name': 'z', 'width': 4, 'pad': 'zero'}, {'name': 'n', 'width': 2}]"),
        "aéé 0-005 7\n    0      \n");
    cr_assert_str_eq(written("'type': 'fixed', 'unit': 'bytes', 'line_end': 'none', 'columns': [{'name': "
                             "'s', 'width': 4, 'truncate': true}]"),
                     "aé     ");
    sql("INSERT INTO t (s) VALUES ('wider'), (E'a\\nb')");
    assert_counts(
        assert_exit(
            0, run_step("'read': {'type': 'query', 'table': 't'}, 'skip': {'limit': 2},"
                        "'write': {'type': 'fixed', 'path': 'out', 'columns': [{'name': 's', 'width': 3}]}")),
        "read=4 written=2 filtered=0 skipped=2");
    cr_assert_str_eq(file_text("jobs/out"), "aéé\n   \n");
}

Test(export, a_list_of_ranges_gives_one_file_in_its_order)
{
    const char *step =
        "'read': {'type': 'query', 'ranges': 'SELECT DISTINCT r FROM t ORDER BY 1 DESC', 'key': 'i',"
        " 'sql': 'SELECT i FROM t WHERE r IS NOT DISTINCT FROM :r'}, 'write': {'type': 'csv', 'path': 'out'}";

    sql("CREATE TABLE t AS SELECT i, nullif(i % 3, 0) AS r FROM generate_series(1, 6) AS i");
    assert_exit(0, run_step(step));
    cr_assert_str_eq(file_text("jobs/out"), "i\n3\n6\n2\n5\n1\n4\n");
    sql("TRUNCATE t");
    assert_exit(0, run_step(step));
    cr_assert_str_eq(file_text("jobs/out"), "i\n");
}

Test(export, what_cannot_work_is_refused_with_the_reason)
{
    static const char *const cases[][2] = {
        {"'table': 'nowhere'}", "there is no table \"nowhere\""},
        {"'sql': 'SELECT :unknown'}", ":unknown, which is not a parameter"},
        {"'sql': 'SELECT 1; SELECT 2'}", "must be one statement"},
        {"'sql': 'SELECT nothing'}", "column \"nothing\" does not exist"},
        {"'sql': 'SELECT 1 AS a', 'key': 'b'}", "the key \"b\" is not among: a"},
        {"'sql': 'SELECT 1 AS a'}, 'partitions': 2", "needs a \"key\""},
        {"'sql': 'SELECT 1 AS a', 'ranges': 'SELECT 1 AS r'}", "every range would read the same rows"},
        {"'sql': 'SELECT 1 AS a, 2 AS a'}", "two fields are named \"a\""},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *step =
            text_of("'write': {'type': 'jsonl', 'path': 'out'}, 'read': {'type': 'query', %s", cases[i][0]);

        assert_contains(assert_exit(2, run_step(step))->err, cases[i][1]);
    }
    cr_assert(mkfifo("pipe.csv", 0600) == 0);
    assert_contains(assert_exit(2, tranche("export", "--query", "SELECT 1", "pipe.csv"))->err, "is a pipe");
}

Test(export, abandoning_it_removes_its_parts)
{
    sql("CREATE TABLE t AS SELECT generate_series(3, 0, -1) AS v");
    assert_exit(1, tranche("export", "--query", "SELECT 1 / v FROM t", "out/a.csv"));
    assert_contains(assert_exit(0, start("ls", "-A", "out"))->out, ".tranche-");
    assert_exit(0, tranche("abandon", "1"));
    cr_assert_str_eq(assert_exit(0, start("ls", "-A", "out"))->out, "");
}
