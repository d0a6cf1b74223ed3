/* Faults that other loaders are known for, through the real program. */
#include "tests/support/barrier.h"
#include "tests/support/program.h"

TestSuite(file_import, .init = database_up, .fini = database_down);

#define ROWS "SELECT * FROM items ORDER BY id"

static Program *import(const char *path, const char *skip_limit)
{
    sql("CREATE TABLE IF NOT EXISTS items (id int, name text, price numeric)");
    return tranche("import", path, "items", "--skip-limit", skip_limit, "--json");
}

/* The rejects of a run, as "line: raw". */
static const char *rejects_of(Program *run)
{
    const char *id = text_of("%" G_GINT64_FORMAT, context_long(program_json(run), "execution_id", 0));
    g_auto(GStrv) lines = g_strsplit(assert_exit(0, tranche("rejects", id, "--json"))->out, "\n", -1);
    GString *list = g_string_new(NULL);

    for (char **line = lines; *line && **line; line++) {
        g_autoptr(json_t) reject = json_loads(*line, JSON_ALLOW_NUL, NULL);

        g_string_append_printf(list, "%d: %s\n", (int)context_long(reject, "line", 0),
                               context_string(reject, "reason"));
    }
    return kept(g_string_free(list, FALSE), g_free);
}

Test(file_import, a_bad_line_is_rejected_and_every_other_loads)
{
    static const char content[] = "id,name,price\n"
                                  "1,\"blue\"ish,9\n"
                                  "2,pipe 12\" long,3.50\n"
                                  "3,\"never closed,1\n"
                                  "4,#tag,1\n"
                                  "5,short\n"
                                  "6,long,1,\n"
                                  "7,n\0l,1\n"
                                  "8,\"\",\"\"\n"
                                  "9,,\n"
                                  ",,\n"
                                  "10,007,12345678901234567.89\n"
                                  "11,last,\"";
    Program *run = assert_exit(0, import(given_bytes("items.csv", content, sizeof content - 1), "6"));

    assert_counts(run, "read=12 written=5 filtered=1 skipped=6");
    assert_contains(run->err, "filtered 1 blank row");
    assert_query(ROWS, "2|pipe 12\" long|3.50\n4|#tag|1\n8||NULL\n9|NULL|NULL\n10|007|12345678901234567.89");

    const char *rejects = rejects_of(run);

    assert_contains(rejects, "2: text follows a closing quote");
    assert_contains(rejects, "4: a quote is never closed");
    assert_contains(rejects, "6: the record has 2 fields instead of 3");
    assert_contains(rejects, "7: the record has 4 fields instead of 3");
    assert_contains(rejects, "8: the record holds a NUL byte");
    assert_contains(rejects, "13: a quote is never closed");
}

Test(file_import, copy_s_end_marker_is_data)
{
    sql("CREATE TABLE lines (line text)");
    assert_exit(0, tranche("import", given_file("lines.csv", "line\n\\.\n\\N\nafter\n"), "lines"));
    assert_query("SELECT * FROM lines", "\\.\n\\N\nafter");
}

Test(file_import, json_arrives_unchanged)
{
    sql("CREATE TABLE docs (id int, doc jsonb)");
    assert_exit(0, tranche("import",
                           given_file("a.csv", "id,doc\n1,\"{\"\"say\"\": \"\"a \\\"\"b\\\"\"\"\"}\"\n"),
                           "docs"));
    assert_exit(
        0, tranche("import",
                   given_file(
                       "b.jsonl",
                       "{\"id\":2,\"doc\":\"7\"}\n{\"id\":3,\"doc\":[0.10000000000000000001]}\n{\"id\":4}\n"),
                   "docs"));
    assert_query("SELECT * FROM docs ORDER BY id",
                 "1|{\"say\": \"a \\\"b\\\"\"}\n2|\"7\"\n3|[0.10000000000000000001]\n4|NULL");
}

Test(file_import, a_file_without_rows_completes)
{
    assert_counts(assert_exit(0, import(given_file("header.csv", "id,name,price\r\n"), "0")),
                  "read=0 written=0 filtered=0 skipped=0");
    assert_contains(assert_exit(0, import(given_file("empty.csv", ""), "0"))->err, "empty.csv is empty");
    assert_exit(0, import(given_file("empty.csv", "id\n1\n"), "0"));
    assert_query(ROWS, "1|NULL|NULL");
}

Test(file_import, another_encoding_is_neither_half_loaded_nor_skipped)
{
    g_autoptr(GString) content = g_string_new("id,name\n");

    for (int id = 1; id < 60000; id++)
        g_string_append_printf(content, "%d,ash\n", id);
    given_file("items.csv", g_string_append(content, "60000,F\xf6hre\n")->str);

    assert_contains(assert_exit(1, import("items.csv", "10"))->err,
                    "items.csv:60001: the text is not valid UTF-8; set \"encoding\"");
    assert_query("SELECT count(*) FROM items", "0");
    assert_exit(0, tranche("import", "items.csv", "items", "--set", "encoding=latin1", "--partitions", "3"));
    assert_query("SELECT count(DISTINCT id), count(*), min(name COLLATE \"C\") FROM items",
                 "60000|60000|Föhre");
}

