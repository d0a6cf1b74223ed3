/* What planning tells the engine about a reader's files. */
#include "core/chunk.h"
#include "items/host.h"
#include "items/settings.h"
#include "items/source/digest.h"
#include "tests/items/read/cases.h"

#include <zlib.h>
#include <zstd.h>

#define CONTROL "'control': {'trailer': {'prefix': 'T', 'columns': ['kind', 'n'], 'count': 'n'}}"

TestSuite(inputs, .init = folder_up, .fini = folder_down);

typedef struct {
    const ReaderType *type;
    Env env;
    GString *observed;
} Planned;

static void observe(void *text, const Observed *record)
{
    g_string_append_printf(text, "%u+%d:%d %.*s\n", record->source, (int)record->offset, (int)record->line,
                           (int)MIN(record->len, 99), record->text);
}

static GString *kept_string(void)
{
    GString *text = g_string_new(NULL);

    return kept(text, (GDestroyNotify)glib_autoptr_clear_GString);
}

static Planned plan_with(const char *settings, const char *selected, bool observing)
{
    json_t *given = json_of(text_of("{%s}", settings));
    Host *host = kept(host_new(NULL, NULL), (GDestroyNotify)host_free);
    Context *applied = settings_apply_item(ROLE_READER, given, NULL, "read", NULL);
    Planned self = {(const ReaderType *)registry_find(ROLE_READER, given, NULL),
                    {kept(applied, (GDestroyNotify)json_decref), json_of("{}"), .host = host},
                    kept_string()};
    g_autoptr(Error) error = NULL;

    host->selected = selected ? json_of(selected) : NULL;
    host->observe = observing ? observe : NULL;
    host->observe_data = self.observed;
    cr_assert(self.type->plan(&self.env, &error), "%s", error->message);
    return self;
}

static const json_t *input_of(const char *path)
{
    return json_array_get(
        plan_with(text_of("'type': 'csv', 'path': '%s'", path), NULL, false).env.host->inputs, 0);
}

/* Reads the ranges with a restart after each chunk. Gives the rows as `observe` writes them. */
static const char *read_ranges(Planned *planned, int wanted, uint32_t rows, json_t *positions)
{
    Ranges ranges = {positions};
    GString *text = kept_string();
    size_t i;
    json_t *position;

    cr_assert(planned->type->split(&planned->env, wanted, false, &ranges, NULL));
    if (json_array_size(positions) == 0)
        ranges_add(&ranges);
    json_array_foreach (positions, i, position) {
        for (bool done = false; !done;) {
            g_autoptr(Schema) schema = schema_new();
            g_autoptr(Error) error = NULL;
            void *reader = planned->type->open(&planned->env, position, schema, &error);
            g_autoptr(Chunk) chunk = chunk_new(schema, 0);

            cr_assert(reader, "%s", error->message);
            chunk_reset(chunk, rows, SIZE_MAX);
            cr_assert(planned->type->read(reader, chunk, position, &done, NULL));
            planned->type->close(reader);
            for (const Row *row = chunk->rows; row != chunk->rows + chunk->count; row++)
                observe(text, &(Observed){row->source, chunk_text(chunk, row->raw), row->raw.len,
                                          (int64_t)row->offset, (int64_t)row->line});
        }
    }
    return text->str;
}

static const char *given_gzip(const char *path, const char *text)
{
    gzFile file = gzopen(path, "wb1");

    cr_assert_eq(gzputs(file, text), (int)strlen(text));
    cr_assert_eq(gzclose(file), Z_OK);
    return path;
}

static const char *given_zstd(const char *path, const char *text)
{
    size_t room = ZSTD_compressBound(strlen(text));
    g_autofree char *packed = g_malloc(room);

    return given_bytes(path, packed, ZSTD_compress(packed, room, text, strlen(text), 1));
}

static const BlobInfo *info_of(const char *path)
{
    return ((GPtrArray *)kept(blob_list(path, NULL), (GDestroyNotify)g_ptr_array_unref))->pdata[0];
}

