#include "items/write/table/staging.h"

#include "core/chunk.h"
#include "core/log.h"
#include "items/write/table/sequences.h"

#include <inttypes.h>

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

static bool check_whole(const Env *env, const char *table, int64_t staged, Error **error)
{
    g_autofree char *query = g_strdup_printf("SELECT count(*) FROM %s", table);
    g_autoptr(PGresult) count = db_query(env_transaction(env), query, DB_NO_ARGS, error);

    if (!count)
        return false;
    if (db_long(count, 0, 0) != staged)
        return error_set(error, ERROR_FAILED,
                         "staging table %s holds %s rows instead of %" PRId64
                         "; abandon this load and run it again",
                         table, db_text(count, 0, 0), staged);
    if (staged == 0 && load_mode(env->settings) >= MODE_REPLACE &&
        !context_bool(env->settings, "allow_empty"))
        return error_set(error, ERROR_FAILED,
                         "the input has no rows to load, so mode \"%s\" would leave table \"%s\" empty; set "
                         "\"allow_empty\" to true if that is meant",
                         context_string(env->settings, "mode"), context_string(env->settings, "table"));
    return true;
}

static bool run_step(const Env *env, const json_t *step, Error **error)
{
    g_autoptr(PGresult) result =
        db_query(env_transaction(env), context_string(step, "sql"), DB_NO_ARGS, error);
    const char *refusal = context_string(step, "refusal");

    if (result && refusal && PQntuples(result) > 0)
        return error_set(error, ERROR_FAILED, "the row with key (%s) %s", db_text(result, 0, 0), refusal);
    return result != NULL;
}

static bool run_steps(const Env *env, const json_t *plan, bool keyless, Error **error)
{
    json_t *step;
    size_t i;

    json_array_foreach (json_object_get(plan, "publish"), i, step) {
        if (!(keyless && context_bool(step, "deletes")) && !run_step(env, step, error)) {
            error_prefix(error,
                         "nothing was published to table \"%s\": ", context_string(env->settings, "table"));
            return false;
        }
    }
    if (keyless)
        log_warn(
            "table \"%s\": no row was deleted, since a skipped record has no readable key and may stand for "
            "any of them",
            context_string(env->settings, "table"));
    return true;
}

bool staging_publish(Env *env, const Context *const *states, size_t count, Error **error)
{
    const json_t *plan = json_object_get(env->plan, "staging");
    const char *table = context_string(plan, "table");
    int64_t staged = 0;
    bool keyless = false;

    if (!plan)
        return true;
    for (size_t i = 0; i < count; i++) {
        staged += context_long(states[i], "staged", 0);
        keyless |= context_bool(states[i], "keyless");
    }
    /* The table goes in the same transaction, so that no crash can leave it behind. Whoever holds it up is
     * waited for before the target is touched. */
    g_autofree char *lock = g_strdup_printf("LOCK %s", table);

    return db_exec(env_transaction(env), lock, error) && check_whole(env, table, staged, error) &&
           run_steps(env, plan, keyless, error) && sequences_pass_table(env, table, error) &&
           staging_discard(env, error);
}

bool staging_discard(Env *env, Error **error)
{
    const char *table = context_string(json_object_get(env->plan, "staging"), "table");

    if (!table)
        return true;
    g_autofree char *drop = g_strdup_printf("DROP TABLE IF EXISTS %s, %s_keys", table, table);

    return db_exec(env_transaction(env), drop, error);
}
