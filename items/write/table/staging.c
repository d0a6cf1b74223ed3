#include "items/write/table/staging.h"

#include "core/chunk.h"
#include "items/host.h"

/* An ordinal is a range's index followed by this many bits that count its records. */
#define RECORD_BITS 40

struct Stage {
    const Env *env;
    const json_t *plan;
    int64_t seen;   /* records in the range's earlier chunks */
    int64_t staged; /* those of them that are in the table */
    bool keyless;   /* the key of some skipped record is not known */
    Encoder *keys;  /* sync only */
};

Stage *stage_open(const Env *env, const Schema *schema, const Context *state, Error **error)
{
    Stage stage = {env, json_object_get(env->plan, "staging"), context_long(state, "seen", 0),
                   context_long(state, "staged", 0), context_bool(state, "keyless")};
    const json_t *key_slots = json_object_get(stage.plan, "spared_slots");

    if (key_slots)
        stage.keys = encoder_new(env, key_slots, schema, env_transaction(env), error);
    return key_slots && !stage.keys ? NULL : g_memdup2(&stage, sizeof stage);
}

void stage_close(Stage *stage)
{
    g_clear_pointer(&stage->keys, encoder_free);
    g_free(stage);
}

static void use_target_names(const Stage *stage, Refusal *refusal)
{
    g_autoptr(GString) reason = g_string_new(refusal->reason);
    const char *own;
    json_t *alias;

    json_object_foreach (json_object_get(stage->plan, "aliases"), own, alias)
        g_string_replace(reason, own, json_string_value(alias), 0);
    g_strlcpy(refusal->reason, reason->str, sizeof refusal->reason);
}

static Outcome probe(const Stage *stage, Span span, int64_t ordinal, Refusal *refusal, Error **error)
{
    g_autoptr(PGresult) found =
        db_query(env_transaction(stage->env), context_string(stage->plan, "probe"),
                 DB_ARGS(DB_LONG(ordinal + span.from), DB_LONG(ordinal + span.to)), error);

    if (PQntuples(found) == 0)
        return found ? WRITE_OK : WRITE_FAILED;
    const json_t *failed =
        json_array_get(json_object_get(stage->plan, "probes"), (size_t)db_long(found, 0, 1));

    *refusal = (Refusal){.row = db_long(found, 0, 0) - ordinal};
    g_strlcpy(refusal->sqlstate, context_string(failed, "sqlstate"), sizeof refusal->sqlstate);
    g_snprintf(refusal->reason, sizeof refusal->reason, "%s%s%s", context_string(failed, "before"),
               db_text(found, 0, 2), context_string(failed, "after"));
    return WRITE_REFUSED;
}

Outcome stage_write(Stage *stage, Batch batch, Refusal *refusal, Error **error)
{
    int64_t ordinal = ((int64_t)stage->env->part << RECORD_BITS) + stage->seen;
    Outcome outcome = send_copy(env_transaction(stage->env), context_string(stage->plan, "copy"), batch,
                                ordinal, refusal, error);

    if (outcome == WRITE_REFUSED)
        use_target_names(stage, refusal);
    if (outcome == WRITE_OK && context_string(stage->plan, "probe"))
        return probe(stage, batch.span, ordinal, refusal, error);
    return outcome;
}

/* A copy of the skipped rows whose cells are final: they have passed the reader and every processor. */
static Chunk *skipped_rows(const Chunk *chunk)
{
    Chunk *copy = chunk_new(chunk->schema, 0);

    for (uint32_t i = 0; i < chunk->reject_count; i++) {
        const Reject *reject = &chunk->rejects[i];

        if (reject->kind != REJECT_CONVERSION && reject->kind != REJECT_DATABASE)
            continue;
        uint32_t row = chunk_add_row(copy, chunk->rows[reject->row].source, chunk->rows[reject->row].line);

        for (uint32_t field = 0; field < chunk->width; field++) {
            Cell cell = chunk_cells(chunk, reject->row)[field];

            if (!cell_is_null(cell))
                chunk_cells(copy, row)[field] = chunk_put(copy, chunk_text(chunk, cell), cell.len);
        }
    }
    return copy;
}

/* A record that was skipped is not missing from the input, so sync must not delete its row. */
static bool spare_skipped(Stage *stage, const Chunk *chunk, Error **error)
{
    Db *db = env_transaction(stage->env);
    g_autoptr(Chunk) skipped = skipped_rows(chunk);
    Tuples tuples = {0};
    Batch batch = {skipped, &tuples, {0, skipped->count}};
    Outcome outcome = WRITE_FAILED;
    Refusal refusal;

    if (encoder_run(stage->keys, skipped, &tuples, error) && db_exec(db, "SAVEPOINT spare", error))
        outcome =
            send_copy(db, context_string(stage->plan, "spared_copy"), batch, NO_ORDINALS, &refusal, error);
    tuples_clear(&tuples);
    stage->keyless = outcome == WRITE_REFUSED || batch_count(batch) < chunk->reject_count;
    return outcome != WRITE_FAILED &&
           db_exec(db, outcome == WRITE_OK ? "RELEASE spare" : "ROLLBACK TO spare; RELEASE spare", error);
}

bool stage_flush(Stage *stage, Batch batch, Context *state, Error **error)
{
    if (stage->keys && batch.chunk->reject_count > 0 && !stage->keyless &&
        !spare_skipped(stage, batch.chunk, error))
        return false;
    stage->seen += batch.chunk->count;
    stage->staged += batch_count(batch);
    context_set_long(state, "seen", stage->seen);
    context_set_long(state, "staged", stage->staged);
    context_set_bool(state, "keyless", stage->keyless);
    return true;
}
