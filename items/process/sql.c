/* The `sql` processor. Its query is written for one row, and joined laterally to the whole chunk, which is
 * sent as an array for each parameter. The planner turns a plain lookup into an ordinary join. */
#include "core/value/wire.h"
#include "items/statement.h"
#include "items/write/table/parameters.h"
#include "items/write/table/send.h"
#include "sql/table.h"

#include <inttypes.h>

typedef struct {
    Env *env;
    Db *db;
    json_t *slots;
    Encoder *encoder;
    Tuples tuples;
    char *query;       /* $1: the rows' indexes; then an array of texts for each slot */
    GArray *outputs;   /* the field of each result column */
    GPtrArray *arrays; /* of GString: the parameters, in binary */
} Lookup;

static const Setting SETTINGS[] = {
    {"sql", SETTING_LITERAL,
     "A query that gives a row's further fields, or new values for those it has. In it, `:name` is the "
     "field of that name, or else the job's parameter. A row for which it gives nothing is filtered.",
     true},
    {.members = CONNECTION_SETTINGS},
    {0},
};

static void free_array(void *array)
{
    g_string_free(array, TRUE);
}

static void lookup_close(void *self)
{
    Lookup *lookup = self;

    if (lookup->db)
        env_disconnect(lookup->env, lookup->db);
    g_clear_pointer(&lookup->encoder, encoder_free);
    json_decref(lookup->slots);
    tuples_clear(&lookup->tuples);
    g_free(lookup->query);
    g_array_unref(lookup->outputs);
    g_ptr_array_unref(lookup->arrays);
    g_free(lookup);
}

static bool build_query(Lookup *lookup, Error **error)
{
    g_autoptr(GString) types = g_string_new("{");
    g_autoptr(GString) casts = g_string_new(NULL);
    g_autoptr(GString) arrays = g_string_new(NULL);
    g_autoptr(GString) names = g_string_new(NULL);
    size_t count = json_array_size(lookup->slots);

    for (size_t i = 0; i < count; i++)
        g_string_append_printf(types, "%s%" PRId64, i > 0 ? "," : "",
                               context_long(json_array_get(lookup->slots, i), "type", 0));
    g_autoptr(PGresult) found =
        db_query(lookup->db, SQL_TABLE_TYPE_NAMES, DB_ARGS(g_string_append_c(types, '}')->str), error);
    g_autoptr(Statement) statement = found ? statement_parse_as(context_string(lookup->env->settings, "sql"),
                                                                "tranche_chunk.tranche_", error)
                                           : NULL;

    if (!statement)
        return false;
    for (size_t i = 1; i <= count; i++) {
        g_string_append_printf(casts, ", tranche_%zu::%s", i, db_text(found, (int)i - 1, 0));
        g_string_append_printf(arrays, ", $%zu::text[]", i + 1);
        g_string_append_printf(names, ", tranche_%zu", i);
    }
    /* OFFSET makes a query without parameters, which may call random(), run for each row too. LIMIT bounds
     * the result of one that multiplies rows. */
    lookup->query = g_strdup_printf(
        "SELECT found.* FROM (SELECT tranche_0%s FROM unnest($1::int[]%s) sent (tranche_0%s)) "
        "tranche_chunk, LATERAL (SELECT tranche_chunk.tranche_0, given.* FROM (%s) given%s) found "
        "LIMIT cardinality($1::int[]) + 1",
        casts->str, arrays->str, names->str, statement->text, count ? "" : " OFFSET 0");
    return true;
}

static bool add_output(Lookup *lookup, Schema *schema, const PGresult *described, int column, Error **error)
{
    const char *name = PQfname(described, column);
    g_autoptr(Error) cause = NULL;
    g_autoptr(json_t) slots = json_array();
    FieldKind kind = slot_kind(slots_add(slots, name, NULL, PQftype(described, column), -1));
    int field = schema_find(schema, name, &cause);

    if (strcmp(name, "?column?") == 0)
        return error_set(error, ERROR_USAGE, "\"sql\": result column %d has no name; give it one with AS",
                         column + 1);
    if (field < 0 && !error_is(cause, ERROR_NOT_FOUND))
        return error_pass(error, &cause);
    for (guint i = 0; i < lookup->outputs->len; i++) {
        if (g_array_index(lookup->outputs, int, i) == field)
            return error_set(error, ERROR_USAGE, "\"sql\": two result columns are named \"%s\"", name);
    }
    Field *output = field < 0 ? schema_add(schema, name) : &schema->fields[field];

    /* Text that replaces a field's own is still spelled as the input spells it. */
    if (field < 0 || kind != FIELD_TEXT)
        output->spelling = (Spelling){.timezone = output->spelling.timezone, .canonical = true};
    output->kind = kind;
    field = (int)(output - schema->fields);
    g_array_append_val(lookup->outputs, field);
    return true;
}

static void append_int32(GString *array, int64_t number)
{
    char wire[sizeof(int32_t)];

    put_int32(wire, number);
    g_string_append_len(array, wire, sizeof wire);
}

static void fill_arrays(Lookup *lookup, Batch batch)
{
    GString **arrays = (GString **)lookup->arrays->pdata;
    uint32_t count = batch_count(batch);

    for (guint i = 0; i < lookup->arrays->len; i++) {
        g_string_set_size(arrays[i], ARRAY_HEADER_BYTES);
        put_array_header(arrays[i]->str, i == 0 ? INT4_OID : TEXT_OID, count);
    }
    for (uint32_t row = batch.span.from; row < batch.span.to; row++) {
        if (batch.chunk->rows[row].fate != ROW_LIVE)
            continue;
        const char *at = tuples_row(batch.tuples, row);

        append_int32(arrays[0], sizeof row);
        append_int32(arrays[0], row);
        for (guint i = 1; i < lookup->arrays->len; i++) {
            int32_t len;
            const char *value = tuples_next(batch.tuples, &at, &len);

            append_int32(arrays[i], len);
            if (value)
                g_string_append_len(arrays[i], value, len);
        }
    }
}

