#include "items/write/table/infer.h"

#include "core/json.h"
#include "core/names.h"
#include "core/value/value.h"
#include "items/write/table/conventions.h"
#include "items/write/table/target.h"

#define NAME_BYTES 63
#define MICROSECOND_DIGITS 6

/* In order of preference. */
static const struct {
    ValueType type;
    const char *name;
} CANDIDATES[] = {
    {TYPE_INT4, "integer"}, {TYPE_INT8, "bigint"},         {TYPE_NUMERIC, "numeric"},
    {TYPE_BOOL, "boolean"}, {TYPE_DATE, "date"},           {TYPE_TIME, "time"},
    {TYPE_UUID, "uuid"},    {TYPE_TIMESTAMP, "timestamp"}, {TYPE_TIMESTAMPTZ, "timestamptz"},
};

#define CANDIDATE_COUNT G_N_ELEMENTS(CANDIDATES)

typedef struct {
    ValueRules rules[CANDIDATE_COUNT];
    bool ruled_out[CANDIDATE_COUNT];
    bool plain[CANDIDATE_COUNT]; /* some value was plainly of this type */
} Guess;

struct Inference {
    const Schema *schema;
    Guess *guesses;
    bool sampled;
};

Inference *inference_new(const Schema *schema)
{
    Inference *inference = g_new(Inference, 1);

    *inference = (Inference){schema, g_new0(Guess, schema->count)};
    return inference;
}

void inference_free(Inference *inference)
{
    g_free(inference->guesses);
    g_free(inference);
}

static void settle(Inference *inference, const Chunk *sample)
{
    size_t count = sample->width * CANDIDATE_COUNT;
    g_autofree Survey *surveys = g_new(Survey, count);

    for (size_t i = 0; i < count; i++)
        surveys[i] = (Survey){.typed = {.type = CANDIDATES[i % CANDIDATE_COUNT].type, .modifier = -1},
                              .field = (int)(i / CANDIDATE_COUNT)};
    g_autoptr(json_t) kept = json_object();

    conventions_study(surveys, count, sample, kept);
    for (size_t i = 0; i < count; i++)
        inference->guesses[i / CANDIDATE_COUNT].rules[i % CANDIDATE_COUNT] =
            conventions_rules(kept, surveys[i].typed, &sample->schema->fields[i / CANDIDATE_COUNT]);
}

static bool has_any(const char *text, size_t len, const char *set)
{
    for (; *set; set++) {
        if (memchr(text, *set, len))
            return true;
    }
    return false;
}

/* Codes and telephone numbers look like numbers: 007, +4930123, 12E45, 555 123, (12), 123-. */
static bool is_quantity(ValueType type, const char *text, size_t len, const Value *value)
{
    for (; *text == ' '; len--)
        text++;
    while (text[len - 1] == ' ')
        len--;
    size_t first = *text == '-';
    bool marked = has_any(text, len, ".,");

    if (value->currency || !g_ascii_isdigit(text[len - 1]) || *text == '+' ||
        (len > first + 1 && text[first] == '0' && g_ascii_isdigit(text[first + 1])))
        return false;
    if (type_is_integer(type))
        return !marked && !has_any(text, len, " eE") && (first == 0 || value->integer != 0);
    return marked || !has_any(text, len, " eE") || has_any(text + 1, len - 1, "+-");
}

/* A column of only F, N or NO is more likely a code, and TR and YE are countries. */
static bool is_truth(const char *text, size_t len, bool *plain)
{
    static const char *const words[] = {"true", "false", "yes", "t", "y", "no", "f", "n"};
    const size_t plain_words = 5;

    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (len == strlen(words[i]) && g_ascii_strncasecmp(text, words[i], len) == 0) {
            *plain |= i < plain_words;
            return true;
        }
    }
    return false;
}

static bool has_long_fraction(const char *text, size_t len)
{
    size_t run = 0;

    for (size_t i = 0; i < len; i++) {
        run = g_ascii_isdigit(text[i]) ? run + 1 : 0;
        if (run > MICROSECOND_DIGITS && text[i] != '0' && run <= i && strchr(".,", text[i - run]))
            return true;
    }
    return false;
}

/* Whether the type has a place for every part that was written. */
static bool is_whole_moment(ValueType type, const char *text, size_t len, const Value *value)
{
    if (value->has_offset != (type == TYPE_TIMESTAMPTZ) || has_long_fraction(text, len))
        return false;
    if (type == TYPE_TIME)
        return !value->has_date && has_any(text, len, ":");
    return type != TYPE_DATE || !value->has_time;
}

