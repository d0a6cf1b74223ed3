/* Any file, damaged ones too, gives the same rows and rejects however it is read, and sound CSV gives
 * what libcsv makes of it. */
#include "items/read/csv/frame.h"
#include "tests/items/read/cases.h"

#include <csv.h>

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

/* A transcript, as libcsv's callbacks make it. */
typedef struct {
    GString *text;
    int line, fields;
} Oracle;

static void on_field(void *field, size_t len, void *data)
{
    Oracle *oracle = data;

    if (oracle->fields++ == 0)
        g_string_append_printf(oracle->text, "\n%d: ", oracle->line);
    else
        g_string_append_c(oracle->text, '|');
    g_string_append_len(oracle->text, field ? field : "NULL", field ? (gssize)len : -1);
    for (size_t i = 0; field && i < len; i++)
        oracle->line += ((const char *)field)[i] == '\n';
}

static void on_record(int end G_GNUC_UNUSED, void *data)
{
    Oracle *oracle = data;

    oracle->line++;
    oracle->fields = 0;
}

static int is_never_padding(unsigned char byte G_GNUC_UNUSED)
{
    return false;
}

static const char *transcript_by_libcsv(const GString *records, char delimiter, char quote)
{
    Oracle oracle = {g_string_new("a, b, c"), 2};
    struct csv_parser parser;

    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_EMPTY_IS_NULL);
    csv_set_delim(&parser, delimiter);
    csv_set_quote(&parser, quote);
    csv_set_space_func(&parser, is_never_padding);
    cr_assert_eq(csv_parse(&parser, records->str, records->len, on_field, on_record, &oracle), records->len);
    cr_assert_eq(csv_fini(&parser, on_field, on_record, &oracle), 0);
    csv_free(&parser);
    return kept(g_string_free(oracle.text, FALSE), g_free);
}

/* In `pieces`, " stands for the quote. The first four may stand bare. */
static void append_random_field(GRand *random, GString *text, char delimiter, char quote)
{
    static const char *const pieces[] = {"ash", " ", "Föhre", "\\", "\"\"", ",", ";", "\t", "\n", "\r\n"};
    bool quoted = g_rand_boolean(random);
    size_t start = g_string_append_c(text, delimiter)->len;

    g_string_append(text, quoted ? "\"" : "");
    for (int left = g_rand_int_range(random, 0, g_rand_boolean(random) ? 3 : 30); left > 0; left--)
        g_string_append(text, quoted ? pick(random, pieces) : pieces[g_rand_int_range(random, 0, 4)]);
    g_string_append(text, quoted ? "\"" : "");
    g_strdelimit(text->str + start, "\"", quote);
}

Test(read_property, csv_that_is_well_formed_gives_the_fields_that_libcsv_finds)
{
    static const char delimiters[] = {',', ';', '\t'};
    static const char quotes[] = {'"', '"', '~'};
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);

    for (int i = 0; i < FILES; i++) {
        char delimiter = pick(random, delimiters);
        char quote = pick(random, quotes);
        g_autoptr(GString) records = g_string_new(NULL);

        for (int left = i % 50 ? g_rand_int_range(random, 1, 60) : 3000; left > 0; left--) {
            g_string_append_printf(records, "%d", left);
            append_random_field(random, records, delimiter, quote);
            append_random_field(random, records, delimiter, quote);
            if (left > 1 || g_rand_boolean(random))
                g_string_append(records, g_rand_boolean(random) ? "\n" : "\r\n");
        }
        const char *path =
            given_file(text_of("file%d", i), text_of("a%cb%cc\n%s", delimiter, delimiter, records->str));
        const char *settings = text_of("'delimiter': '\\u%04x', 'quote': '\\u%04x'", delimiter, quote);
        Way way = {"a,b,c", g_rand_int_range(random, 0, 9), (uint32_t)g_rand_int_range(random, 1, 200),
                   g_rand_int_range(random, 0, 4)};

        cr_assert_str_eq(transcript("csv", path, settings, way),
                         transcript_by_libcsv(records, delimiter, quote),
                         "file %d with %s differs in %d partitions", i, settings, way.partitions);
    }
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
