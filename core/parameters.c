#include "core/parameters.h"

#include <inttypes.h>
#include <math.h>

#define DATE_PATTERN "\\d{4}-\\d\\d-\\d\\d"
#define TIME_PATTERN "([01]\\d|2[0-3]):[0-5]\\d(:[0-5]\\d(\\.\\d{1,9})?)?"

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_ANCHORED | G_REGEX_DOLLAR_ENDONLY, 0);
}

static char *spell_long(const char *text)
{
    gint64 number;

    return g_ascii_string_to_signed(text, 10, G_MININT64, G_MAXINT64, &number, NULL)
               ? g_strdup_printf("%" PRId64, number)
               : NULL;
}

/* As Java does: the fewest digits that give the number back, and at least one after the point. */
static char *spell_double(const char *text)
{
    double number = g_ascii_strtod(text, NULL);
    char shortest[32];
    int decimals = 0;

    if (!matches("[-+]?(\\d+\\.?\\d*|\\.\\d+)([eE][-+]?\\d+)?$", text) || !isfinite(number))
        return NULL;
    do
        g_snprintf(shortest, sizeof shortest, "%.*e", decimals, number);
    while (g_ascii_strtod(shortest, NULL) != number && ++decimals < 17);

    char *mark = strchr(shortest, 'e');
    int exponent = (int)g_ascii_strtoll(mark + 1, NULL, 10);

    if (exponent >= -3 && exponent < 7)
        return g_strdup_printf("%.*f", MAX(1, decimals - exponent), number);
    *mark = '\0';
    return g_strdup_printf("%s%sE%d", shortest, decimals ? "" : ".0", exponent);
}

static char *spell_bool(const char *text)
{
    bool valid = g_ascii_strcasecmp(text, "true") == 0 || g_ascii_strcasecmp(text, "false") == 0;

    return valid ? g_ascii_strdown(text, -1) : NULL;
}

static char *spell_date(const char *text)
{
    g_autofree char *midnight = g_strconcat(text, "T00:00:00Z", NULL);
    g_autoptr(GDateTime) day = g_date_time_new_from_iso8601(midnight, NULL);

    return day && matches(DATE_PATTERN "$", text) ? g_strdup(text) : NULL;
}

/* Always with seconds, and with no zeros at the end of their fraction. */
static char *spell_time(const char *text)
{
    size_t len = strlen(text);

    if (!matches(TIME_PATTERN "$", text))
        return NULL;
    if (len == strlen("HH:MM"))
        return g_strconcat(text, ":00", NULL);
    while (len > strlen("HH:MM:SS") && (text[len - 1] == '0' || text[len - 1] == '.'))
        len--;
    return g_strndup(text, len);
}

static char *spell_datetime(const char *text)
{
    g_auto(GStrv) parts = g_strsplit_set(text, "T ", 2);
    g_autofree char *date = parts[0] && parts[1] ? spell_date(parts[0]) : NULL;
    g_autofree char *time = date ? spell_time(parts[1]) : NULL;

    return time ? g_strconcat(date, "T", time, NULL) : NULL;
}

static const struct {
    const char *name, *java_type, *example;
    char *(*spell)(const char *text);
} TYPES[] = {
    {"string", "java.lang.String", NULL, g_strdup},
    {"file", "java.lang.String", NULL, g_strdup},
    {"long", "java.lang.Long", "500", spell_long},
    {"double", "java.lang.Double", "1.5", spell_double},
    {"bool", "java.lang.Boolean", "true", spell_bool},
    {"date", "java.time.LocalDate", "2026-01-31", spell_date},
    {"time", "java.time.LocalTime", "23:30:00", spell_time},
    {"datetime", "java.time.LocalDateTime", "2026-01-31T23:30:00", spell_datetime},
};

const char *parameter_type_of(const char *java_type)
{
    for (size_t i = 0; i < G_N_ELEMENTS(TYPES); i++) {
        if (strcmp(TYPES[i].java_type, java_type) == 0)
            return TYPES[i].name;
    }
    return NULL;
}

static bool has_type(const Parameter *parameter, const char *type)
{
    return g_strcmp0(parameter_type_of(parameter->java_type), type) == 0;
}

static void parameter_free(void *memory)
{
    Parameter *parameter = memory;

    g_free(parameter->name);
    g_free(parameter->java_type);
    g_free(parameter->value);
    g_free(parameter);
}

Parameters *parameters_new(void)
{
    return g_ptr_array_new_with_free_func(parameter_free);
}

const Parameter *parameters_find(const Parameters *parameters, const char *name)
{
    for (guint i = 0; i < parameters->len; i++) {
        const Parameter *parameter = parameters->pdata[i];

        if (strcmp(parameter->name, name) == 0)
            return parameter;
    }
    return NULL;
}

