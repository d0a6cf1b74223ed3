#include "items/process/condition.h"

#include <time.h>

#define ISO_DATE "%Y-%m-%d"
#define LONGEST_QUANTITY 128

struct Condition {
    ConditionKind kind;
    GHashTable *values; /* of GString */
    bool equals_null;
    bool equals_bool[2];
    GRegex *regex;
    long double bound; /* holds every 64-bit integer exactly; a date is YYYYMMDD */
    bool bound_is_date;
};

static bool parse_number(char *text, char decimal, long double *number)
{
    char *comma = decimal == ',' ? strchr(text, ',') : NULL;
    char *end;

    if (decimal == ',' && strchr(text, '.'))
        return false;
    if (comma)
        *comma = '.';
    *number = strtold(text, &end);
    return end > text && *end == '\0' && text[strspn(text, "0123456789+-.eE")] == '\0';
}

/* What follows the date, if anything, must be a time of day, and does not count. */
static bool parse_date(const char *text, const char *format, long double *date)
{
    struct tm parts = {0};
    const char *end = strptime(text, format, &parts);
    int year = parts.tm_year + 1900;

    *date = year * 10000 + (parts.tm_mon + 1) * 100 + parts.tm_mday;
    return end && (*end == '\0' || *end == ' ' || *end == 'T') && year >= 100 &&
           g_date_valid_dmy((GDateDay)parts.tm_mday, (GDateMonth)(parts.tm_mon + 1), (GDateYear)year);
}

static void string_free(void *string)
{
    g_string_free(string, TRUE);
}

static bool add_values(Condition *self, const json_t *operand, Error **error)
{
    g_autoptr(json_t) list = json_as_list(operand);
    size_t index;
    json_t *value;

    self->values =
        g_hash_table_new_full((GHashFunc)g_string_hash, (GEqualFunc)g_string_equal, string_free, NULL);
    json_array_foreach (list, index, value) {
        g_autofree char *text = scalar_text(value);

        if (text)
            g_hash_table_add(self->values, g_string_new(text));
        else if (json_is_null(value))
            self->equals_null = true;
        else
            return error_set(error, ERROR_USAGE, "a value to compare with is text, a number or a boolean");
        self->equals_bool[false] |= g_strcmp0(text, "false") == 0;
        self->equals_bool[true] |= g_strcmp0(text, "true") == 0;
    }
    return true;
}

static bool set_bound(Condition *self, const json_t *operand, Error **error)
{
    g_autofree char *text = scalar_text(operand);

    self->bound_is_date =
        text && strlen(text) == strlen("YYYY-MM-DD") && parse_date(text, ISO_DATE, &self->bound);
    return self->bound_is_date || (text && parse_number(text, '.', &self->bound)) ||
           error_set(error, ERROR_USAGE, "a limit is a number, or a date such as \"2026-03-31\", not \"%s\"",
                     text ? text : "");
}

static bool set_operand(Condition *self, const json_t *operand, Error **error)
{
    if (self->kind == CONDITION_BLANK || self->kind == CONDITION_NULL)
        return true;
    if (self->kind == CONDITION_EQUALS)
        return add_values(self, operand, error);
    if (self->kind != CONDITION_MATCHES)
        return set_bound(self, operand, error);
    self->regex = pattern_new(json_string_value(operand), true, error);
    return self->regex != NULL;
}

Condition *condition_new(ConditionKind kind, const json_t *operand, Error **error)
{
    g_autoptr(Condition) self = g_new0(Condition, 1);

    self->kind = kind;
    if (set_operand(self, operand, error))
        return g_steal_pointer(&self);
    error_reclassify(error, ERROR_USAGE);
    return NULL;
}

void condition_free(Condition *condition)
{
    g_clear_pointer(&condition->values, g_hash_table_unref);
    g_clear_pointer(&condition->regex, g_regex_unref);
    g_free(condition);
}

static bool equals(const Condition *self, const Field *field, const char *text, size_t len)
{
    const GString value = {.str = (char *)text, .len = len};

    return g_hash_table_contains(self->values, &value) ||
           (field->kind == FIELD_BOOL && len > 0 && self->equals_bool[*text == 't']);
}

static bool matches(const Condition *self, const Chunk *chunk, Cell cell, bool *holds, Error **error)
{
    g_autoptr(Error) cause = NULL;

    *holds = cell_check_utf8(chunk, cell, &cause) &&
             g_regex_match_full(self->regex, chunk_text(chunk, cell), cell.len, 0, G_REGEX_MATCH_DEFAULT,
                                NULL, &cause);
    return !cause || error_pass(error, &cause);
}

static bool compare(const Condition *self, const Spelling *spelling, const char *text, size_t len,
                    bool *holds, Error **error)
{
    const char *format = spelling->date_format ? spelling->date_format : ISO_DATE;
    char copy[LONGEST_QUANTITY] = "";
    long double value;

    if (len == 0)
        return true;
    if (len < sizeof copy)
        memcpy(copy, text, len);
    if (self->bound_is_date ? !parse_date(copy, format, &value)
                            : !parse_number(copy, spelling->decimal, &value))
        return error_set(error, ERROR_FAILED, "\"%.*s\" is not a %s%s", (int)MIN(len, sizeof copy), text,
                         self->bound_is_date ? "date in the form " : "number",
                         self->bound_is_date ? format : "");
    *holds = self->kind == CONDITION_BELOW ? value < self->bound : value > self->bound;
    return true;
}

bool condition_test(const Condition *condition, const Chunk *chunk, uint32_t row, uint32_t field, bool *holds,
                    Error **error)
{
    const Field *described = &chunk->schema->fields[field];
    Cell cell = chunk_cells(chunk, row)[field];

    *holds = false;
    if (cell_is_null(cell)) {
        *holds =
            condition->kind == CONDITION_BLANK || condition->kind == CONDITION_NULL || condition->equals_null;
        return true;
    }
    switch (condition->kind) {
    case CONDITION_NULL:
        break;
    case CONDITION_BLANK:
        *holds = cell_is_blank(chunk, cell);
        break;
    case CONDITION_EQUALS:
        *holds = equals(condition, described, chunk_text(chunk, cell), cell.len);
        break;
    case CONDITION_MATCHES:
        return matches(condition, chunk, cell, holds, error);
    case CONDITION_LONGER:
        *holds = g_utf8_strlen(chunk_text(chunk, cell), cell.len) > condition->bound;
        break;
    case CONDITION_BELOW:
    case CONDITION_ABOVE:
        cell = cell_trimmed(chunk, cell);
        return compare(condition, &described->spelling, chunk_text(chunk, cell), cell.len, holds, error);
    }
    return true;
}