/* Whether the value survives as this type. `plain` is set unless it merely could be one. */
static bool fits(ValueRules *rules, const char *text, size_t len, bool *plain)
{
    Value value = {0};
    Verdict verdict = value_parse(rules, text, len, &value);
    ValueType type = rules->type;

    if (verdict == VALUE_NULL)
        return true;
    if (verdict != VALUE_SURE)
        return false;
    if (type == TYPE_BOOL)
        return is_truth(text, len, plain);
    if (type_is_number(type)) {
        *plain |= type != TYPE_NUMERIC || !value.text;
        return (type == TYPE_NUMERIC && value.text) || is_quantity(type, text, len, &value);
    }
    if (type == TYPE_UUID)
        return *plain = has_any(text, len, "-");
    *plain |= !value.text;
    return value.text || is_whole_moment(type, text, len, &value);
}

void inference_add(Inference *inference, const Chunk *chunk)
{
    if (!inference->sampled)
        settle(inference, chunk);
    inference->sampled = true;
    for (uint32_t row = 0; row < chunk->count; row++) {
        for (uint32_t field = 0; field < chunk->width && chunk->rows[row].fate == ROW_LIVE; field++) {
            Guess *guess = &inference->guesses[field];
            Cell cell = chunk_cells(chunk, row)[field];

            for (size_t i = 0; i < CANDIDATE_COUNT && !cell_is_null(cell); i++)
                guess->ruled_out[i] = guess->ruled_out[i] || !fits(&guess->rules[i], chunk_text(chunk, cell),
                                                                   cell.len, &guess->plain[i]);
        }
    }
}

const char *inference_type(const Inference *inference, uint32_t field)
{
    const Guess *guess = &inference->guesses[field];

    if (inference->schema->fields[field].kind == FIELD_JSON)
        return "json";
    for (size_t i = 0; i < CANDIDATE_COUNT; i++) {
        if (guess->plain[i] && !guess->ruled_out[i])
            return CANDIDATES[i].name;
    }
    return "text";
}

char *inference_name(const char *name)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    g_autoptr(GString) snake = g_string_new(NULL);
    gunichar previous = 0;

    for (const char *at = valid; *at; previous = g_utf8_get_char(at), at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);

        if (!g_unichar_isalnum(c) && !g_unichar_ismark(c))
            continue;
        bool after_gap = !g_unichar_isalnum(previous) && !g_unichar_ismark(previous);

        if (snake->len > 0 && (after_gap || (g_unichar_isupper(c) && g_unichar_islower(previous))))
            g_string_append_c(snake, '_');
        g_string_append_unichar(snake, g_unichar_tolower(c));
    }
    g_autofree char *wanted = name_fold(name);
    g_autofree char *made = name_fold(snake->str);

    return g_strdup(snake->len > 0 && strcmp(wanted, made) == 0 ? snake->str : valid);
}

/* Fields that differ only in case or punctuation keep their exact names, since only those tell them apart. */
static char *column_name(const Field *field, GHashTable *counts, Error **error)
{
    g_autofree char *folded = name_fold(field->name);
    g_autofree char *name = GPOINTER_TO_INT(g_hash_table_lookup(counts, folded)) > 1
                                ? g_strdup(field->name)
                                : inference_name(field->name);
    static const char *const system_columns[] = {"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid", NULL};

    if (g_strv_contains(system_columns, name))
        return g_strdup_printf("\"%s_\"", name);
    if (*name && strlen(name) <= NAME_BYTES)
        return db_quote_name(name);
    if (*name && strlen(folded) <= NAME_BYTES)
        return db_quote_name(folded);
    error_raise(error, ERROR_USAGE, "field \"%s\" cannot name a column, which takes 1 to %d bytes; rename it",
                field->name, NAME_BYTES);
    return NULL;
}

char *inference_statement(const Inference *inference, const char *table, Error **error)
{
    const Schema *schema = inference->schema;
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *name = target_sql_name(table);
    g_autoptr(GString) statement = g_string_new(NULL);
    const char *separator = "";

    for (uint32_t i = 0; i < schema->count; i++) {
        char *folded = name_fold(schema->fields[i].name);
        int count = GPOINTER_TO_INT(g_hash_table_lookup(counts, folded)) + !schema->fields[i].dropped;

        g_hash_table_replace(counts, folded, GINT_TO_POINTER(count));
    }
    g_string_printf(statement, "CREATE TABLE %s (", name);
    for (uint32_t i = 0; i < schema->count; i++) {
        if (schema->fields[i].dropped)
            continue;
        g_autofree char *column = column_name(&schema->fields[i], counts, error);

        if (!column)
            return NULL;
        g_string_append_printf(statement, "%s\n    %s %s", separator, column, inference_type(inference, i));
        separator = ",";
    }
    return g_strconcat(statement->str, "\n);\n", NULL);
}
