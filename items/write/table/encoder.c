#include "items/write/table/encoder.h"

#include "items/write/table/conventions.h"

typedef struct {
    ValueRules rules;
    int field;            /* or -1 */
    const char *constant; /* without a field; NULL for SQL's NULL */
} Input;

struct Encoder {
    const Env *env;
    Input *inputs;
    int count;
    bool text_only;
    GHashTable *zones; /* by name; "" is the session's */
};

typedef enum {
    PASS_DONE,
    PASS_NEEDS_TEXT,
    PASS_FAILED,
} Pass;

void tuples_clear(Tuples *tuples)
{
    g_free(tuples->bytes);
    g_free(tuples->starts);
}

static bool find_zone(Encoder *encoder, Input *input, const Field *field, Db *db, Error **error)
{
    const char *name = field && field->spelling.timezone ? field->spelling.timezone : "";
    Zone *zone = g_hash_table_lookup(encoder->zones, name);

    if (!zone) {
        zone = *name ? zone_new(name) : zone_new_for_session(PQparameterStatus(db_conn(db), "TimeZone"));
        if (zone)
            g_hash_table_insert(encoder->zones, g_strdup(name), zone);
    }
    input->rules.zone = zone;
    return zone || !*name ||
           error_set(
               error, ERROR_USAGE,
               "\"timezone\": \"%s\" is not a time zone; write a name such as Europe/Berlin, or an offset "
               "such as +02:00",
               name);
}

/* A bad constant is not the fault of any row. */
static bool check_constant(Input *input, const json_t *slot, Error **error)
{
    Value value;
    size_t len = strlen(input->constant);

    if (value_parse(&input->rules, input->constant, len, &value) < VALUE_INVALID)
        return true;
    g_autofree char *problem = conventions_explain(input->constant, len, &value);

    return error_set(error, ERROR_USAGE, "parameter :%s: %s", context_string(slot, "name"), problem);
}

Encoder *encoder_new(const Env *env, const json_t *slots, const Schema *schema, Db *db, Error **error)
{
    g_autoptr(Encoder) encoder = g_new0(Encoder, 1);

    encoder->env = env;
    encoder->count = (int)json_array_size(slots);
    encoder->inputs = g_new0(Input, encoder->count);
    encoder->zones = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)zone_free);
    for (int i = 0; i < encoder->count; i++) {
        const json_t *slot = json_array_get(slots, (size_t)i);
        Input *input = &encoder->inputs[i];

        if (!slot_field(slot, schema, &input->field, error))
            return NULL;
        const Field *field = input->field < 0 ? NULL : &schema->fields[input->field];

        input->rules = conventions_rules(conventions_kept(env), slot_rules(slot), field);
        input->constant = context_string(slot, "constant");
        /* Some of these types have no binary form, not even for NULL. */
        encoder->text_only |= input->rules.type < TYPE_TEXT;
        if ((input->rules.type == TYPE_TIMESTAMPTZ && !find_zone(encoder, input, field, db, error)) ||
            (input->constant && !check_constant(input, slot, error)))
            return NULL;
    }
    return g_steal_pointer(&encoder);
}

void encoder_free(Encoder *encoder)
{
    g_hash_table_unref(encoder->zones);
    g_free(encoder->inputs);
    g_free(encoder);
}

bool encoder_plan(Env *env, json_t *slots, const Chunk *sample, Error **error)
{
    g_autoptr(Encoder) trial = encoder_new(env, slots, sample->schema, env_transaction(env), error);

    json_object_set(env->plan, "slots", slots);
    return trial && conventions_settle(env, slots, sample, error);
}

void encoder_use_text(Encoder *encoder)
{
    encoder->text_only = true;
}

/* Where a pass writes. It is apart from the tuples so that it can stay in registers. */
typedef struct {
    char *at, *end;
    bool binary;
} Pen;

static inline void reserve(Pen *pen, Tuples *tuples, size_t size)
{
    if (G_LIKELY((size_t)(pen->end - pen->at) >= size))
        return;
    size_t used = (size_t)(pen->at - tuples->bytes);

    tuples->capacity = MAX(used + size, tuples->capacity * 2);
    tuples->bytes = g_realloc(tuples->bytes, tuples->capacity);
    pen->at = tuples->bytes + used;
    pen->end = tuples->bytes + tuples->capacity;
}