/* Java's order is that of UTF-16, where what lies above U+FFFF comes before U+E000. */
static int compare_as_java(const char *a, const char *b)
{
    g_autofree gunichar2 *left = g_utf8_to_utf16(a, -1, NULL, NULL, NULL);
    g_autofree gunichar2 *right = g_utf8_to_utf16(b, -1, NULL, NULL, NULL);
    size_t i = 0;

    while (left[i] && left[i] == right[i])
        i++;
    return left[i] - right[i];
}

static void insert(Parameters *parameters, const char *name, const char *java_type, const char *value,
                   bool identifying)
{
    Parameter *parameter = g_new(Parameter, 1);
    guint at = 0;

    *parameter = (Parameter){g_strdup(name), g_strdup(java_type), g_strdup(value), identifying};
    g_ptr_array_remove(parameters, (void *)parameters_find(parameters, parameter->name));
    while (at < parameters->len &&
           compare_as_java(((Parameter *)parameters->pdata[at])->name, parameter->name) < 0)
        at++;
    g_ptr_array_insert(parameters, (int)at, parameter);
}

bool parameters_set(Parameters *parameters, const char *name, const char *type, const char *text,
                    bool identifying, Error **error)
{
    size_t i = 0;

    while (i + 1 < G_N_ELEMENTS(TYPES) && strcmp(TYPES[i].name, type) != 0)
        i++;
    g_assert(strcmp(TYPES[i].name, type) == 0);
    if (!g_utf8_validate(name, -1, NULL) || !g_utf8_validate(text, -1, NULL))
        return error_set(error, ERROR_USAGE, "parameter \"%s\": is not valid UTF-8", name);
    if (!*name || g_utf8_strlen(name, -1) > PARAMETER_NAME_MAX ||
        g_utf8_strlen(text, -1) > PARAMETER_VALUE_MAX)
        return error_set(error, ERROR_USAGE,
                         "parameter \"%.100s\": a name has 1 to %d characters, and a value at most %d", name,
                         PARAMETER_NAME_MAX, PARAMETER_VALUE_MAX);
    g_autofree char *value = TYPES[i].spell(text);

    if (!value)
        return error_set(error, ERROR_USAGE, "parameter \"%s\": \"%s\" is not a %s; write it like %s", name,
                         text, type, TYPES[i].example);
    insert(parameters, name, TYPES[i].java_type, value, identifying);
    return true;
}

GDateTime *parameter_moment(const Parameter *parameter)
{
    g_autofree char *text = g_strconcat(has_type(parameter, "time") ? "2000-01-01T" : "", parameter->value,
                                        has_type(parameter, "date") ? "T00:00:00Z" : "Z", NULL);

    return has_type(parameter, "string") ? NULL : g_date_time_new_from_iso8601(text, NULL);
}

/* Java's toString drops seconds of zero, and writes fractions in groups of three digits. */
static char *hashed_text(const Parameter *parameter)
{
    const char *value = parameter->value;
    const char *point = strchr(value, '.');

    if (!has_type(parameter, "time") && !has_type(parameter, "datetime"))
        return g_strdup(value);
    if (point)
        return g_strdup_printf("%s%.*s", value, (int)((3 - strlen(point + 1) % 3) % 3), "00");
    return g_strndup(value, strlen(value) - (g_str_has_suffix(value, ":00") ? strlen(":00") : 0));
}

char *parameters_key(const Parameters *parameters, int spring_version)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (guint i = 0; i < parameters->len; i++) {
        const Parameter *parameter = parameters->pdata[i];
        g_autofree char *value = hashed_text(parameter);

        if (parameter->identifying)
            g_string_append_printf(text,
                                   spring_version == 5
                                       ? "%s={value=%s, type=class %s, identifying=true};"
                                       : "JobParameter{name='%s', value=%s, type=class %s, identifying=true}",
                                   parameter->name, value, parameter->java_type);
    }
    return g_compute_checksum_for_string(G_CHECKSUM_MD5, text->str, (gssize)text->len);
}

json_t *parameters_to_json(const Parameters *parameters)
{
    json_t *list = json_array();

    for (guint i = 0; i < parameters->len; i++) {
        const Parameter *parameter = parameters->pdata[i];

        json_array_append_new(list, json_pack("{ss ss ss sb}", "name", parameter->name, "type",
                                              parameter->java_type, "value", parameter->value, "identifying",
                                              parameter->identifying));
    }
    return list;
}

Parameters *parameters_from_json(const json_t *list)
{
    Parameters *parameters = parameters_new();
    size_t index;
    json_t *entry;

    json_array_foreach (list, index, entry)
        insert(parameters, context_string(entry, "name"), context_string(entry, "type"),
               context_string(entry, "value"), context_bool(entry, "identifying"));
    return parameters;
}
