#include "items/write/format_json.h"

#include "core/error.h"
#include "items/write/buffer.h"

#define LONGEST_ESCAPE (sizeof "\\u0000" - 1)

typedef struct {
    uint32_t field;
    FieldKind kind;
    size_t key_at, key_len; /* in `keys`: a comma unless it is the first, the quoted name and a colon */
} Member;

struct JsonFormat {
    GArray *members;
    GString *keys;
};

static char *put_escape(char *out, unsigned char c)
{
    static const char SHORT[] = {
        ['\b'] = 'b', ['\f'] = 'f', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't', ['"'] = '"', ['\\'] = '\\'};

    if (!SHORT[c])
        return out + g_snprintf(out, LONGEST_ESCAPE + 1, "\\u%04x", c);
    *out++ = '\\';
    *out++ = SHORT[c];
    return out;
}

static void append_string(GString *out, const char *text, size_t len)
{
    char *at = buffer_reserve(out, len * LONGEST_ESCAPE + 2);

    *at++ = '"';
    for (size_t i = 0; i < len; i++) {
        unsigned char c = (unsigned char)text[i];

        if (G_UNLIKELY(c < ' ' || c == '"' || c == '\\'))
            at = put_escape(at, c);
        else
            *at++ = (char)c;
    }
    *at++ = '"';
    buffer_commit(out, at);
}

static void append_bytes(GString *out, const char *text, size_t len)
{
    buffer_commit(out, mempcpy(buffer_reserve(out, len), text, len));
}

static bool take(const char **at, const char *end, char one, char other)
{
    bool found = *at < end && (**at == one || **at == other);

    *at += found;
    return found;
}

static bool take_digits(const char **at, const char *end)
{
    const char *start = *at;

    while (*at < end && **at >= '0' && **at <= '9')
        ++*at;
    return *at > start;
}

/* NaN and Infinity are not. */
static bool is_json_number(const char *at, const char *end)
{
    take(&at, end, '-', '-');
    if (!take(&at, end, '0', '0') && !take_digits(&at, end))
        return false;
    if (take(&at, end, '.', '.') && !take_digits(&at, end))
        return false;
    if (!take(&at, end, 'e', 'E'))
        return at == end;
    take(&at, end, '+', '-');
    return take_digits(&at, end) && at == end;
}

static bool spells(const char *word, const char *text, size_t len)
{
    return (len == 1 || len == strlen(word)) && memcmp(text, word, len) == 0;
}

/* Valid JSON has line breaks only between its tokens. */
static void append_nested(GString *out, const char *text, size_t len)
{
    char *at = buffer_reserve(out, len);

    for (size_t i = 0; i < len; i++)
        *at++ = (char)(text[i] == '\n' || text[i] == '\r' ? ' ' : text[i]);
    buffer_commit(out, at);
}

static void append_value(GString *out, FieldKind kind, const char *text, size_t len)
{
    if (kind == FIELD_NUMBER && is_json_number(text, text + len))
        append_bytes(out, text, len);
    else if (kind == FIELD_BOOL && spells("true", text, len))
        append_bytes(out, "true", strlen("true"));
    else if (kind == FIELD_BOOL && spells("false", text, len))
        append_bytes(out, "false", strlen("false"));
    else if (kind == FIELD_JSON && len > 0)
        append_nested(out, text, len);
    else
        append_string(out, text, len);
}

JsonFormat *json_rows_new(const Schema *schema, Error **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(JsonFormat) format = g_new(JsonFormat, 1);

    format->members = g_array_new(FALSE, FALSE, sizeof(Member));
    format->keys = g_string_new(NULL);
    for (uint32_t i = 0; i < schema->count; i++) {
        const Field *field = &schema->fields[i];
        Member member = {i, field->kind, format->keys->len};

        if (field->dropped)
            continue;
        if (!g_hash_table_add(seen, field->name)) {
            error_raise(error, ERROR_USAGE, "two fields are named \"%s\", which JSON cannot hold; rename one",
                        field->name);
            return NULL;
        }
        if (format->members->len > 0)
            g_string_append_c(format->keys, ',');
        append_string(format->keys, field->name, strlen(field->name));
        g_string_append_c(format->keys, ':');
        member.key_len = format->keys->len - member.key_at;
        g_array_append_val(format->members, member);
    }
    return g_steal_pointer(&format);
}

void json_rows_free(JsonFormat *format)
{
    g_array_unref(format->members);
    g_string_free(format->keys, TRUE);
    g_free(format);
}

void json_rows_append(const JsonFormat *format, GString *out, const Chunk *chunk, uint32_t row)
{
    const Cell *cells = chunk_cells(chunk, row);

    g_string_append_c(out, '{');
    for (guint i = 0; i < format->members->len; i++) {
        const Member *member = &g_array_index(format->members, Member, i);
        Cell cell = cells[member->field];

        append_bytes(out, format->keys->str + member->key_at, member->key_len);
        if (cell_is_null(cell))
            append_bytes(out, "null", strlen("null"));
        else
            append_value(out, member->kind, chunk_text(chunk, cell), cell.len);
    }
    g_string_append_c(out, '}');
}
