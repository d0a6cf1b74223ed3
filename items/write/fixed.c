/* The `fixed` writer. A value that does not fit is a bad row: nothing is cut short unasked. */
#include "items/process/fields.h"
#include "items/write/buffer.h"
#include "items/write/file.h"

#define MAX_WIDTH 1000000

static const Setting COLUMN_SETTINGS[] = {
    {"name", SETTING_TEXT, "The field to write. Without it, the column is all padding."},
    {"width", SETTING_NUMBER, "How wide the column is.", .required = true},
    {"align", SETTING_LITERAL, "Without it, numbers from a query and values padded with zeros go right.",
     .choices = "left|right"},
    {"pad", SETTING_LITERAL, "What fills the rest. Zeros go after a sign. NULL is always spaces.",
     .fallback = "\"space\"", .choices = "space|zero"},
    {"truncate", SETTING_BOOL, "Whether to cut a value that is too wide, instead of rejecting its row.",
     .fallback = "false"},
    {0},
};

static const Setting SETTINGS[] = {
    {.members = OUTPUT_SETTINGS},
    {"columns", SETTING_OBJECTS, "The columns, in order.", .required = true, .members = COLUMN_SETTINGS},
    {"unit", SETTING_LITERAL, "What widths count.", .fallback = "\"characters\"",
     .choices = "characters|bytes"},
    {"line_end", SETTING_LITERAL, "What follows each record.", .fallback = "\"lf\"",
     .choices = "lf|crlf|none"},
    {.members = LINE_SETTINGS},
    {0},
};

typedef struct {
    int field; /* or -1 */
    uint32_t width;
    char pad;
    bool right, truncate;
} Column;

typedef struct {
    const char *line_end;
    bool in_bytes;
    size_t count;
    Column columns[];
} Fixed;

static bool read_column(Column *column, const Context *settings, const Schema *schema, Error **error)
{
    const char *name = context_string(settings, "name");
    const char *align = context_string(settings, "align");
    int64_t width = context_long(settings, "width", 0);

    if (width < 1 || width > MAX_WIDTH)
        return error_set(error, ERROR_USAGE, "a column's \"width\" must be from 1 to %d", MAX_WIDTH);
    *column = (Column){name ? field_find(schema, name, error) : -1, (uint32_t)width,
                       strcmp(context_string(settings, "pad"), "zero") == 0 ? '0' : ' ',
                       .truncate = context_bool(settings, "truncate")};
    if (column->field < 0)
        return !name;
    column->right = align ? strcmp(align, "right") == 0
                          : column->pad == '0' || schema->fields[column->field].kind == FIELD_NUMBER;
    return column->right || column->pad == ' ' ||
           error_set(error, ERROR_USAGE, "column \"%s\": zeros on the right would change its values", name);
}

static void *fixed_open(const Context *settings, const Schema *schema, Framing *framing, Error **error)
{
    const json_t *columns = json_object_get(settings, "columns");
    const char *line_end = context_string(settings, "line_end");
    g_autofree Fixed *self = g_malloc(sizeof *self + json_array_size(columns) * sizeof(Column));

    self->line_end = strcmp(line_end, "none") == 0 ? "" : strcmp(line_end, "crlf") == 0 ? "\r\n" : "\n";
    self->in_bytes = strcmp(context_string(settings, "unit"), "bytes") == 0;
    self->count = json_array_size(columns);
    for (size_t i = 0; i < self->count; i++) {
        if (!read_column(&self->columns[i], json_array_get(columns, i), schema, error))
            return NULL;
    }
    file_frame_lines(settings, self->line_end, framing);
    return g_steal_pointer(&self);
}

static bool continues_character(char c)
{
    return ((unsigned char)c & 0xC0) == 0x80;
}

/* How many bytes of whole characters fit in the column, and the width that they take. */
static uint32_t fit(const Fixed *self, const Column *column, const char *text, uint32_t len, uint32_t *taken)
{
    uint32_t bytes = 0;

    if (self->in_bytes) {
        bytes = MIN(len, column->width);
        while (bytes > 0 && bytes < len && continues_character(text[bytes]))
            bytes--;
        *taken = bytes;
        return bytes;
    }
    for (*taken = 0; bytes < len && (*taken < column->width || continues_character(text[bytes])); bytes++)
        *taken += !continues_character(text[bytes]);
    return bytes;
}

static void fixed_check_row(const void *state, Chunk *chunk, uint32_t row)
{
    const Fixed *self = state;

    for (size_t i = 0; i < self->count && chunk->rows[row].fate == ROW_LIVE; i++) {
        const Column *column = &self->columns[i];

        if (column->field < 0 || cell_is_null(chunk_cells(chunk, row)[column->field]))
            continue;
        Cell cell = chunk_cells(chunk, row)[column->field];
        const char *name = chunk->schema->fields[column->field].name;
        const char *text = chunk_text(chunk, cell);
        uint32_t taken;
        uint32_t len = fit(self, column, text, cell.len, &taken);

        if (len < cell.len && !column->truncate)
            chunk_reject(chunk, row, REJECT_CONVERSION, name,
                         "the value is wider than the column's %u; widen it, or set \"truncate\"",
                         column->width);
        else if (*self->line_end && (memchr(text, '\n', len) || memchr(text, '\r', len)))
            chunk_reject(chunk, row, REJECT_CONVERSION, name,
                         "the value holds a line break, which would end the record");
    }
}

static char *put_padding(char *out, char pad, size_t count)
{
    return (char *)memset(out, pad, count) + count;
}

static void append_value(const Fixed *self, const Column *column, GString *out, const char *text,
                         uint32_t len)
{
    uint32_t taken;
    uint32_t bytes = fit(self, column, text, len, &taken);
    char *at = buffer_reserve(out, (size_t)bytes + column->width);
    uint32_t before = column->right ? 0 : bytes;

    if (column->pad == '0' && bytes > 0 && (*text == '-' || *text == '+'))
        before = 1;
    at = put_padding(mempcpy(at, text, before), column->pad, column->width - taken);
    buffer_commit(out, mempcpy(at, text + before, bytes - before));
}

static void fixed_append(const void *state, GString *out, const Chunk *chunk, uint32_t row)
{
    const Fixed *self = state;

    for (const Column *column = self->columns; column < self->columns + self->count; column++) {
        Cell cell = column->field < 0 ? CELL_NULL : chunk_cells(chunk, row)[column->field];

        if (cell_is_null(cell))
            buffer_commit(out, put_padding(buffer_reserve(out, column->width),
                                           (char)(column->field < 0 ? column->pad : ' '), column->width));
        else
            append_value(self, column, out, chunk_text(chunk, cell), cell.len);
    }
    g_string_append(out, self->line_end);
}

static bool fixed_check(const Context *settings, Error **error)
{
    return file_check(settings, error) && (json_array_size(json_object_get(settings, "columns")) > 0 ||
                                           error_set(error, ERROR_USAGE, "\"columns\" is empty"));
}

static const FileFormat FIXED = {fixed_open, fixed_check_row, fixed_append, g_free};

FILE_WRITER(fixed, FIXED, "Writes records of fixed width, in UTF-8.", SETTINGS, fixed_check);
