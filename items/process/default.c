/* The `default` processor. */
#include "items/process/visit.h"

static const Setting SETTINGS[] = {
    {"fields", SETTING_TEXTS, "The fields to fill.", .required = true},
    {"value", SETTING_ANY, "What to put there, written as the input writes that field.", .required = true},
    {"when", SETTING_LITERAL, "Which values count as missing: `blank` is NULL, empty or white space.",
     .fallback = "\"blank\"", .choices = "blank|null"},
    {0},
};

typedef struct {
    char *value;
    size_t len;
    bool when_blank;
} Default;

static bool default_check(const Context *settings, Error **error)
{
    g_autofree char *value = scalar_text(json_object_get(settings, "value"));

    return value || error_set(error, ERROR_USAGE, "\"value\" must be text, a number or a boolean");
}

static bool fill(void *state, Chunk *chunk, uint32_t row, uint32_t field, Error **error G_GNUC_UNUSED)
{
    const Default *self = state;
    Cell *cell = &chunk_cells(chunk, row)[field];

    if (self->when_blank ? cell_is_blank(chunk, *cell) : cell_is_null(*cell))
        *cell = chunk_put(chunk, self->value, self->len);
    return true;
}

static void default_free(void *state)
{
    g_free(((Default *)state)->value);
    g_free(state);
}

/* Writers pass the values of a JSON field on unchecked. */
static bool check_json_fields(const Env *env, const Schema *schema, const char *value, Error **error)
{
    g_autoptr(json_t) parsed = json_parse(value, strlen(value), NULL);
    size_t index;
    json_t *name;

    json_array_foreach (json_object_get(env->settings, "fields"), index, name) {
        int field = schema_find(schema, json_string_value(name), NULL);

        if (!parsed && field >= 0 && schema->fields[field].kind == FIELD_JSON)
            return error_set(error, ERROR_USAGE, "field \"%s\" holds JSON, and its default is not JSON: %s",
                             schema->fields[field].name, value);
    }
    return true;
}

static void *default_open(Env *env, Schema *schema, Error **error)
{
    g_autofree char *value = scalar_text(json_object_get(env->settings, "value"));

    if (!check_json_fields(env, schema, value, error))
        return NULL;
    Default *self = g_new(Default, 1);

    self->len = strlen(value);
    self->value = g_steal_pointer(&value);
    self->when_blank = strcmp(context_string(env->settings, "when"), "blank") == 0;
    return visit_open(env, schema, (Visitor){fill, self, default_free}, error);
}

const ProcessorType default_processor = {
    {"default", "Fills in values that are missing.", SETTINGS, default_check},
    default_open,
    visit_apply,
    visit_close,
};
