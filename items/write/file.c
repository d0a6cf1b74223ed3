#include "items/write/file.h"

#include "core/chunk.h"
#include "items/write/pack.h"

#include <inttypes.h>

/* Small enough to stay in the processor's cache between formatting and writing. */
#define BLOCK_BYTES ((size_t)256 * 1024)

const Setting OUTPUT_SETTINGS[] = {
    {"path", SETTING_PATH,
     "The file to write. It appears, or replaces the one that is there, when it is whole. A name that ends "
     "in `.gz` or `.zst` is compressed.",
     .required = true},
    {"marker", SETTING_PATH, "An empty file to create once the file is in place."},
    {0},
};

const Setting LINE_SETTINGS[] = {
    {"title", SETTING_TEXT, "A line of text to put first, above any header."},
    {"trailer", SETTING_TEXT,
     "A line of text to put last. In it, `{rows}` is the number of rows, and `{rows:9}` pads that with zeros "
     "to nine digits."},
    {0},
};

typedef struct {
    const FileFormat *format;
    void *formatter;
    const char *between;
    Packer *packer;
    Part *part;
    char *listed; /* the earlier parts, and this one's name */
    GString *block;
    int64_t rows, part_bytes;
    bool unsynced;
} FileWriter;

bool file_check(const Context *settings, Error **error)
{
    const char *path = context_string(settings, "path");

    if (!*path || g_str_has_suffix(path, "/"))
        return error_set(error, ERROR_USAGE, "\"path\" must name a file");
    return g_strcmp0(path, context_string(settings, "marker")) != 0 ||
           error_set(error, ERROR_USAGE, "\"marker\" must be another file than \"path\"");
}

unsigned file_traits(const Context *settings G_GNUC_UNUSED)
{
    return TRAIT_OVERWRITES;
}

/* Rows of different shapes must not meet in one file, as they would if a table changed before a restart. */
static bool check_same_fields(const Env *env, const char *fields, Error **error)
{
    const char *planned = context_string(env->plan, "fields");

    return !planned || strcmp(planned, fields) == 0 ||
           error_set(
               error, ERROR_FAILED,
               "%s was begun with the fields %s, but the input now has %s; restart the job with --from-start",
               context_string(env->settings, "path"), planned, fields);
}

bool file_prepare(const FileFormat *format, Env *env, const Chunk *sample, WriterPlan *plan, Error **error)
{
    g_autofree char *fields = schema_list(sample->schema);
    g_autoptr(GString) head = g_string_new(NULL);
    Framing framing = {head, "", "", "\n"};
    void *formatter = format->open(env->settings, sample->schema, &framing, error);

    if (!formatter)
        return false;
    format->close(formatter);
    if (!check_same_fields(env, fields, error))
        return false;
    context_set_string(env->plan, "fields", fields);
    context_set_string(env->plan, PLAN_HEAD, head->str);
    context_set_string(env->plan, PLAN_BETWEEN, framing.between);
    context_set_string(env->plan, PLAN_TAIL, framing.tail);
    context_set_string(env->plan, PLAN_LINE_END, framing.line_end);
    plan->staged = true;
    return destination_prepare(file_destination(env), error);
}

static bool open_part(FileWriter *self, const Env *env, const Context *state, Error **error)
{
    const char *earlier = context_string(state, STATE_PARTS);
    g_autofree char *name = g_strdup_printf("%d-%" PRId64 "-%08x", env->part, env->epoch, g_random_int());

    self->listed = g_strconcat(earlier ? earlier : "", earlier ? " " : "", name, NULL);
    if (env->part == 0 && !earlier) {
        g_string_append(self->block, context_string(env->plan, PLAN_HEAD));
        self->unsynced = true;
    }
    self->part = part_open(file_destination(env), name, error);
    return self->part != NULL;
}

void *file_open(const FileFormat *format, Env *env, const Schema *schema, const Context *state, Error **error)
{
    g_autofree char *fields = schema_list(schema);
    g_autoptr(GString) head = g_string_new(NULL);
    Framing framing = {head, "", "", "\n"};
    FileWriter *self = g_new(FileWriter, 1);

    *self = (FileWriter){format, .packer = packer_new(context_string(env->settings, "path")),
                         .block = g_string_new(NULL), .rows = context_long(state, STATE_ROWS, 0)};
    if (check_same_fields(env, fields, error))
        self->formatter = format->open(env->settings, schema, &framing, error);
    self->between = framing.between;
    if (!self->formatter || !open_part(self, env, state, error))
        g_clear_pointer(&self, file_close);
    return self;
}

bool file_encode(void *self, Chunk *chunk, Error **error G_GNUC_UNUSED)
{
    const FileWriter *writer = self;

    for (uint32_t row = 0; writer->format->check && row < chunk->count; row++) {
        if (chunk->rows[row].fate == ROW_LIVE)
            writer->format->check(writer->formatter, chunk, row);
    }
    return true;
}

static bool write_block(FileWriter *self, bool ends_frame, Error **error)
{
    if (self->packer)
        packer_pack(self->packer, self->block, ends_frame);
    if (!part_append(self->part, self->block->str, self->block->len, error))
        return false;
    self->part_bytes += (int64_t)self->block->len;
    g_string_truncate(self->block, 0);
    return true;
}

bool file_flush(void *self, const Chunk *chunk, Context *state, Error **error)
{
    FileWriter *writer = self;

    for (uint32_t row = 0; row < chunk->count; row++) {
        if (chunk->rows[row].fate != ROW_LIVE)
            continue;
        if (writer->rows++ > 0 && *writer->between)
            g_string_append(writer->block, writer->between);
        writer->format->append(writer->formatter, writer->block, chunk, row);
        writer->unsynced = true;
        if (writer->block->len >= BLOCK_BYTES && !write_block(writer, false, error))
            return false;
    }
    if (chunk->open_ended)
        return true;
    if (writer->unsynced && (!write_block(writer, true, error) || !part_sync(writer->part, error)))
        return false;
    writer->unsynced = false;

    g_autofree char *parts = g_strdup_printf("%s:%" PRId64, writer->listed, writer->part_bytes);

    context_set_string(state, STATE_PARTS, parts);
    context_set_long(state, STATE_ROWS, writer->rows);
    return true;
}

void file_close(void *self)
{
    FileWriter *writer = self;

    g_clear_pointer(&writer->formatter, writer->format->close);
    g_clear_pointer(&writer->packer, packer_free);
    g_clear_pointer(&writer->part, part_close);
    g_string_free(writer->block, TRUE);
    g_free(writer->listed);
    g_free(writer);
}

Destination file_destination(const Env *env)
{
    return (Destination){context_string(env->settings, "path"), env->load_id};
}

void file_frame_lines(const Context *settings, const char *line_end, Framing *framing)
{
    const char *title = context_string(settings, "title");

    framing->line_end = line_end;
    if (title)
        g_string_append(g_string_append(framing->head, title), line_end);
}