static SourceDigest digest_of(const char *path, int64_t most)
{
    SourceDigest digest;

    cr_assert(source_digest(info_of(path), most, NULL, &digest, NULL));
    return digest;
}

static const char *hash_of(const char *text)
{
    SourceDigest digest = digest_of(given_file("hashed", text), INT64_MAX);

    return text_of("%s", digest.digest);
}

static const char *head_of(const char *path)
{
    char head[33];

    cr_assert(source_head(info_of(path), head, &(bool){false}, NULL));
    return text_of("%s", head);
}

static const char *numbered_lines(int from, int to, const char *end)
{
    GString *text = kept_string();

    for (int i = from; i <= to; i++)
        g_string_append_printf(text, "%d,tree %d%s", i, i, end);
    return text->str;
}

Test(inputs, content_has_the_same_digests_under_any_compression)
{
    const char *text = text_of("id,name\n%s", numbered_lines(2, 20000, "\n"));
    const char *paths[] = {given_file("plain", text), given_gzip("gzip", text), given_zstd("zstd", text)};

    cr_assert_str_eq(hash_of(""), "99aa06d3014798d86001c324468d497f");
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        SourceDigest whole = digest_of(paths[i], INT64_MAX);
        SourceDigest stored = digest_of(paths[i], info_of(paths[i])->size + 1);
        const json_t *input = input_of(paths[i]);

        cr_assert_str_eq(whole.digest, hash_of(text));
        cr_assert_eq(whole.length, (int64_t)strlen(text));
        cr_assert_str_eq(whole.stored, stored.stored);
        cr_assert_eq(strcmp(whole.stored, whole.digest) == 0, i == 0);
        cr_assert_str_eq(head_of(paths[i]), hash_of(text_of("%s100,tree 100", numbered_lines(2, 99, "\n"))));
        cr_assert_str_eq(context_string(input, "name"), paths[i]);
        cr_assert_str_eq(context_string(input, "stamp"), info_of(paths[i])->stamp);
        cr_assert_eq(context_long(input, "size", 0), info_of(paths[i])->size);
        cr_assert_str_eq(context_string(input, "head"), head_of(paths[i]));
        cr_assert_str_eq(context_string(input, "stored"), whole.stored);
        cr_assert_str_eq(context_string(input, "digest"), whole.digest);
        cr_assert_eq(strlen(context_string(input, "sample")), 600);
    }
    SourceDigest start = digest_of("plain", 4);

    cr_assert_str_eq(start.stored, hash_of("id,n"));
}

Test(inputs, a_head_leaves_out_the_first_line_unless_there_is_no_other)
{
    const char *wide = text_of("%065536d", 1);

    cr_assert_str_eq(head_of(given_file("a", "id\r\n1\r\n")), hash_of("1\r\n"));
    cr_assert_str_eq(head_of(given_file("b", "id\r1")), hash_of("1"));
    cr_assert_str_eq(head_of(given_file("c", "id\r\n")), hash_of("id\r\n"));
    cr_assert_str_eq(head_of(given_file("d", text_of("%s\n2", wide))), hash_of(wide));
    cr_assert_str_eq(head_of(given_file("e", text_of("x\n%s", wide))), hash_of(text_of("%065534d", 0)));
}

static const char *sample_of(const char *text)
{
    return context_string(input_of(given_file("in", text)), "sample");
}

Test(inputs, a_sample_goes_by_letters_and_digits)
{
    const char *sample = sample_of("id,name\n1,Föhre\n2,silver birch\n");

    cr_assert_eq(strlen(sample), 12);
    cr_assert_str_eq(sample_of("Trees\r\n\r\nid;name\r\n\"1\";\"Föhre\"\r\n;\r\n\r\n2;\"silver\nbirch\""),
                     sample);
    cr_assert_str_eq(sample_of("id,name\n2,silver birch\n"), sample + 6);
    cr_assert_str_eq(sample_of("name,id\nSilver Birch,002.00\n"), sample + 6);
    cr_assert_str_neq(sample_of("id,name\n20,silver birch\n"), sample + 6);
    cr_assert_str_neq(sample_of("id,name\n2,silverbirch\n"), sample + 6);
    cr_assert_str_neq(sample_of("id,name\n1,Fähre\n2,silver birch\n"), sample);
    cr_assert_str_empty(sample_of("id,name\n\n,\n"));
    cr_assert_eq(strlen(sample_of("id,name\n-,-\n")), 6);
    given_file("in", "id,name\nT,0\n");
    Planned planned = plan_with("'type': 'csv', 'path': 'in', " CONTROL, NULL, false);

    cr_assert_str_empty(context_string(json_array_get(planned.env.host->inputs, 0), "sample"));
}

