/* The `filter` processor: leaves out rows, without counting them as bad. */
#include "items/process/condition.h"

#define CHOICES "blank|null|equals|matches|below|above"

static const struct {
    const char *name;
    const char *operand; /* the setting that it needs */
} CONDITIONS[] = {
    [CONDITION_BLANK] = {"blank"},
    [CONDITION_NULL] = {"null"},
    [CONDITION_EQUALS] = {"equals", "value"},
    [CONDITION_MATCHES] = {"matches", "pattern"},
    [CONDITION_BELOW] = {"below", "value"},
    [CONDITION_ABOVE] = {"above", "value"},
};

static const Setting SETTINGS[] = {
    {"field", SETTING_TEXT, "The field to look at.", .required = true},
    {"when", SETTING_LITERAL, "Leaves out the rows whose field meets this condition.", .choices = CHOICES},
    {"unless", SETTING_LITERAL, "Keeps only the rows whose field meets this condition.", .choices = CHOICES},
    {"value", SETTING_ANY,
     "For `equals`, a value or a list of values. For `below` and `above`, a number or a date (YYYY-MM-DD)."},
    {"pattern", SETTING_LITERAL, "For `matches`, a regular expression that the whole value must match."},
    {0},
};

typedef struct {
    Condition *condition;
    uint32_t field;
    bool drop_if_holds;
} Filter;

static ConditionKind kind_of(const Context *settings)
{
    const char *name = context_string(settings, json_object_get(settings, "when") ? "when" : "unless");
    unsigned kind = 0;

    while (strcmp(CONDITIONS[kind].name, name) != 0)
        kind++;
    return (ConditionKind)kind;
}

static bool filter_check(const Context *settings, Error **error)
{
    static const char *const operands[] = {"value", "pattern"};

    if (!json_object_get(settings, "when") == !json_object_get(settings, "unless"))
        return error_set(error, ERROR_USAGE, "give either \"when\" or \"unless\"");
    ConditionKind kind = kind_of(settings);

    for (size_t i = 0; i < G_N_ELEMENTS(operands); i++) {
        bool needed = g_strcmp0(CONDITIONS[kind].operand, operands[i]) == 0;

        if (needed != (json_object_get(settings, operands[i]) != NULL))
            return error_set(error, ERROR_USAGE, "\"%s\" %s \"%s\"", CONDITIONS[kind].name,
                             needed ? "needs a" : "takes no", operands[i]);
    }
    return pattern_check(settings, error);
}

static void *filter_open(Env *env, Schema *schema, Error **error)
{
    ConditionKind kind = kind_of(env->settings);
    const json_t *operand = json_object_get(env->settings, CONDITIONS[kind].operand);
    int field = field_find(schema, context_string(env->settings, "field"), error);
    Condition *condition = field < 0 ? NULL : condition_new(kind, operand, error);
    const Filter filter = {condition, (uint32_t)field, context_string(env->settings, "when") != NULL};

    return condition ? g_memdup2(&filter, sizeof filter) : NULL;
}

static bool filter_apply(void *self, Chunk *chunk, Error **error G_GNUC_UNUSED)
{
    const Filter *filter = self;

    for (uint32_t row = 0; row < chunk->count; row++) {
        g_autoptr(Error) problem = NULL;
        bool holds;

        if (chunk->rows[row].fate != ROW_LIVE)
            continue;
        if (!condition_test(filter->condition, chunk, row, filter->field, &holds, &problem))
            field_reject(chunk, row, filter->field, problem);
        else if (holds == filter->drop_if_holds)
            chunk->rows[row].fate = ROW_FILTERED;
    }
    return true;
}

static void filter_close(void *self)
{
    condition_free(((Filter *)self)->condition);
    g_free(self);
}

const ProcessorType filter_processor = {
    {"filter", "Leaves out rows by the value of a field. They count as filtered.", SETTINGS, filter_check},
    filter_open,
    filter_apply,
    filter_close,
};
