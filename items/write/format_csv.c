#include "items/write/format_csv.h"

#include "items/read/scan.h"
#include "items/write/buffer.h"

#include <csv.h>

/* Two quotes, an apostrophe and the delimiter. */
#define VALUE_OVERHEAD 4

CsvFormat csv_format(char delimiter, bool spreadsheet)
{
    return (CsvFormat){delimiter, spreadsheet ? "\r\n" : "\n", "", .spreadsheet = spreadsheet};
}

static bool looks_like_formula(const char *text, size_t len)
{
    size_t start = 0;

    while (start < len && g_ascii_isspace(text[start]))
        start++;
    if (start == len || !text[start] || !strchr("=+-@", text[start]))
        return false;
    if (text[start] == '=' || text[start] == '@')
        return true;
    for (size_t i = start + 1; i < len; i++) {
        if (!g_ascii_isdigit(text[i]) && text[i] != '.' && text[i] != ',')
            return true;
    }
    return false;
}

/* Whether a reader could take the bare value for something else: NULL, padding, COPY's end of data, a DOS end
 * of file, or a byte-order mark. */
static bool is_ambiguous(const CsvFormat *format, const char *text, size_t len)
{
    return len == 0 || (unsigned char)text[0] <= ' ' || (unsigned char)text[len - 1] <= ' ' ||
           text[0] == '\\' || text[0] == '\xEF' ||
           (*format->null && len == strlen(format->null) && memcmp(text, format->null, len) == 0);
}

static char *put_quoted(char *out, const char *text, size_t len, bool as_text)
{
    char *end = out + as_text + csv_write(out + as_text, 2 * len + 2, text, len);

    /* The apostrophe belongs inside the quotes. */
    if (as_text) {
        out[0] = '"';
        out[1] = '\'';
    }
    return end;
}

static inline bool holds_separator(const CsvFormat *format, const char *text, const char *end)
{
    /* A spreadsheet splits at whichever separator its user's language has, which could bare a formula. */
    return scan_line_or(text, end, format->delimiter, '"') < end ||
           (format->spreadsheet && scan_for(text, end, ',', ';', '\t', '\t') < end);
}

/* The text is padded as a cell is. */
static inline char *put_value(const CsvFormat *format, char *out, const char *text, size_t len,
                              FieldKind kind)
{
    bool formula = format->spreadsheet && kind != FIELD_NUMBER && looks_like_formula(text, len);

    if (formula || format->quote_all || is_ambiguous(format, text, len) ||
        holds_separator(format, text, text + len))
        return put_quoted(out, text, len, formula);
    /* A copy of a fixed size is no call, and has no branch on the length. */
    memcpy(out, text, CHUNK_PADDING);
    if (len > CHUNK_PADDING)
        memcpy(out, text, len);
    return out + len;
}

/* Appends a value, or NULL, and a delimiter. */
static inline void append_value(const CsvFormat *format, GString *out, const char *text, size_t len,
                                FieldKind kind)
{
    char *at = buffer_reserve(out, (text ? 2 * len + CHUNK_PADDING : strlen(format->null)) + VALUE_OVERHEAD);

    at = text ? put_value(format, at, text, len, kind) : g_stpcpy(at, format->null);
    *at++ = format->delimiter;
    buffer_commit(out, at);
}

static void append_string(const CsvFormat *format, GString *out, const char *text)
{
    size_t len = text ? strlen(text) : 0;
    g_autofree char *padded = g_strndup(text, len + CHUNK_PADDING);

    append_value(format, out, padded, len, FIELD_TEXT);
}

static void end_line(const CsvFormat *format, GString *out, size_t start)
{
    if (out->len > start)
        out->len--;
    buffer_commit(out, (char *)memcpy(buffer_reserve(out, 2), format->line_end, 2) + 1 +
                           (format->line_end[1] != 0));
}

void csv_append_texts(const CsvFormat *format, GString *out, const char *const *values, size_t count)
{
    size_t start = out->len;

    for (size_t i = 0; i < count; i++)
        append_string(format, out, values[i]);
    end_line(format, out, start);
}

void csv_append_header(const CsvFormat *format, GString *out, const Schema *schema)
{
    size_t start = out->len;

    for (const Field *field = schema->fields; field < schema->fields + schema->count; field++) {
        if (!field->dropped)
            append_string(format, out, field->name);
    }
    end_line(format, out, start);
}

/* Writing bytes could change anything that is reached through a pointer, so the loop works on copies. */
__attribute__((flatten)) void csv_append_row(const CsvFormat *shared, GString *out, const Chunk *chunk,
                                             uint32_t row)
{
    const CsvFormat format = *shared;
    const Field *fields = chunk->schema->fields;
    const Cell *cells = chunk_cells(chunk, row);
    const char *bytes = chunk->bytes;
    size_t start = out->len;

    for (uint32_t i = 0, width = chunk->width; i < width; i++) {
        Cell cell = cells[i];

        if (!fields[i].dropped)
            append_value(&format, out, cell_is_null(cell) ? NULL : bytes + cell.at, cell.len, fields[i].kind);
    }
    end_line(&format, out, start);
}
