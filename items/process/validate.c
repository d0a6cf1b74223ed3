/* The `validate` processor: rejects rows that break a rule. */
#include "items/process/condition.h"
#include "items/process/visit.h"

#define QUOTED_BYTES 100

static const Setting SETTINGS[] = {
    {"fields", SETTING_TEXTS, "The fields that the rules apply to.", .required = true},
    {"required", SETTING_BOOL, "Whether a blank value is bad. Otherwise it passes every rule."},
    {"pattern", SETTING_LITERAL, "A regular expression that the whole value must match."},
    {"one_of", SETTING_ANY, "A list of the values that are allowed."},
    {"min", SETTING_ANY, "The lowest number, or the first date (YYYY-MM-DD), that is allowed."},
    {"max", SETTING_ANY, "The highest number, or the last date (YYYY-MM-DD), that is allowed."},
    {"max_length", SETTING_NUMBER, "The most characters that a value may have."},
    {0},
};

static const struct {
    const char *setting;
    const char *complaint;
    ConditionKind kind;
    bool must_hold;
} RULES[] = {
    {"pattern", "does not match", CONDITION_MATCHES, true},
    {"one_of", "is not one of", CONDITION_EQUALS, true},
    {"min", "is below the minimum of", CONDITION_BELOW, false},
    {"max", "is above the maximum of", CONDITION_ABOVE, false},
    {"max_length", "has more characters than", CONDITION_LONGER, false},
};

typedef struct {
    const Context *settings;
    bool required;
    Condition *conditions[G_N_ELEMENTS(RULES)];
} Validate;

static bool validate_check(const Context *settings, Error **error)
{
    bool has_rule = context_bool(settings, "required");

    for (size_t i = 0; i < G_N_ELEMENTS(RULES); i++)
        has_rule |= json_object_get(settings, RULES[i].setting) != NULL;
    if (!has_rule)
        return error_set(error, ERROR_USAGE,
                         "give a rule: required, pattern, one_of, min, max or max_length");
    return pattern_check(settings, error);
}

static bool complain(const Validate *self, size_t rule, const Chunk *chunk, Cell cell, Error **error)
{
    const json_t *operand = json_object_get(self->settings, RULES[rule].setting);
    g_autofree char *text = json_is_array(operand) ? json_format(operand) : scalar_text(operand);

    return error_set(error, ERROR_FAILED, "\"%.*s%s\" %s %s", (int)MIN(cell.len, QUOTED_BYTES),
                     chunk_text(chunk, cell), cell.len > QUOTED_BYTES ? "..." : "", RULES[rule].complaint,
                     text ? text : "null");
}

static bool validate(void *state, Chunk *chunk, uint32_t row, uint32_t field, Error **error)
{
    const Validate *self = state;
    Cell cell = chunk_cells(chunk, row)[field];

    if (cell_is_blank(chunk, cell))
        return !self->required || error_set(error, ERROR_FAILED, "a value is required");
    for (size_t i = 0; i < G_N_ELEMENTS(RULES); i++) {
        bool holds;

        if (!self->conditions[i])
            continue;
        if (!condition_test(self->conditions[i], chunk, row, field, &holds, error))
            return false;
        if (holds != RULES[i].must_hold)
            return complain(self, i, chunk, cell, error);
    }
    return true;
}

static void validate_free(void *state)
{
    Validate *self = state;

    for (size_t i = 0; i < G_N_ELEMENTS(RULES); i++)
        g_clear_pointer(&self->conditions[i], condition_free);
    g_free(self);
}

static void *validate_open(Env *env, Schema *schema, Error **error)
{
    Validate *self = g_new0(Validate, 1);

    self->settings = env->settings;
    self->required = context_bool(env->settings, "required");
    for (size_t i = 0; i < G_N_ELEMENTS(RULES); i++) {
        const json_t *operand = json_object_get(env->settings, RULES[i].setting);

        self->conditions[i] = operand ? condition_new(RULES[i].kind, operand, error) : NULL;
        if (operand && !self->conditions[i]) {
            error_prefix(error, "%s: ", RULES[i].setting);
            validate_free(self);
            return NULL;
        }
    }
    return visit_open(env, schema, (Visitor){validate, self, validate_free}, error);
}

const ProcessorType validate_processor = {
    {"validate", "Rejects rows whose values break a rule. They count against the skip limit.", SETTINGS,
     validate_check},
    validate_open,
    visit_apply,
    visit_close,
};
