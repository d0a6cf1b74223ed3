#include "items/host.h"
#include "items/settings.h"
#include "tests/items/read/cases.h"

#define MEGABYTE (1 << 20)

TestSuite(file_split, .init = folder_up, .fini = folder_down);

static const char *given_repeated(const char *path, const char *start, const char *text, size_t times)
{
    g_autoptr(GString) content = g_string_new(start);

    while (times-- > 0)
        g_string_append(content, text);
    return given_file(path, content->str);
}

/* The first line of each range, as "file:line". */
static const char *starts_of(const char *settings, int wanted, bool automatic)
{
    json_t *given = json_of(text_of("{'type': 'csv', %s}", settings));
    const ReaderType *type = (const ReaderType *)registry_find(ROLE_READER, given, NULL);
    g_autoptr(Context) applied = settings_apply_item(ROLE_READER, given, NULL, "read", NULL);
    g_autoptr(Host) host = host_new(NULL, NULL);
    Env env = {applied, json_of("{}"), .host = host};
    Ranges ranges = {json_of("[]")};
    GString *starts = g_string_new(NULL);
    size_t i;
    json_t *range;

    cr_assert(type->plan(&env, NULL) && type->split(&env, wanted, automatic, &ranges, NULL));
    json_array_foreach (ranges.list, i, range)
        g_string_append_printf(starts, "%s%d:%d", i ? " " : "", (int)context_long(range, "file", -1),
                               (int)context_long(range, "line", -1));
    return kept(g_string_free(starts, FALSE), g_free);
}

Test(file_split, ranges_are_even_and_start_at_records)
{
    given_repeated("a", "x,y\n", "1,\"a\nb\"\n", 100);
    cr_assert_str_eq(starts_of("'path': 'a'", 4, false), "0:2 0:52 0:102 0:152");
    given_repeated("b", "x,y\n", "1,\"a\nb\"\n", 200);
    cr_assert_str_eq(starts_of("'path': '?'", 3, false), "0:2 1:2 1:202");
    cr_assert_str_eq(starts_of("'path': '?', 'partition_by': 'file'", 9, true), "0:2 1:2");
    given_repeated("few", "x,y\n", "1,2\n", 2);
    cr_assert_str_eq(starts_of("'path': 'few'", 64, false), "0:2 0:3");
}

Test(file_split, automatic_splits_only_where_it_pays)
{
    const char *line = text_of("1,%01021d\n", 0);

    given_repeated("small", "x,y\n", line, 7000);
    cr_assert_str_eq(starts_of("'path': 'small'", 4, true), "0:2");
    given_repeated("large", "x,y\n", line, 9000);
    cr_assert_str_eq(starts_of("'path': 'large'", 4, true), "0:2 0:4502");
    cr_assert_str_eq(starts_of("'path': 'large', 'encoding': 'latin1'", 4, true), "0:2");
    cr_assert_str_eq(starts_of("'path': '*', 'encoding': 'latin1'", 4, true), "0:2 1:2");
}

/* Scanning to the end once for each of these lines would take hours. */
Test(file_split, quotes_that_never_close_cost_one_line_each)
{
    given_repeated("in", "x,y\n", "a\",\"b\n", 300000);
    assert_contains(starts_of("'path': 'in'", 2, false), "0:2 0:150");
    given_repeated("closed", "x,y\n", "a\",\"b\n1,2\n", 150000);
    given_file("closed", text_of("%s\"\n", file_text("closed")));
    assert_contains(starts_of("'path': 'closed'", 2, false), "0:2 0:150");
}

Test(file_split, records_and_columns_have_limits)
{
    const char *megabyte = kept(g_strnfill(MEGABYTE, 'x'), g_free);

    given_repeated("long", "a,b\n1,", megabyte, 17);
    assert_transcript(transcript("csv", "long", "", (Way){0}),
                      "error: long:2: the record is longer than the limit of 16 MB*");
    given_repeated("open", "a,b\n1,\"\n", text_of("%s\n", megabyte), 17);
    assert_contains(transcript("csv", "open", "", (Way){"a,b"}),
                    "2: rejected: a quote is not closed within the limit of 16 MB a record\n3: ");
    given_repeated("wide", "a", ",a", 5000);
    assert_transcript(transcript("csv", "wide", "", (Way){0}),
                      "error: wide has more fields than the limit of 4096");
}
