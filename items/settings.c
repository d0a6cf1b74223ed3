#include "items/settings.h"

#include "core/names.h"
#include "core/path.h"

static void add_rows(GPtrArray *rows, const Setting *table)
{
    for (const Setting *row = table; row && (row->name || row->members); row++) {
        if (row->name)
            g_ptr_array_add(rows, (void *)row);
        else
            add_rows(rows, row->members);
    }
}

GPtrArray *settings_rows(const Setting *table)
{
    GPtrArray *rows = g_ptr_array_new();

    add_rows(rows, table);
    return rows;
}

static json_t *refuse(const char *place, const char *expected, Error **error)
{
    error_raise(error, ERROR_USAGE, "%s: must be %s", *place ? place : "the document", expected);
    return NULL;
}

/* The value may hold a password, so it is not repeated. */
static json_t *refuse_secret(const Setting *row, const char *place, Error **error)
{
    error_raise(error, ERROR_USAGE, "%s: must be a name, not a connection string or a URL. %s", place,
                row->help);
    return NULL;
}

static char *place_of(const char *place, const char *key)
{
    return g_strconcat(place, *place ? "." : "", key, NULL);
}

/* Replaces each ${name} and ${name:format}. "$${" stands for "${". */
static char *fill(const char *text, const Binding *binding, const char *place, int64_t *foreign_at,
                  Error **error)
{
    g_autoptr(GString) out = g_string_new(NULL);

    for (const char *start; binding && (start = strstr(text, "${"));) {
        const char *end = strchr(start, '}');

        g_string_append_len(out, text, start - text);
        if (start > text && start[-1] == '$') {
            g_string_append_c(out, '{');
            text = start + 2;
            continue;
        }
        if (!end) {
            error_raise(error, ERROR_USAGE, "%s: \"${\" is never closed; write \"$${\" to mean it as text",
                        place);
            return NULL;
        }
        g_autofree char *reference = g_strndup(start + 2, (size_t)(end - start - 2));
        char *format = strchr(reference, ':');
        int64_t at = (int64_t)out->len;
        bool foreign = false;

        if (format)
            *format++ = '\0';
        if (!binding->expand(binding->self, reference, format, out, &foreign, error)) {
            error_prefix(error, "%s: ", place);
            return NULL;
        }
        if (foreign && *foreign_at < 0)
            *foreign_at = at;
        text = end + 1;
    }
    g_string_append(out, text);
    return g_string_free(g_steal_pointer(&out), FALSE);
}

static bool check_choice(const Setting *row, const char *text, const char *place, Error **error)
{
    g_auto(GStrv) choices = g_strsplit(row->choices, "|", -1);
    g_autofree char *list = g_strjoinv(", ", choices);

    return g_strv_contains((const char *const *)choices, text) ||
           error_set(error, ERROR_USAGE, "%s: \"%s\" is not one of: %s", place, text, list);
}

/* To delete or move a link must not take the file that it leads to. Both must be within reach. */
static char *resolve(const Binding *binding, const char *path, int64_t foreign_at, Error **error)
{
    g_autofree char *followed = binding->resolve(binding->self, path, foreign_at, error);
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;

    if (!followed || !binding->keeps_links || path_is_url(path) || name[strspn(name, ".")] == '\0')
        return g_steal_pointer(&followed);
    g_autofree char *parent = g_strdup_printf("%.*s.", (int)(name - path), path);
    g_autofree char *folder =
        binding->resolve(binding->self, parent, foreign_at > name - path ? -1 : foreign_at, error);

    return folder ? g_build_filename(folder, name, NULL) : NULL;
}

static json_t *apply_text(const Setting *row, const json_t *value, const Binding *binding, const char *place,
                          Error **error)
{
    const char *written = json_string_value(value);

    if (!written)
        return refuse(place, "text, in quotes", error);
    if (row->choices && !check_choice(row, written, place, error))
        return NULL;
    if (row->kind == SETTING_NAME && (!*written || strpbrk(written, "=:/@")))
        return refuse_secret(row, place, error);
    bool is_literal = row->kind == SETTING_LITERAL || row->kind == SETTING_NAME;
    int64_t foreign_at = -1;
    g_autofree char *filled = fill(written, is_literal ? NULL : binding, place, &foreign_at, error);

    if (!filled)
        return NULL;
    if (row->kind == SETTING_PATH && path_is_url(filled) && !name_check_no_password(filled, error)) {
        error_prefix(error, "%s: ", place);
        return NULL;
    }
    if (row->kind != SETTING_PATH || !binding)
        return json_text(filled);
    g_autofree char *path = resolve(binding, filled, foreign_at, error);

    if (!path)
        error_prefix(error, "%s: ", place);
    return path ? json_text(path) : NULL;
}

/* A number's `choices` are words that it takes besides. */
static json_t *apply_number(const Setting *row, const json_t *value, const Binding *binding,
                            const char *place, Error **error)
{
    g_autofree char *written =
        json_is_string(value) ? g_strdup(json_string_value(value)) : json_format(value);
    g_autofree char *filled = fill(written, binding, place, &(int64_t){-1}, error);
    guint64 number;

    if (!filled)
        return NULL;
    if (g_ascii_string_to_unsigned(filled, 10, 0, G_MAXINT64, &number, NULL))
        return json_integer((json_int_t)number);
    if ((!binding && json_is_string(value) && strstr(filled, "${")) ||
        (row->choices && check_choice(row, filled, place, NULL)))
        return json_text(filled);
    error_raise(error, ERROR_USAGE, "%s: must be a whole number from 0%s%s, not %s", place,
                row->choices ? " or " : "", row->choices ? row->choices : "", filled);
    return NULL;
}

