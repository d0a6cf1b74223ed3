/* The `jsonl` and `json` writers. */
#include "items/write/file.h"
#include "items/write/format_json.h"

static const Setting LINES_SETTINGS[] = {
    {.members = OUTPUT_SETTINGS},
    {.members = LINE_SETTINGS},
    {0},
};

static void *lines_open(const Context *settings, const Schema *schema, Framing *framing, Error **error)
{
    file_frame_lines(settings, "\n", framing);
    return json_rows_new(schema, error);
}

static void lines_append(const void *self, GString *out, const Chunk *chunk, uint32_t row)
{
    json_rows_append(self, out, chunk, row);
    g_string_append_c(out, '\n');
}

static void *array_open(const Context *settings G_GNUC_UNUSED, const Schema *schema, Framing *framing,
                        Error **error)
{
    g_string_append_c(framing->head, '[');
    framing->between = ",";
    framing->tail = "\n]\n";
    return json_rows_new(schema, error);
}

static void array_append(const void *self, GString *out, const Chunk *chunk, uint32_t row)
{
    g_string_append_c(out, '\n');
    json_rows_append(self, out, chunk, row);
}

static void close_format(void *self)
{
    json_rows_free(self);
}

static const FileFormat LINES = {lines_open, NULL, lines_append, close_format};
static const FileFormat ARRAY = {array_open, NULL, array_append, close_format};

FILE_WRITER(jsonl, LINES, "Writes JSON Lines: one object a row.", LINES_SETTINGS, file_check);
FILE_WRITER(json, ARRAY, "Writes a JSON array of objects.", OUTPUT_SETTINGS, file_check);
