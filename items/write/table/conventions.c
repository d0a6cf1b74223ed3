#include "items/write/table/conventions.h"

#include <inttypes.h>

#define QUOTED_BYTES 80

static char letter_of(const json_t *kept, const char *key)
{
    const char *text = context_string(kept, key);

    return (char)(text ? *text : '\0');
}

static ValueRules stated_rules(ValueRules rules, const Field *field)
{
    rules.canonical = !field || field->spelling.canonical;
    rules.decimal = '.';
    if (!field || (rules.canonical && field->kind == FIELD_OTHER))
        return rules;
    if (field->kind != FIELD_NUMBER)
        rules.decimal = field->spelling.decimal;
    if (field->spelling.date_format)
        value_set_format(&rules, field->spelling.date_format);
    return rules;
}

ValueRules conventions_rules(const json_t *kept, ValueRules typed, const Field *field)
{
    ValueRules rules = stated_rules(typed, field);

    kept = field ? json_object_get(kept, field->name) : NULL;

    if (!rules.decimal)
        rules.decimal = letter_of(kept, "decimal");
    if (!rules.order)
        rules.order = letter_of(kept, "first");
    rules.currency = (uint32_t)context_long(kept, "currency", 0);
    if (context_bool(kept, "comma_seen"))
        rules.clues = CLUE_COMMA;
    else if (context_bool(kept, "point_assumed"))
        rules.clues = CLUE_POINT_ASSUMED;
    return rules;
}

char *conventions_explain(const char *text, size_t len, const Value *value)
{
    size_t shown = MIN(len, QUOTED_BYTES);

    while (shown > 0 && shown < len && (text[shown] & 0xC0) == 0x80)
        shown--;
    g_autofree char *valid = g_utf8_make_valid(text, (gssize)shown);

    return g_strdup_printf("\"%s%s\" %s", valid, shown < len ? "..." : "", value->problem);
}

bool conventions_refuse(const Env *env, const Chunk *chunk, uint32_t row, int field, const Value *value,
                        Error **error)
{
    Cell cell = chunk_cells(chunk, row)[field];
    g_autofree char *problem = conventions_explain(chunk_text(chunk, cell), cell.len, value);

    return error_set(error, ERROR_FAILED, "%s:%" PRIu64 ": column \"%s\": %s",
                     env_source_name(env, chunk->rows[row].source), chunk->rows[row].line,
                     chunk->schema->fields[field].name, problem);
}

static Verdict parse_cell(ValueRules *rules, const Chunk *chunk, uint32_t row, int field, Value *value)
{
    Cell cell = chunk_cells(chunk, row)[field];

    if (chunk->rows[row].fate != ROW_LIVE || cell_is_null(cell))
        return VALUE_NULL;
    return value_parse(rules, chunk_text(chunk, cell), cell.len, value);
}

static void study(Survey *survey, const Chunk *sample)
{
    ValueRules rules = stated_rules(survey->typed, &sample->schema->fields[survey->field]);
    Value value;

    for (uint32_t row = 0; row < sample->count; row++) {
        /* Each value speaks for itself. */
        rules.clues = 0;
        value.currency = 0;
        Verdict verdict = parse_cell(&rules, sample, row, survey->field, &value);

        survey->clues |= rules.clues;
        survey->doubtful |= verdict == VALUE_AMBIGUOUS || (rules.clues & CLUE_POINT_ASSUMED);
        if (!survey->currency)
            survey->currency = value.currency;
        if (value.currency || verdict == VALUE_SURE)
            survey->signed_lead += value.currency && value.currency == survey->currency ? 1 : -1;
    }
}

/* Sets `key` if exactly one of two clues was found. */
static void keep_proof(json_t *kept, const char *key, unsigned clues, const unsigned either[2],
                       const char *const meanings[2])
{
    if (!(clues & either[0]) != !(clues & either[1]))
        context_set_string(kept, key, meanings[!(clues & either[0])]);
}