Test(inputs, the_observer_sees_what_becomes_rows)
{
    static const char *const cases[][2] = {
        {"'type': 'csv', 'comment': '#'", "id,name\n1,\"a\nb\"\n# no\n\n2,\"open\n3\r\n4,d"},
        {"'type': 'csv', " CONTROL, "id,name\n1,a\nT,b\n\n2,c\nT,3\n,\n\n"},
        {"'type': 'csv', 'encoding': 'latin1', 'total_row': 'filter'", "id,n\n\xe4,1\nb,2\nTotal,3\n"},
        {"'type': 'json'", "[{\"a\": 1},\n 2, {\"b\":\n 3}]"},
        {"'type': 'jsonl'", "{\"a\": 1}\n\nnone\n"},
        {"'type': 'fixed', 'record_length': 2, 'columns': [{'name': 'a', 'width': 2}]", "ab  cd"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        given_file("in1", cases[i][1]);
        given_gzip("in2", cases[i][1]);
        Planned planned = plan_with(text_of("'path': 'in?', %s", cases[i][0]), NULL, true);

        assert_contains(planned.observed->str, "\n1+");
        cr_assert_str_eq(planned.observed->str, read_ranges(&planned, 3, 2, json_of("[]")));
    }
}

Test(inputs, files_are_left_out_unread)
{
    const char *settings = "'type': 'csv', 'path': 'in?', 'fields': {'id': {'decimal': ','}}";

    given_file("in1", "PK\x03\x04");
    given_file("in2", "id\n1\n");
    Planned some = plan_with(settings, "{'in2': true}", false);
    Planned none = plan_with(settings, "{}", false);

    cr_assert_str_eq(read_ranges(&some, 2, 9, json_of("[]")), "0+3:2 1\n");
    cr_assert_eq(json_array_size(some.env.host->inputs), 1);
    cr_assert(json_equal(json_object_get(none.env.plan, "sources"), json_of("[]")));
    cr_assert_str_empty(read_ranges(&none, 2, 9, json_of("[]")));
}

Test(inputs, the_last_range_of_a_large_archive_gives_its_digests)
{
    GString *text =
        g_string_append(g_string_append(kept_string(), "id,name\n"), numbered_lines(1, 100, "\n"));
    const char *name = text_of("%0999999d", 0);

    for (int i = 0; i < 36; i++)
        g_string_append_printf(text, "%d,%s\n", i, name);
    given_file("in0", "id,name\n1,ash\n");
    SourceDigest whole = digest_of(given_gzip("in1", text->str), INT64_MAX);
    Planned planned = plan_with("'type': 'csv', 'path': 'in?'", NULL, false);
    Planned observed = plan_with("'type': 'csv', 'path': 'in?'", NULL, true);
    json_t *positions = json_of("[]");

    cr_assert_null(context_string(json_array_get(planned.env.host->inputs, 1), "digest"));
    cr_assert(json_equal(planned.env.plan, observed.env.plan));
    cr_assert_str_eq(read_ranges(&planned, 2, 13, positions), observed.observed->str);
    cr_assert_eq(json_array_size(positions), 2);
    cr_assert_null(context_string(json_array_get(positions, 0), "digest.1"));
    cr_assert_str_eq(context_string(json_array_get(positions, 1), "digest.1"),
                     text_of("%s %s", whole.stored, whole.digest));
}
