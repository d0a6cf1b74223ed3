#include "core/json.h"

#include "core/names.h"

#include <float.h>

void json_release(void *value)
{
    json_decref(value);
}

json_t *json_text(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;

    return valid ? json_string_nocheck(valid) : json_null();
}

/* Whether each real in it survives being written with DBL_DIG digits, as 0.1 rather than 0.10000000000000001.
 */
static bool has_short_reals(json_t *value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    double real = json_real_value(value);
    bool all =
        !json_is_real(value) ||
        g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%." G_STRINGIFY(DBL_DIG) "g", real), NULL) == real;
    const char *key;
    size_t index;
    json_t *member;

    json_array_foreach (value, index, member)
        all = all && has_short_reals(member);
    json_object_foreach (value, key, member)
        all = all && has_short_reals(member);
    return all;
}

char *json_format(const json_t *value)
{
    return json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY |
                                 (has_short_reals((json_t *)value) ? JSON_REAL_PRECISION(DBL_DIG) : 0));
}

json_t *json_parse(const char *text, size_t len, Error **error)
{
    json_error_t problem;
    json_t *value = json_loadb(text, len, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &problem);

    if (!value)
        error_raise(error, ERROR_USAGE, "line %d, column %d: not valid JSON: %s", problem.line,
                    problem.column, problem.text);
    return value;
}

json_t *json_as_list(const json_t *value)
{
    return json_is_array(value) ? json_incref((json_t *)value) : json_pack("[O*]", value);
}

const char *context_string(const Context *context, const char *key)
{
    return json_string_value(json_object_get(context, key));
}

const char *context_string_or(const Context *context, const char *key, const char *fallback)
{
    const char *text = context_string(context, key);

    return text ? text : fallback;
}

int64_t context_long(const Context *context, const char *key, int64_t fallback)
{
    const json_t *value = json_object_get(context, key);

    return json_is_integer(value) ? json_integer_value(value) : fallback;
}

bool context_bool(const Context *context, const char *key)
{
    return json_is_true(json_object_get(context, key));
}

const Context *context_child(const Context *context, const char *key)
{
    return json_object_get(context, key);
}

const Context *context_child_at(const Context *list, size_t index)
{
    return json_array_get(list, index);
}

const char *context_string_at(const Context *list, size_t index)
{
    return json_string_value(json_array_get(list, index));
}

void context_set_string(Context *context, const char *key, const char *value)
{
    if (value)
        json_object_set_new(context, key, json_text(value));
    else
        json_object_del(context, key);
}

void context_set_long(Context *context, const char *key, int64_t value)
{
    json_object_set_new(context, key, json_integer(value));
}

void context_set_bool(Context *context, const char *key, bool value)
{
    json_object_set_new(context, key, json_boolean(value));
}

const char *context_nearest_key(const Context *context, const char *name)
{
    g_autofree const char **keys = g_new0(const char *, json_object_size(context) + 1);
    size_t count = 0;
    const char *key;
    json_t *value;

    json_object_foreach ((json_t *)context, key, value)
        keys[count++] = key;
    return name_nearest(name, keys);
}

void context_nest(Context *whole, const char *prefix, const Context *part)
{
    const char *key;
    json_t *value;

    json_object_foreach ((json_t *)part, key, value) {
        g_autofree char *nested = g_strconcat(prefix, key, NULL);

        json_object_set(whole, nested, value);
    }
}

Context *context_extract(const Context *whole, const char *prefix)
{
    Context *part = json_object();
    const char *key;
    json_t *value;

    json_object_foreach ((json_t *)whole, key, value) {
        if (g_str_has_prefix(key, prefix))
            json_object_set(part, key + strlen(prefix), value);
    }
    return part;
}