static PGresult *run_query(Lookup *lookup, Batch batch)
{
    guint count = lookup->arrays->len;
    g_autofree const char **values = g_new(const char *, count);
    g_autofree int *lengths = g_new(int, count);
    g_autofree int *formats = g_new(int, count);

    fill_arrays(lookup, batch);
    for (guint i = 0; i < count; i++) {
        const GString *array = lookup->arrays->pdata[i];

        values[i] = array->str;
        lengths[i] = (int)array->len;
        formats[i] = 1;
    }
    return PQexecParams(db_conn(lookup->db), lookup->query, (int)count, NULL, values, lengths, formats, 0);
}

static bool prepare(Lookup *lookup, Schema *schema, Error **error)
{
    g_autoptr(PGresult) described = NULL;

    /* Compiling a query costs more than one chunk could win back. */
    if (!lookup->db || !db_exec(lookup->db, "SET jit = off", error))
        return false;
    lookup->slots = parameters_slots(lookup->env, schema, lookup->db, &described, error);
    if (lookup->slots)
        lookup->encoder = encoder_new(lookup->env, lookup->slots, schema, lookup->db, error);
    if (!lookup->encoder || !build_query(lookup, error))
        return false;
    encoder_use_text(lookup->encoder);
    for (size_t i = 0; i <= json_array_size(lookup->slots); i++)
        g_ptr_array_add(lookup->arrays, g_string_new(NULL));
    for (int column = 0; column < PQnfields(described); column++) {
        if (!add_output(lookup, schema, described, column, error))
            return false;
    }
    /* What fails without any row is no row's fault. */
    g_autoptr(PGresult) empty = run_query(lookup, (Batch){0});

    if (!db_check(lookup->db, empty, error)) {
        error_prefix(error, "\"sql\": ");
        return false;
    }
    return true;
}

static void *lookup_open(Env *env, Schema *schema, Error **error)
{
    Lookup *lookup = g_new(Lookup, 1);

    *lookup = (Lookup){.env = env,
                       .db = env_connect(env, DB_READING, error),
                       .outputs = g_array_new(FALSE, FALSE, sizeof(int)),
                       .arrays = g_ptr_array_new_with_free_func(free_array)};
    if (!prepare(lookup, schema, error))
        g_clear_pointer(&lookup, lookup_close);
    return lookup;
}

static bool take_result(const Lookup *lookup, const PGresult *result, Chunk *chunk, Span span, Error **error)
{
    g_autofree bool *answered = g_new0(bool, span.to - span.from);

    for (int i = 0; i < PQntuples(result); i++) {
        uint32_t row = (uint32_t)db_long(result, i, 0);

        if (answered[row - span.from])
            return error_set(error, ERROR_FAILED,
                             "%s:%" PRIu64
                             ": the \"sql\" processor's query gives more than one row for this record; "
                             "narrow it, or add ORDER BY and LIMIT 1",
                             env_source_name(lookup->env, chunk->rows[row].source), chunk->rows[row].line);
        answered[row - span.from] = true;
        for (int column = 1; column < PQnfields(result); column++) {
            const char *text = db_text(result, i, column);

            chunk_cells(chunk, row)[g_array_index(lookup->outputs, int, column - 1)] =
                text ? chunk_put(chunk, text, (size_t)PQgetlength(result, i, column)) : CELL_NULL;
        }
    }
    for (uint32_t row = span.from; row < span.to; row++) {
        if (chunk->rows[row].fate == ROW_LIVE && !answered[row - span.from])
            chunk->rows[row].fate = ROW_FILTERED;
    }
    return true;
}

/* After a data error the span is halved until one row is left; after a success it doubles again. */
static bool lookup_apply(void *self, Chunk *chunk, Error **error)
{
    Lookup *lookup = self;

    if (!encoder_run(lookup->encoder, chunk, &lookup->tuples, error))
        return false;
    for (uint32_t from = 0, size = chunk->count; from < chunk->count;) {
        Batch batch = {chunk, &lookup->tuples, {from, from + MIN(size, chunk->count - from)}};
        g_autoptr(PGresult) result = run_query(lookup, batch);
        Refusal refusal;
        Outcome outcome = refusal_judge(lookup->db, result, &refusal, error);

        if (outcome == WRITE_REFUSED && batch_count(batch) == 0)
            return db_check(lookup->db, result, error);
        if (outcome == WRITE_FAILED ||
            (outcome == WRITE_OK && !take_result(lookup, result, chunk, batch.span, error)))
            return false;
        if (env_stopping(lookup->env))
            return error_set(error, ERROR_STOPPED, "stopped");
        size = batch.span.to - from;
        if (outcome == WRITE_REFUSED && batch_count(batch) > 1) {
            size /= 2;
            continue;
        }
        if (outcome == WRITE_REFUSED) {
            Reject *reject = chunk_reject(chunk, (uint32_t)batch_row(batch, 0), REJECT_PROCESS, NULL, "%s",
                                          refusal.reason);

            memcpy(reject->sqlstate, refusal.sqlstate, sizeof reject->sqlstate);
        } else {
            size *= 2;
        }
        from = batch.span.to;
    }
    return true;
}

const ProcessorType sql_processor = {
    .item = {"sql", "Looks up or computes fields, with one query for a whole chunk.", SETTINGS,
             parameters_check},
    .open = lookup_open,
    .apply = lookup_apply,
    .close = lookup_close,
};
