/* Any file, damaged ones too, gives the same rows and rejects however it is read. */
#include "items/read/csv/frame.h"
#include "tests/items/read/cases.h"

#define SEED 20270102
#define FILES 150
#define WAYS 3

TestSuite(read_property, .init = folder_up, .fini = folder_down);

#define pick(random, list) (list)[g_rand_int_range(random, 0, G_N_ELEMENTS(list))]

typedef struct {
    const char *type, *start, *end;
    const char *settings[4];
    const char *records[6];
} Kind;

static GString *random_file(GRand *random, const Kind *kind)
{
    static const char *const line_ends[] = {"\n", "\n", "\r\n", "\r", "\n\n"};
    static const char damage[] = "\"\"\"\\,,\r\n{}[] #\0";
    GString *text = g_string_new(kind->start);
    /* Some files are larger than a read, so that records and line ends straddle two. */
    bool large = g_rand_int_range(random, 0, 30) == 0;

    for (int left = large ? 9000 : g_rand_int_range(random, 0, 60); left > 0; left--)
        g_string_append(g_string_append(text, pick(random, kind->records)), pick(random, line_ends));
    for (int left = g_rand_int_range(random, 0, *kind->end ? 2 : 8); left > 0; left--)
        g_string_insert_c(text, g_rand_int_range(random, (int)strlen(kind->start), (int)text->len + 1),
                          pick(random, damage));
    return g_string_append(text, kind->end);
}

static void assert_same_under_any_way(const Kind *kind)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    int readable = 0;

    for (int i = 0; i < FILES; i++) {
        g_autoptr(GString) text = random_file(random, kind);
        const char *path = given_bytes(text_of("file%d", i), text->str, text->len);
        const char *settings = pick(random, kind->settings);
        const char *whole = transcript(kind->type, path, settings, (Way){"a,b", .places = true});

        readable += !g_str_has_prefix(whole, "error: ");
        for (int j = 0; j < WAYS; j++) {
            Way way = {"a,b", g_rand_int_range(random, 0, 65),
                       (uint32_t)g_rand_int_range(random, 1, 20) * (text->len > 10000 ? 40 : 1),
                       g_rand_int_range(random, 0, 4), true};

            cr_assert(strcmp(transcript(kind->type, path, settings, way), whole) == 0,
                      "file %d with %s differs in %d partitions, chunks of %u and a restart every %d", i,
                      settings, way.partitions, way.chunk, way.restart_every);
        }
    }
    cr_assert_gt(readable, FILES / 2);
}

Test(read_property, csv)
{
    assert_same_under_any_way(
        &(Kind){"csv",
                "a,b\n",
                "",
                {"", "'escape': '\\\\'", "'trim': true, 'comment': '#'", "'encoding': 'latin1'"},
                {"1,ash", "\"x\r\ny\",\"\"\"\"", ",", "a\",\"b", "2,\"Föhre\"", "3,12\" long"}});
}

/* Splitting passes over lines by pairing their quotes, without framing them. */
Test(read_property, csv_lines_that_are_passed_over_end_where_records_do)
{
    static const char *const pieces[] = {"\"a\",", "\"a,\"\"b\",", "birch,", "1\n", "\"c\"\r\n", "\"\",",
                                         "1\n",    "\"x\",",       "\"",     "\\",  " ",         "#",
                                         "\r"};
    static const Dialect dialects[] = {
        {',', '"', '"'}, {',', '"', '\\'}, {',', '"', '"', true, "#"}, {',', '\n', '\n'}};
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    int past_quotes = 0;

    for (int i = 0; i < 20000; i++) {
        g_autoptr(GString) text = g_string_new(NULL);
        CsvFramer framer = {pick(random, dialects), 2, 2};

        while (text->len < 150)
            g_string_append(text, g_rand_int_range(random, 0, 4) ? pieces[g_rand_int_range(random, 0, 8)]
                                                                 : pick(random, pieces));
        size_t len = text->len;

        g_string_append_printf(text, "%*s", SCAN_WIDTH, "");
        const char *start = text->str;
        size_t sure = csv_by_lines(&framer, start, len);

        past_quotes += sure > 2 * SCAN_WIDTH && framer.dialect.quote == '"';
        for (Window rest = {start, start + len, 0, WINDOW_LAST};
             scan_line_end(rest.at, rest.end) < start + sure;) {
            Record record = {0};

            if (!csv_frame(&framer, &rest, &record) || record.lines != 1)
                cr_assert_fail("at %d of %s", (int)rest.offset, start);
            rest.at += record.size;
            rest.offset += (int64_t)record.size;
        }
    }
    cr_assert_gt(past_quotes, 2000);
}

Test(read_property, fixed)
{
#define COLUMNS "'columns': [{'name': 'a', 'width': 2}, {'name': 'b', 'width': 3}]"
    assert_same_under_any_way(&(Kind){"fixed",
                                      "",
                                      "",
                                      {COLUMNS, COLUMNS ", 'unit': 'bytes'", COLUMNS ", 'record_length': 5",
                                       COLUMNS ", 'record_length': 6, 'unit': 'bytes'"},
                                      {"01ash", "02ölm", "3", "04fir05yew", "     ", "🌲🌲🌲🌲🌲"}});
}

Test(read_property, json_lines)
{
    assert_same_under_any_way(&(Kind){
        "jsonl",
        "{}\n",
        "",
        {"", "", "'columns': 'a'", "'columns': 'a', 'other_keys': 'ignore'"},
        {"{\"a\":1,\"b\":\"x\"}", "{\"b\":[{},\"\\\"\"]}", "{\"a\":\"\\u00e9ö\"}", "{\"a\":", "7", "{}"}});
}

Test(read_property, json_array)
{
    assert_same_under_any_way(&(Kind){"json",
                                      "[",
                                      "{}]",
                                      {"", "", "'columns': 'a'", "'encoding': 'latin1'"},
                                      {"{\"a\":1,\n\"b\":\"]\"},", "{\"b\":[{},\"\\\"\"]} ,",
                                       "{\"a\":\"\\\\\"},{},", "{\"a\":},", "7,", "{},"}});
}
