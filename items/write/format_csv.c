#include "items/write/format_csv.h"

#include "items/write/buffer.h"

/* Two quotes, an apostrophe and the delimiter. */
#define VALUE_OVERHEAD 4

CsvFormat csv_format(char delimiter, bool spreadsheet)
{
    CsvFormat format = {delimiter, spreadsheet ? "\r\n" : "\n", "", .spreadsheet = spreadsheet};

    format.special[(unsigned char)delimiter] = true;
    /* A spreadsheet splits at whichever separator its user's language has, which could bare a formula. */
    for (const char *c = spreadsheet ? "\"\r\n,;\t" : "\"\r\n"; *c; c++)
        format.special[(unsigned char)*c] = true;
    return format;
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
    const char *end = text + len;

    *out++ = '"';
    if (as_text)
        *out++ = '\'';
    for (const char *quote; (quote = memchr(text, '"', (size_t)(end - text))); text = quote + 1) {
        out = mempcpy(out, text, (size_t)(quote - text) + 1);
        *out++ = '"';
    }
    out = mempcpy(out, text, (size_t)(end - text));
    *out++ = '"';
    return out;
}

static inline char *put_value(const CsvFormat *format, char *out, const char *text, size_t len,
                              FieldKind kind)
{
    bool formula = format->spreadsheet && kind != FIELD_NUMBER && looks_like_formula(text, len);
    bool quoted = formula || format->quote_all || is_ambiguous(format, text, len);

    for (size_t i = 0; i < len && !quoted; i++)
        quoted = format->special[(unsigned char)text[i]];
    return quoted ? put_quoted(out, text, len, formula) : mempcpy(out, text, len);
}

/* Appends a value, or NULL, and a delimiter. */
static inline void append_value(const CsvFormat *format, GString *out, const char *text, size_t len,
                                FieldKind kind)
{
    char *at = buffer_reserve(out, (text ? 2 * len : strlen(format->null)) + VALUE_OVERHEAD);

    at = text ? put_value(format, at, text, len, kind) : g_stpcpy(at, format->null);
    *at++ = format->delimiter;
    buffer_commit(out, at);
}

static void end_line(const CsvFormat *format, GString *out, size_t start)
{
    if (out->len > start)
        out->len--;
    buffer_commit(out, g_stpcpy(buffer_reserve(out, strlen("\r\n")), format->line_end));
}

void csv_append_texts(const CsvFormat *format, GString *out, const char *const *values, size_t count)
{
    size_t start = out->len;

    for (size_t i = 0; i < count; i++)
        append_value(format, out, values[i], values[i] ? strlen(values[i]) : 0, FIELD_TEXT);
    end_line(format, out, start);
}

void csv_append_header(const CsvFormat *format, GString *out, const Schema *schema)
{
    size_t start = out->len;

    for (const Field *field = schema->fields; field < schema->fields + schema->count; field++) {
        if (!field->dropped)
            append_value(format, out, field->name, strlen(field->name), FIELD_TEXT);
    }
    end_line(format, out, start);
}

void csv_append_row(const CsvFormat *format, GString *out, const Chunk *chunk, uint32_t row)
{
    const Field *fields = chunk->schema->fields;
    const Cell *cells = chunk_cells(chunk, row);
    size_t start = out->len;

    for (uint32_t i = 0; i < chunk->width; i++) {
        if (!fields[i].dropped)
            append_value(format, out, cell_is_null(cells[i]) ? NULL : chunk_text(chunk, cells[i]),
                         cells[i].len, fields[i].kind);
    }
    end_line(format, out, start);
}
