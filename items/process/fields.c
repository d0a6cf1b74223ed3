#include "items/process/fields.h"

/* As many digits as survive the way through a double, so that 0.1 stays 0.1. */
#define SURE_DIGITS 15

int field_find(const Schema *schema, const char *name, Error **error)
{
    int field = schema_find(schema, name, error);

    if (field < 0) {
        error_prefix(error, "field ");
        error_reclassify(error, ERROR_USAGE);
    }
    return field;
}

GArray *fields_find(const Schema *schema, const json_t *names, Error **error)
{
    g_autofree bool *named = g_new0(bool, schema->count + 1);
    size_t index;
    json_t *name;

    json_array_foreach (names, index, name) {
        int field = field_find(schema, json_string_value(name), error);

        if (field < 0)
            return NULL;
        named[field] = true;
    }
    GArray *fields = g_array_new(FALSE, FALSE, sizeof(uint32_t));

    for (uint32_t i = 0; i < schema->count; i++) {
        if (names ? named[i] : !schema->fields[i].dropped)
            g_array_append_val(fields, i);
    }
    return fields;
}

char *scalar_text(const json_t *value)
{
    if (json_is_string(value))
        return g_strdup(json_string_value(value));
    if (json_is_number(value) || json_is_boolean(value))
        return json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(SURE_DIGITS));
    return NULL;
}

static bool is_space(const char *at, const char *end)
{
    if ((unsigned char)*at < 0x80)
        return g_ascii_isspace(*at);
    gunichar c = g_utf8_get_char_validated(at, end - at);

    return g_unichar_validate(c) && g_unichar_isspace(c);
}

Cell cell_trimmed(const Chunk *chunk, Cell cell)
{
    const char *start = chunk_text(chunk, cell);
    const char *end = start + cell.len;

    while (start < end && is_space(start, end))
        start = g_utf8_next_char(start);
    for (const char *last; (last = g_utf8_find_prev_char(start, end)) && is_space(last, end);)
        end = last;
    return (Cell){(uint32_t)(start - chunk->bytes), (uint32_t)(end - start)};
}

bool cell_check_utf8(const Chunk *chunk, Cell cell, Error **error)
{
    return g_utf8_validate_len(chunk_text(chunk, cell), cell.len, NULL) ||
           error_set(error, ERROR_FAILED, "the value is not UTF-8 text");
}

GRegex *pattern_new(const char *pattern, bool whole, Error **error)
{
    /* Compiled by itself first: an error then quotes what the user wrote, and "a)|(b" cannot escape. */
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_DEFAULT, G_REGEX_MATCH_DEFAULT, error);
    g_autofree char *anchored = g_strdup_printf("\\A(?:%s)\\z", pattern);

    if (!regex || !whole)
        return g_steal_pointer(&regex);
    return g_regex_new(anchored, G_REGEX_DEFAULT, G_REGEX_MATCH_DEFAULT, error);
}

bool pattern_check(const Context *settings, Error **error)
{
    const char *pattern = context_string(settings, "pattern");
    g_autoptr(GRegex) regex = pattern ? pattern_new(pattern, true, error) : NULL;

    return !pattern || regex;
}

void field_reject(Chunk *chunk, uint32_t row, uint32_t field, const Error *problem)
{
    chunk_reject(chunk, row, REJECT_PROCESS, chunk->schema->fields[field].name, "%s", problem->message);
}
