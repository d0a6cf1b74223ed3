/* The `set` processor: gives a field a constant, or a fact about the run or the row. */
#include "items/process/fields.h"

#include <inttypes.h>

static const Setting SETTINGS[] = {
    {"field", SETTING_TEXT, "The field to set. It is added if there is none of that name.", .required = true},
    {"value", SETTING_ANY,
     "Its value in every row: text, which may hold `${name}`, a number, a boolean or null."},
    {"from", SETTING_LITERAL,
     "Instead of `value`: the job's instance or execution id, or the row's source or line.",
     .choices = "instance_id|execution_id|source|line"},
    {0},
};

typedef struct {
    const Env *env;
    uint32_t field;
    bool from_source, from_line;
    char *constant;
} Set;

static bool set_check(const Context *settings, Error **error)
{
    const json_t *value = json_object_get(settings, "value");

    if (!value == !json_object_get(settings, "from"))
        return error_set(error, ERROR_USAGE, "give either \"value\" or \"from\"");
    return (!json_is_array(value) && !json_is_object(value)) ||
           error_set(error, ERROR_USAGE, "\"value\" must be text, a number, a boolean or null");
}

static int find_or_add(Schema *schema, const char *name, Error **error)
{
    g_autoptr(Error) cause = NULL;
    int field = schema_find(schema, name, &cause);

    if (error_is(cause, ERROR_NOT_FOUND)) {
        schema_add(schema, name);
        return (int)schema->count - 1;
    }
    if (cause)
        error_pass(error, &cause);
    return field;
}

static void *set_open(Env *env, Schema *schema, Error **error)
{
    const json_t *value = json_object_get(env->settings, "value");
    const char *from = context_string(env->settings, "from");
    int index = find_or_add(schema, context_string(env->settings, "field"), error);

    if (index < 0)
        return NULL;
    Field *field = &schema->fields[index];
    Set *self = g_new(Set, 1);

    *self = (Set){env, (uint32_t)index, g_strcmp0(from, "source") == 0, g_strcmp0(from, "line") == 0};
    if (value)
        self->constant = scalar_text(value);
    else if (!self->from_source && !self->from_line)
        self->constant = g_strdup_printf("%" PRId64, strcmp(from, "instance_id") == 0 ? env->instance_id
                                                                                      : env->execution_id);
    field->kind = json_is_boolean(value) ? FIELD_BOOL : FIELD_TEXT;
    if (json_is_number(value) || (from && !self->from_source))
        field->kind = FIELD_NUMBER;
    field->spelling = (Spelling){.canonical = field->kind == FIELD_NUMBER};
    return self;
}

static Cell put_text(Chunk *chunk, const char *text)
{
    return text ? chunk_put(chunk, text, strlen(text)) : CELL_NULL;
}

static bool set_apply(void *self, Chunk *chunk, Error **error G_GNUC_UNUSED)
{
    const Set *set = self;
    Cell cell = put_text(chunk, set->constant);

    for (uint32_t i = 0; i < chunk->count; i++) {
        const Row *row = &chunk->rows[i];

        if (set->from_line) {
            char line[24];

            g_snprintf(line, sizeof line, "%" PRIu64, row->line);
            cell = put_text(chunk, line);
        } else if (set->from_source && (i == 0 || row->source != row[-1].source)) {
            cell = put_text(chunk, env_source_name(set->env, row->source));
        }
        if (row->fate == ROW_LIVE)
            chunk_cells(chunk, i)[set->field] = cell;
    }
    return true;
}

static void set_close(void *self)
{
    g_free(((Set *)self)->constant);
    g_free(self);
}

const ProcessorType set_processor = {
    {"set", "Sets or adds a field.", SETTINGS, set_check},
    set_open,
    set_apply,
    set_close,
};
