#include "worker/cli/adhoc.h"

#include "items/settings.h"

#define SUBJECT_MAX 80

json_t *adhoc_literal(const char *text)
{
    g_autoptr(GString) escaped = g_string_new(text);

    g_string_replace(escaped, "${", "$${", 0);
    return json_text(escaped->str);
}

json_t *adhoc_names(const char *text)
{
    g_auto(GStrv) names = g_strsplit(text, ",", -1);
    json_t *list = json_array();

    for (char **name = names; *name; name++)
        json_array_append_new(list, adhoc_literal(g_strstrip(*name)));
    return list;
}

static bool has_ending(const char *path, const char *endings)
{
    g_autofree char *pattern = g_strdup_printf("\\.(%s)(\\.(gz|zst|zstd))?$", endings);
    g_autofree char *valid = g_utf8_make_valid(path, -1);

    return g_regex_match_simple(pattern, valid, G_REGEX_CASELESS, 0);
}

static SettingKind kind_of(const ItemType *type, const char *key)
{
    g_autoptr(GPtrArray) rows = settings_rows(type->settings);

    for (guint i = 0; i < rows->len; i++) {
        const Setting *row = rows->pdata[i];

        if (strcmp(row->name, key) == 0)
            return row->kind;
    }
    return SETTING_TEXT;
}

static json_t *parse_value(SettingKind kind, const char *text, Error **error)
{
    bool is_structure = (text[0] == '{' || text[0] == '[') && kind > SETTING_BOOL;

    if (strcmp(text, "\\t") == 0)
        return json_string("\t");
    if (is_structure || ((kind == SETTING_BOOL || kind == SETTING_ANY) &&
                         (strcmp(text, "true") == 0 || strcmp(text, "false") == 0)))
        return json_parse(text, strlen(text), error);
    if (kind == SETTING_TEXTS)
        return adhoc_names(text);
    return kind == SETTING_LITERAL ? json_text(text) : adhoc_literal(text);
}

/* A key with dots, such as fields.day.date_format, reaches into objects. */
static bool assign(Context *settings, const ItemType *type, const char *assignment, Error **error)
{
    g_auto(GStrv) sides = g_strsplit(assignment, "=", 2);

    if (g_strv_length(sides) != 2 || !*sides[0] || strcmp(sides[0], "path") == 0)
        return error_set(error, ERROR_USAGE, "write KEY=VALUE, for any setting but the path");
    g_auto(GStrv) keys = g_strsplit(sides[0], ".", -1);
    char **key = keys;

    for (; key[1]; key++) {
        if (!json_is_object(json_object_get(settings, *key)))
            json_object_set_new(settings, *key, json_object());
        settings = json_object_get(settings, *key);
    }
    return json_object_set_new(settings, *key, parse_value(kind_of(type, sides[0]), sides[1], error)) == 0;
}

Context *adhoc_file_item(Role role, const char *path, const json_t *assignments, Error **error)
{
    g_autoptr(Context) settings = json_pack("{ss ss}", "type", "csv", "path", "${file}");
    size_t index;
    json_t *assignment;

    if (has_ending(path, "jsonl|ndjson"))
        context_set_string(settings, "type", "jsonl");
    else if (has_ending(path, "json"))
        context_set_string(settings, "type", "json");
    json_array_foreach (assignments, index, assignment) {
        if (g_str_has_prefix(json_string_value(assignment), "type="))
            context_set_string(settings, "type", json_string_value(assignment) + strlen("type="));
    }
    const ItemType *type = registry_find(role, settings, error);

    if (!type)
        return NULL;
    /* A reader finds the separator by itself. */
    if (role == ROLE_WRITER && strcmp(type->name, "csv") == 0 && has_ending(path, "tsv|tab"))
        context_set_string(settings, "delimiter", "\t");
    json_array_foreach (assignments, index, assignment) {
        if (!assign(settings, type, json_string_value(assignment), error)) {
            error_prefix(error, "--set %s: ", json_string_value(assignment));
            return NULL;
        }
    }
    return g_steal_pointer(&settings);
}

json_t *adhoc_document(const char *prefix, const char *subject, json_t *parameters, json_t *step)
{
    g_autofree char *printable = g_strdelimit(g_utf8_make_valid(subject, -1), ":\t\r\n", '_');
    g_autofree char *cut = g_utf8_substring(printable, 0, MIN(g_utf8_strlen(printable, -1), SUBJECT_MAX));

    return json_pack("{so so s[o]}", "name", json_sprintf("%s-%s", prefix, cut), "parameters", parameters,
                     "steps", step);
}