static json_t *apply_value(const Setting *row, const json_t *value, const Binding *binding, const char *place,
                           Error **error);

/* Applies `row`, as a setting of `kind`, to each member of a list or an object. */
static json_t *apply_each(const Setting *row, SettingKind kind, const json_t *value, const Binding *binding,
                          const char *place, Error **error)
{
    const Setting each = {.kind = kind, .choices = row->choices, .members = row->members};
    g_autoptr(json_t) out = json_is_array(value) ? json_array() : json_object();
    const char *key;
    size_t index;
    json_t *member;

    json_array_foreach (value, index, member) {
        g_autofree char *inner = g_strdup_printf("%s[%zu]", place, index);

        if (json_array_append_new(out, apply_value(&each, member, binding, inner, error)) != 0)
            return NULL;
    }
    json_object_foreach ((json_t *)value, key, member) {
        g_autofree char *inner = place_of(place, key);

        if (json_object_set_new(out, key, apply_value(&each, member, binding, inner, error)) != 0)
            return NULL;
    }
    return g_steal_pointer(&out);
}

static json_t *apply_value(const Setting *row, const json_t *value, const Binding *binding, const char *place,
                           Error **error)
{
    switch (row->kind) {
    case SETTING_TEXT:
    case SETTING_LITERAL:
    case SETTING_NAME:
    case SETTING_PATH:
        return apply_text(row, value, binding, place, error);
    case SETTING_NUMBER:
        return apply_number(row, value, binding, place, error);
    case SETTING_BOOL:
        return json_is_boolean(value) ? json_deep_copy(value) : refuse(place, "true or false", error);
    case SETTING_TEXTS: {
        g_autoptr(json_t) list = json_as_list(value);

        return apply_each(row, SETTING_TEXT, list, binding, place, error);
    }
    case SETTING_OBJECT:
        return settings_apply(row->members, value, binding, place, error);
    case SETTING_OBJECTS:
        return json_is_array(value) ? apply_each(row, SETTING_OBJECT, value, binding, place, error)
                                    : refuse(place, "a list", error);
    case SETTING_NAMED:
        return json_is_object(value) ? apply_each(row, SETTING_OBJECT, value, binding, place, error)
                                     : refuse(place, "an object", error);
    case SETTING_WRITER:
        return settings_apply_item(ROLE_WRITER, value, binding, place, error);
    case SETTING_ANY:
        break;
    }
    if (json_is_array(value) || json_is_object(value))
        return apply_each(row, SETTING_ANY, value, binding, place, error);
    return json_is_string(value) ? apply_text(row, value, binding, place, error) : json_deep_copy(value);
}

static bool check_keys(const GPtrArray *rows, const Context *settings, const char *place, Error **error)
{
    g_autofree const char **names = g_new0(const char *, rows->len + 1);
    const char *key;
    json_t *value;

    for (guint i = 0; i < rows->len; i++)
        names[i] = ((const Setting *)rows->pdata[i])->name;
    json_object_foreach ((json_t *)settings, key, value) {
        g_autofree char *inner = place_of(place, key);

        if (!g_strv_contains(names, key))
            return error_set(error, ERROR_USAGE, "%s: unknown key; did you mean \"%s\"?", inner,
                             name_nearest(key, names));
    }
    return true;
}

Context *settings_apply(const Setting *table, const Context *settings, const Binding *binding,
                        const char *place, Error **error)
{
    g_autoptr(GPtrArray) rows = settings_rows(table);
    g_autoptr(Context) out = json_object();

    if (!json_is_object(settings))
        return refuse(place, "an object", error);
    if (!check_keys(rows, settings, place, error))
        return NULL;
    for (guint i = 0; i < rows->len; i++) {
        const Setting *row = rows->pdata[i];
        const json_t *given = json_object_get(settings, row->name);
        g_autoptr(json_t) fallback = row->fallback ? json_loads(row->fallback, JSON_DECODE_ANY, NULL) : NULL;
        const json_t *value = given ? given : fallback;
        g_autofree char *inner = place_of(place, row->name);

        if (!value && row->required) {
            error_raise(error, ERROR_USAGE, "%s: is required. %s", inner, row->help);
            return NULL;
        }
        if (value && json_object_set_new(out, row->name, apply_value(row, value, binding, inner, error)) != 0)
            return NULL;
    }
    return g_steal_pointer(&out);
}

Context *settings_apply_item(Role role, const Context *settings, const Binding *binding, const char *place,
                             Error **error)
{
    const ItemType *type = registry_find(role, settings, error);

    if (!type) {
        error_prefix(error, "%s: ", place);
        return NULL;
    }
    const Setting table[] = {{"type", SETTING_LITERAL}, {.members = type->settings}, {0}};
    Binding own = binding ? *binding : (Binding){0};

    own.keeps_links = role == ROLE_TASK;
    g_autoptr(Context) applied = settings_apply(table, settings, binding ? &own : NULL, place, error);

    if (applied && type->check && !type->check(applied, error)) {
        error_prefix(error, "%s: ", place);
        error_reclassify(error, ERROR_USAGE);
        return NULL;
    }
    return g_steal_pointer(&applied);
}
