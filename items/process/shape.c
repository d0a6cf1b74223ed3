/* The `rename` and `drop` processors, which change the schema and no row. */
#include "items/process/fields.h"

static const Setting RENAME_SETTINGS[] = {
    {"fields", SETTING_ANY, "An object that gives each new name under the old one.", .required = true},
    {0},
};

static const Setting DROP_SETTINGS[] = {
    {"fields", SETTING_TEXTS, "The fields to drop."},
    {"except", SETTING_TEXTS, "Instead of `fields`: the only fields to keep."},
    {0},
};

static bool rename_check(const Context *settings, Error **error)
{
    json_t *names = json_object_get(settings, "fields");
    bool valid = json_is_object(names);
    const char *old_name;
    json_t *new_name;

    json_object_foreach (names, old_name, new_name)
        valid = valid && json_string_length(new_name) > 0;
    return valid || error_set(error, ERROR_USAGE, "\"fields\" must be like {\"old name\": \"new name\"}");
}

static bool check_unique(const Schema *schema, uint32_t field, Error **error)
{
    const char *name = schema->fields[field].name;

    for (uint32_t i = 0; i < schema->count; i++) {
        if (i != field && !schema->fields[i].dropped && strcmp(schema->fields[i].name, name) == 0)
            return error_set(error, ERROR_USAGE, "two fields would be named \"%s\"; drop one first", name);
    }
    return true;
}

/* All fields are found before any is renamed, so that two can swap names. */
static void *rename_open(Env *env, Schema *schema, Error **error)
{
    g_autofree const char **new_names = g_new0(const char *, schema->count + 1);
    const char *old_name;
    json_t *new_name;

    json_object_foreach (json_object_get(env->settings, "fields"), old_name, new_name) {
        int field = field_find(schema, old_name, error);

        if (field < 0)
            return NULL;
        new_names[field] = json_string_value(new_name);
    }
    for (uint32_t i = 0; i < schema->count; i++) {
        if (new_names[i])
            schema_rename(schema, i, new_names[i]);
    }
    for (uint32_t i = 0; i < schema->count; i++) {
        if (new_names[i] && !check_unique(schema, i, error))
            return NULL;
    }
    return schema;
}

static bool drop_check(const Context *settings, Error **error)
{
    return !json_object_get(settings, "fields") != !json_object_get(settings, "except") ||
           error_set(error, ERROR_USAGE, "give either \"fields\" or \"except\"");
}

static void *drop_open(Env *env, Schema *schema, Error **error)
{
    const json_t *kept = json_object_get(env->settings, "except");
    g_autoptr(GArray) named =
        fields_find(schema, kept ? kept : json_object_get(env->settings, "fields"), error);

    if (!named)
        return NULL;
    for (uint32_t i = 0; kept && i < schema->count; i++)
        schema->fields[i].dropped = true;
    for (guint i = 0; i < named->len; i++)
        schema->fields[g_array_index(named, uint32_t, i)].dropped = !kept;
    return schema;
}

static bool leave_rows(void *self G_GNUC_UNUSED, Chunk *chunk G_GNUC_UNUSED, Error **error G_GNUC_UNUSED)
{
    return true;
}

static void leave_schema(void *self G_GNUC_UNUSED)
{
}

const ProcessorType rename_processor = {
    {"rename", "Gives fields other names.", RENAME_SETTINGS, rename_check},
    rename_open,
    leave_rows,
    leave_schema,
};

const ProcessorType drop_processor = {
    {"drop", "Hides fields from later processors and from the writer.", DROP_SETTINGS, drop_check},
    drop_open,
    leave_rows,
    leave_schema,
};