static void reject(Chunk *chunk, uint32_t row, int field, const Value *value)
{
    Cell cell = chunk_cells(chunk, row)[field];
    g_autofree char *reason = conventions_explain(chunk_text(chunk, cell), cell.len, value);
    Reject *entry =
        chunk_reject(chunk, row, REJECT_CONVERSION, chunk->schema->fields[field].name, "%s", reason);

    g_strlcpy(entry->sqlstate, value->sqlstate, sizeof entry->sqlstate);
}

/* Appends one value, and gives VALUE_SURE if it could. */
static inline Verdict put_value(ValueRules *rules, const char *text, size_t len, Value *value, Pen *pen)
{
    Verdict verdict = text ? value_parse(rules, text, len, value) : VALUE_NULL;
    char *start = pen->at + sizeof(int32_t);

    if (verdict == VALUE_NULL) {
        pen->at = put_int32(pen->at, -1);
        return VALUE_SURE;
    }
    if (G_UNLIKELY(verdict > (pen->binary ? VALUE_SURE : VALUE_UNSURE)))
        return verdict;
    char *end = pen->binary ? value_put_binary(rules, value, start) : value_put_text(rules, value, start);

    put_int32(pen->at, end - start);
    *end = '\0';
    pen->at = end + !pen->binary;
    return VALUE_SURE;
}

/* Stops at a value that it cannot encode, and tells its field. */
static inline Verdict put_row(const Encoder *encoder, const Chunk *chunk, uint32_t row, Tuples *tuples,
                              Pen *pen, Value *value, int *field)
{
    const Cell *cells = chunk_cells(chunk, row);
    const char *bytes = chunk->bytes;

    reserve(pen, tuples, sizeof(int16_t));
    pen->at = put_int16(pen->at, encoder->count);
    for (Input *input = encoder->inputs, *end = input + encoder->count; input < end; input++) {
        const char *text = NULL;
        size_t len = 0;

        if (G_UNLIKELY(input->field < 0)) {
            text = input->constant;
            len = text ? strlen(text) : 0;
        } else if (!cell_is_null(cells[input->field])) {
            text = bytes + cells[input->field].at;
            len = cells[input->field].len;
        }
        reserve(pen, tuples, sizeof(int32_t) + value_room(&input->rules, len) + 1);
        Verdict verdict = put_value(&input->rules, text, len, value, pen);

        if (G_UNLIKELY(verdict != VALUE_SURE)) {
            *field = input->field;
            pen->at = tuples->bytes + tuples->starts[row];
            return verdict;
        }
    }
    return VALUE_SURE;
}

/* Inlining the parsers here lets the compiler join each with its emitter. */
__attribute__((flatten)) static Pass put_rows(Encoder *encoder, Chunk *chunk, Tuples *tuples, Error **error)
{
    Pen pen = {tuples->bytes, tuples->bytes + tuples->capacity, tuples->binary};
    Value value;
    int field = -1;

    for (uint32_t row = 0; row < chunk->count; row++) {
        tuples->starts[row] = (size_t)(pen.at - tuples->bytes);
        if (chunk->rows[row].fate != ROW_LIVE)
            continue;
        Verdict verdict = put_row(encoder, chunk, row, tuples, &pen, &value, &field);

        if (verdict == VALUE_UNSURE)
            return PASS_NEEDS_TEXT;
        if (verdict == VALUE_INVALID)
            reject(chunk, row, field, &value);
        if (verdict == VALUE_AMBIGUOUS && !conventions_refuse(encoder->env, chunk, row, field, &value, error))
            return PASS_FAILED;
    }
    tuples->starts[chunk->count] = (size_t)(pen.at - tuples->bytes);
    return PASS_DONE;
}

bool encoder_run(Encoder *encoder, Chunk *chunk, Tuples *tuples, Error **error)
{
    if (tuples->allocated <= chunk->count) {
        tuples->allocated = chunk->count + 1;
        tuples->starts = g_renew(size_t, tuples->starts, tuples->allocated);
    }
    if (!tuples->bytes) {
        tuples->capacity = chunk->used + 1;
        tuples->bytes = g_malloc(tuples->capacity);
    }
    tuples->width = encoder->count;
    for (tuples->binary = !encoder->text_only;; tuples->binary = false) {
        Pass pass = put_rows(encoder, chunk, tuples, error);

        if (pass != PASS_NEEDS_TEXT)
            return pass == PASS_DONE;
    }
}
