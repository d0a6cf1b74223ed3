#include "items/read/fields.h"

#include "items/read/spelling.h"

json_t *fields_of(const Env *env)
{
    if (!json_object_get(env->plan, "fields"))
        json_object_set_new(env->plan, "fields", json_array());
    return json_object_get(env->plan, "fields");
}

bool fields_check_count(const char *source, size_t count, Error **error)
{
    return count <= FIELD_LIMIT ||
           error_set(error, ERROR_FAILED, "%s has more fields than the limit of %d", source, FIELD_LIMIT);
}

void fields_settle(const Env *env)
{
    json_t *fields = fields_of(env);
    bool unnamed = json_array_size(fields) == 0;
    json_t *kinds = json_object();
    size_t i;
    json_t *name;

    for (i = 0; unnamed && env->wanted && i < env->wanted->count; i++)
        json_array_append_new(fields, json_text(env->wanted->fields[i].name));
    json_array_foreach (fields, i, name) {
        int column = env->wanted ? schema_find(env->wanted, json_string_value(name), NULL) : -1;

        if (column >= 0)
            context_set_long(kinds, json_string_value(name), env->wanted->fields[column].kind);
    }
    json_object_set_new(env->plan, "column_kinds", kinds);
}

static FieldKind column_kind(const Env *env, const char *name, FieldKind fallback)
{
    return (FieldKind)context_long(json_object_get(env->plan, "column_kinds"), name, fallback);
}

bool fields_is_json(const Env *env, const char *name)
{
    return column_kind(env, name, FIELD_TEXT) == FIELD_JSON;
}

bool fields_may_be_number(const Env *env, const char *name)
{
    return column_kind(env, name, FIELD_NUMBER) == FIELD_NUMBER;
}

bool fields_add(const Env *env, Schema *schema, Error **error)
{
    size_t i;
    json_t *name;

    json_array_foreach (fields_of(env), i, name)
        schema_add(schema, json_string_value(name));
    /* If every file was left out, the fields that the settings speak of may be unknown. */
    return json_array_size(json_object_get(env->plan, "sources")) == 0 ||
           spelling_apply(env->settings, schema, error);
}