Test(file_import, raw_rejects_load_with_the_same_settings)
{
    static const char text[] = "junk\nid,name\nx,Föhre\ny,Ölbaum\n";
    gsize size;
    const char *bytes = kept(g_convert(text, -1, "UTF-16", "UTF-8", NULL, &size, NULL), g_free);

    sql("CREATE TABLE items (id int, name text)");
    assert_exit(0, tranche("import", given_bytes("in.csv", bytes, size), "items", "--set", "encoding=UTF-16",
                           "--set", "skip_lines=1", "--skip-limit", "2"));
    const char *raw = text_of("%s.out", assert_exit(0, tranche("rejects", "1", "--raw"))->prefix);

    sql("ALTER TABLE items ALTER id TYPE text");
    assert_exit(0, tranche("import", raw, "items", "--set", "encoding=UTF-16", "--set", "skip_lines=1"));
    assert_query(ROWS, "x|Föhre\ny|Ölbaum");
}

Test(file_import, a_restart_reads_nothing_twice)
{
    const char *job =
        given_job("{'name': 'load', 'steps': [{'name': 'load', 'chunk': 2, 'write': {'type': 'table', "
                  "'table': 'items'},"
                  "'read': {'type': 'csv', 'path': '../items.csv', 'skip_lines': 1, 'comment': '#'}}]}");

    given_file("items.csv", "9,junk\nid,name\n# first\n1,ash\n\n2,birch\n3,cedar\n4,elm\n");
    sql("CREATE TABLE items (id int CONSTRAINT small CHECK (id < 4), name text)");
    assert_exit(1, tranche("run", job));
    assert_query("SELECT count(*) FROM items", "3");
    sql("ALTER TABLE items DROP CONSTRAINT small");
    assert_counts(assert_exit(0, tranche("run", job, "--json")), "read=5 written=4 filtered=1 skipped=0");
    assert_query(ROWS, "1|ash\n2|birch\n3|cedar\n4|elm");
}

Test(file_import, a_file_that_changes_during_the_load_fails_it)
{
    const char *job = given_job("{'name': 'load', 'steps': [{'name': 'load', 'chunk': 1, 'write': {'type': "
                                "'table', 'table': 'items'},"
                                "'read': {'type': 'csv', 'path': '../items.csv'}}]}");

    given_file("items.csv", "id\n1\n2\n3\n4\n5\n6\n");
    sql("CREATE TABLE items (id int)");
    given_barrier("insert", "BEFORE INSERT ON items FOR EACH ROW");
    barrier_close("insert");
    Program *run = start_tranche("run", job);

    await_barrier("insert");
    given_file("items.csv", "id\n1\n2\n3\n4\n5\n6\n7\n");
    barrier_open("insert");
    assert_contains(assert_exit(1, program_wait(run))->err, "items.csv changed while it was being read");
}

Test(file_import, control_records_guard_the_load_and_feed_later_steps)
{
    const char *job = given_job(
        "{'name': 'feed', 'parameters': {'file': {'type': 'file'}}, 'steps': [{'name': 'load', 'skip': "
        "{'limit': 9}, 'chunk': 1,"
        "'read': {'type': 'csv', 'path': '${file}', 'control': {'header': {'prefix': 'H', 'columns': ['tag', "
        "'sender']},"
        "'trailer': {'prefix': 'T', 'columns': ['tag', 'total'], 'sums': {'total': {'of': 'price'}}}}},"
        "'write': {'type': 'table', 'table': 'items'}},"
        "{'name': 'sign', 'task': {'type': 'sql', 'sql': 'UPDATE items SET name = :sender'}}]}");

    sql("CREATE TABLE items (id int, name text, price numeric)");
    given_file("wrong.csv", "H,acme\nid,price\n1,0.1\n2,0.2\nT,0.31\n");
    assert_contains(assert_exit(1, tranche("run", job, "file=wrong.csv"))->err,
                    "the trailer's \"total\" is 0.31");
    assert_query("SELECT count(*) FROM items", "0");
    given_file("right.csv", "H,acme\nid,price\n1,0.1\n2,0.2\nT,0.30\n");
    assert_exit(0, tranche("run", job, "file=right.csv"));
    assert_query(ROWS, "1|acme|0.1\n2|acme|0.2");
}

Test(file_import, a_field_s_spelling_overrides_the_file_s)
{
    const char *job =
        given_job("{'name': 'load', 'steps': [{'name': 'load', 'write': {'type': 'table', 'table': 'days'},"
                  "'read': {'type': 'csv', 'path': '../days.csv', 'date_format': '%d/%m/%Y', 'decimal': ',',"
                  "'fields': {'Their Day': {'date_format': '%m/%d/%Y'}}}}]}");

    given_file("days.csv", "our_day;their_day;amount\n03/04/2026;03/04/2026;1,234\n");
    sql("CREATE TABLE days (our_day date, their_day date, amount numeric)");
    assert_exit(0, tranche("run", job));
    assert_query("SELECT * FROM days", "2026-04-03|2026-03-04|1.234");
}

Test(file_import, bare_json_numbers_keep_their_point_beside_decimal_commas)
{
    sql("CREATE TABLE items (id int, name text, price numeric)");
    given_file("a.jsonl", "{\"id\": 1, \"price\": \"1,5\"}\n{\"id\": 2, \"price\": 1.234, \"name\": 2.5}\n");

    assert_exit(0, tranche("import", "a.jsonl", "items", "--set", "decimal=,"));
    assert_query(ROWS, "1|NULL|1.5\n2|2.5|1.234");
}
