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
    json_t *json_fields = json_object();
    size_t i;
    json_t *name;

    for (i = 0; unnamed && env->wanted && i < env->wanted->count; i++)
        json_array_append_new(fields, json_text(env->wanted->fields[i].name));
    json_array_foreach (fields, i, name) {
        int column = env->wanted ? schema_find(env->wanted, json_string_value(name), NULL) : -1;

        if (column >= 0 && env->wanted->fields[column].kind == FIELD_JSON)
            context_set_bool(json_fields, json_string_value(name), true);
    }
    json_object_set_new(env->plan, "json_fields", json_fields);
}

bool fields_is_json(const Env *env, const char *name)
{
    return context_bool(json_object_get(env->plan, "json_fields"), name);
}

bool fields_add(const Env *env, Schema *schema, Error **error)
{
    size_t i;
    json_t *name;

    json_array_foreach (fields_of(env), i, name)
        schema_add(schema, json_string_value(name));
    return spelling_apply(env->settings, schema, error);
}
