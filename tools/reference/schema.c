/* The JSON Schema of job files (draft 7, which most editors know). */
#include "engine/job/job.h"
#include "tools/reference/reference.h"

#include <stdlib.h>

static json_t *object_of(const Setting *table);

static json_t *definition(const char *name)
{
    return json_pack("{ss+}", "$ref", "#/definitions/", name);
}

static json_t *list_of(json_t *member)
{
    return json_pack("{ss so}", "type", "array", "items", member);
}

static json_t *one_or_more(json_t *member)
{
    return json_pack("{s[oo]}", "anyOf", member, list_of(json_incref(member)));
}

static json_t *text_of(const char *choices)
{
    if (!choices)
        return json_pack("{ss}", "type", "string");
    g_auto(GStrv) words = g_strsplit(choices, "|", -1);
    json_t *list = json_array();

    for (char **word = words; *word; word++)
        json_array_append_new(list, json_string(*word));
    return json_pack("{so}", "enum", list);
}

/* The shapes that the job's loader checks itself, and its tables call SETTING_ANY. */
static json_t *structure_of(const char *key)
{
    if (strcmp(key, "steps") == 0)
        return list_of(definition("step"));
    if (strcmp(key, "parallel") == 0)
        return list_of(one_or_more(definition("step")));
    if (strcmp(key, "triggers") == 0)
        return list_of(definition(role_name(ROLE_TRIGGER)));
    if (strcmp(key, "read") == 0)
        return json_pack("{s[o]}", "allOf", definition(role_name(ROLE_READER)));
    if (strcmp(key, "process") == 0)
        return one_or_more(definition(role_name(ROLE_PROCESSOR)));
    if (strcmp(key, "write") == 0)
        return one_or_more(definition(role_name(ROLE_WRITER)));
    if (strcmp(key, "task") == 0)
        return json_pack("{s[o]}", "allOf", definition(role_name(ROLE_TASK)));
    if (g_strv_contains((const char *[]){"before", "after", "failure", NULL}, key))
        return one_or_more(definition(role_name(ROLE_TASK)));
    return json_object();
}

static json_t *value_of(const Setting *row)
{
    switch (row->kind) {
    case SETTING_NUMBER:
        return json_pack("{s[{ss si} {ss ss} o*]}", "anyOf", "type", "integer", "minimum", 0, "type",
                         "string", "pattern", "^[0-9]+$|\\$\\{", row->choices ? text_of(row->choices) : NULL);
    case SETTING_BOOL:
        return json_pack("{ss}", "type", "boolean");
    case SETTING_TEXTS:
        return one_or_more(text_of(row->choices));
    case SETTING_OBJECT:
        return object_of(row->members);
    case SETTING_OBJECTS:
        return list_of(object_of(row->members));
    case SETTING_NAMED:
        return json_pack("{ss so}", "type", "object", "additionalProperties", object_of(row->members));
    case SETTING_WRITER:
        return json_pack("{s[o]}", "allOf", definition(role_name(ROLE_WRITER)));
    case SETTING_ANY:
        return structure_of(row->name);
    default:
        return text_of(row->choices);
    }
}

static json_t *object_of(const Setting *table)
{
    g_autoptr(GPtrArray) rows = settings_rows(table);
    json_t *properties = json_object();
    json_t *required = json_array();

    for (guint i = 0; i < rows->len; i++) {
        const Setting *row = rows->pdata[i];
        json_t *value = value_of(row);

        if (row->help)
            context_set_string(value, "description", row->help);
        if (row->fallback)
            json_object_set_new(value, "default", json_loads(row->fallback, JSON_DECODE_ANY, NULL));
        if (row->required)
            json_array_append_new(required, json_string(row->name));
        json_object_set_new(properties, row->name, value);
    }
    return json_pack("{ss so so sb}", "type", "object", "properties", properties, "required", required,
                     "additionalProperties", false);
}

/* A type that is not built in may be a plug-in's, so it passes with any settings. */
static json_t *item_of(Role role)
{
    const GPtrArray *types = registry_list(role);
    json_t *names = json_array();
    json_t *cases = json_array();

    for (guint i = 0; i < types->len; i++) {
        const ItemType *type = types->pdata[i];
        const Setting table[] = {{"type", SETTING_LITERAL, type->help}, {.members = type->settings}, {0}};

        json_array_append_new(names, json_string(type->name));
        json_array_append_new(cases, json_pack("{s{s{s{ss}}} so}", "if", "properties", "type", "const",
                                               type->name, "then", object_of(table)));
    }
    return json_pack("{ss s[s] s{s{ss so}} so}", "type", "object", "required", "type", "properties", "type",
                     "type", "string", "examples", names, "allOf", cases);
}

void write_job_schema(GString *out)
{
    g_autoptr(json_t) schema =
        json_pack("{ss ss}", "$schema", "http://json-schema.org/draft-07/schema#", "title", "A Tranche job");
    json_t *definitions = json_pack("{so}", "step", object_of(STEP_SETTINGS));

    for (Role role = ROLE_READER; role <= ROLE_TRIGGER; role++)
        json_object_set_new(definitions, role_name(role), item_of(role));
    json_object_update_new(schema, object_of(JOB_SETTINGS));
    json_object_set_new(schema, "definitions", definitions);
    char *text = json_dumps(schema, JSON_INDENT(1));

    g_string_append_printf(out, "%s\n", text);
    free(text);
}