static void keep(json_t *all, const Survey *survey, const Field *field, bool commas_elsewhere)
{
    json_t *kept = json_object_get(all, field->name);
    unsigned clues = survey->clues;

    if (!kept)
        json_object_set_new(all, field->name, kept = json_object());
    keep_proof(kept, "decimal", clues, (unsigned[]){CLUE_POINT, CLUE_COMMA}, (const char *[]){".", ","});
    keep_proof(kept, "first", clues, (unsigned[]){CLUE_DAY_FIRST, CLUE_MONTH_FIRST},
               (const char *[]){"day", "month"});
    context_set_bool(kept, "comma_seen", commas_elsewhere);
    if (clues & CLUE_POINT_ASSUMED)
        context_set_bool(kept, "point_assumed", true);
    if (survey->signed_lead > 0)
        context_set_long(kept, "currency", survey->currency);
}

static void report(const Env *env, const Survey *survey, const Field *field)
{
    ValueRules stated = stated_rules(survey->typed, field);
    ValueRules rules = conventions_rules(conventions_kept(env), survey->typed, field);
    char sign[8] = "";

    if (rules.order != stated.order)
        env_note(env, "column \"%s\": dates put the %s first", field->name,
                 rules.order == 'd' ? "day" : "month");
    if (rules.decimal != stated.decimal && (rules.decimal == ',' || (survey->clues & CLUE_GROUPS)))
        env_note(env, "column \"%s\": numbers have a decimal %s%s", field->name,
                 rules.decimal == ',' ? "comma" : "point",
                 survey->clues & CLUE_GROUPS ? " and thousands separators" : "");
    if (rules.currency) {
        g_unichar_to_utf8(rules.currency, sign);
        env_note(env, "column \"%s\": the sign %s is left out of numbers", field->name, sign);
    }
}

static bool check_settled(const Env *env, const Survey *survey, const Chunk *sample, Error **error)
{
    ValueRules rules =
        conventions_rules(conventions_kept(env), survey->typed, &sample->schema->fields[survey->field]);
    Value value;

    for (uint32_t row = 0; survey->doubtful && row < sample->count; row++) {
        if (parse_cell(&rules, sample, row, survey->field, &value) == VALUE_AMBIGUOUS)
            return conventions_refuse(env, sample, row, survey->field, &value, error);
    }
    return true;
}

void conventions_study(Survey *surveys, size_t count, const Chunk *sample, json_t *kept)
{
    bool commas = false;

    for (Survey *survey = surveys; survey < surveys + count; survey++) {
        if (survey->typed.element_oid ||
            !(type_is_number(survey->typed.type) || type_has_date(survey->typed.type)))
            survey->field = -1;
        if (survey->field >= 0)
            study(survey, sample);
        /* One column's decimal commas settle nothing in another, but there 1.234 is no longer plain. */
        commas |= (survey->clues & CLUE_COMMA) != 0;
    }
    for (Survey *survey = surveys; survey < surveys + count; survey++) {
        if (survey->field >= 0)
            keep(kept, survey, &sample->schema->fields[survey->field], commas);
    }
}

bool conventions_settle(Env *env, const json_t *slots, const Chunk *sample, Error **error)
{
    size_t count = json_array_size(slots);
    g_autofree Survey *surveys = g_new0(Survey, count);

    for (size_t i = 0; i < count; i++) {
        surveys[i].typed = slot_rules(json_array_get(slots, i));
        if (!slot_field(json_array_get(slots, i), sample->schema, &surveys[i].field, error))
            return false;
    }
    if (!conventions_kept(env))
        json_object_set_new(env->plan, "conventions", json_object());
    conventions_study(surveys, count, sample, conventions_kept(env));
    for (size_t i = 0; i < count; i++) {
        if (surveys[i].field < 0)
            continue;
        if (!check_settled(env, &surveys[i], sample, error))
            return false;
        report(env, &surveys[i], &sample->schema->fields[surveys[i].field]);
    }
    return true;
}
