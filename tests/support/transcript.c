#include "tests/support/transcript.h"

#include "core/chunk.h"
#include "items/host.h"
#include "items/settings.h"

#define MANY_ROWS 1000
#define MANY_BYTES ((size_t)1 << 20)

typedef struct {
    const ReaderType *type;
    Env env;
    Way way;
    GString *out;
} Reading;

static void write_cell(GString *out, const Chunk *chunk, Cell cell)
{
    if (cell_is_null(cell)) {
        g_string_append(out, "NULL");
        return;
    }
    g_assert(cell.at + cell.len <= chunk->used);
    for (const char *at = chunk_text(chunk, cell), *end = at + cell.len; at < end; at++)
        g_string_append_c(out, *at ? *at : '?');
}

static void write_rows(const Reading *self, const Chunk *chunk)
{
    const Reject *reject = chunk->rejects;

    for (uint32_t i = 0; i < chunk->count; i++) {
        const Row *row = &chunk->rows[i];

        g_string_append_printf(self->out, "\n%" G_GUINT64_FORMAT ": ", row->line);
        if (row->fate == ROW_FILTERED)
            g_string_append(self->out, "filtered");
        if (row->fate == ROW_REJECTED)
            g_string_append_printf(self->out, "rejected: %s", reject++->reason);
        for (uint32_t field = 0; row->fate == ROW_LIVE && field < chunk->width; field++) {
            Cell cell = chunk_cells(chunk, i)[field];

            g_assert(cell_is_null(cell) || g_utf8_validate_len(chunk_text(chunk, cell), cell.len, NULL));
            write_cell(g_string_append(self->out, field ? "|" : ""), chunk, cell);
        }
        if (self->way.places) {
            g_string_append_printf(self->out, " @%s+%" G_GUINT64_FORMAT " ",
                                   env_source_name(&self->env, row->source), row->offset);
            write_cell(self->out, chunk, row->raw);
        }
    }
}

/* Opens the reader, and reads up to the next restart. */
static bool read_stretch(Reading *self, Context *position, bool *done, Error **error)
{
    g_autoptr(Schema) schema = schema_new();
    void *reader = self->type->open(&self->env, position, schema, error);
    g_autoptr(Chunk) chunk = chunk_new(schema, 0);
    g_autofree char *names = schema_list(schema);
    bool ok = reader != NULL;

    if (self->out->len == 0)
        g_string_append(self->out, names);
    for (int count = 0; ok && !*done && (count == 0 || count != self->way.restart_every); count++) {
        chunk_reset(chunk, self->way.chunk ? self->way.chunk : MANY_ROWS, MANY_BYTES);
        ok = self->type->read(reader, chunk, position, done, error);
        write_rows(self, chunk);
    }
    if (reader)
        self->type->close(reader);
    return ok;
}

static Schema *wanted_schema(const char *columns)
{
    g_auto(GStrv) names = g_strsplit(columns ? columns : "", ",", -1);
    Schema *schema = schema_new();

    for (char **name = names; *name; name++) {
        char *kind = strchr(*name, ':');

        if (kind)
            *kind = '\0';
        schema_add(schema, *name)->kind = kind ? FIELD_JSON : FIELD_TEXT;
    }
    return schema;
}

static bool read_all(Reading *self, Error **error)
{
    g_autoptr(Schema) wanted = wanted_schema(self->way.wanted);
    g_autoptr(json_t) positions = json_array();
    Ranges ranges = {positions};
    size_t i;
    json_t *position;

    self->env.wanted = self->way.wanted ? wanted : NULL;
    if (!self->type->plan(&self->env, error) ||
        (self->way.partitions && !self->type->split(&self->env, self->way.partitions, false, &ranges, error)))
        return false;
    self->env.wanted = NULL;
    if (json_array_size(positions) == 0)
        ranges_add(&ranges);
    json_array_foreach (positions, i, position) {
        for (bool done = false; !done;) {
            if (!read_stretch(self, position, &done, error))
                return false;
        }
    }
    return true;
}

char *transcript_of(const Context *settings, Way way)
{
    g_autoptr(Error) error = NULL;
    g_autoptr(Context) applied = settings_apply_item(ROLE_READER, settings, NULL, "read", &error);
    g_autoptr(Context) plan = json_object();
    g_autoptr(Host) host = host_new(NULL, NULL);
    Reading self = {(const ReaderType *)registry_find(ROLE_READER, settings, NULL),
                    {.settings = applied, .plan = plan, .host = host},
                    way,
                    g_string_new(NULL)};

    host->reader_plan = plan;
    if (!applied || !read_all(&self, &error))
        g_string_printf(self.out, "error: %s", error->message);
    return g_string_free(self.out, FALSE);
}
