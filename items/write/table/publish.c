#include "items/write/table/publish.h"

#include "core/log.h"
#include "items/write/table/send.h"
#include "items/write/table/sequences.h"
#include "items/write/table/shrink.h"

#include <inttypes.h>

typedef struct {
    const Env *env;
    const json_t *plan;
    Mode mode;
    int64_t staged;
    bool keyless; /* the key of some skipped record is not known */
    Effects effects;
} Publication;

static bool count_rows(const Env *env, const char *table, int64_t *rows, Error **error)
{
    g_autofree char *query = g_strdup_printf("SELECT count(*) FROM %s", table);
    g_autoptr(PGresult) count = db_query(env_transaction(env), query, DB_NO_ARGS, error);

    *rows = count ? db_long(count, 0, 0) : 0;
    return count != NULL;
}

static bool check_whole(const Publication *publication, const char *table, Error **error)
{
    int64_t rows;

    return count_rows(publication->env, table, &rows, error) &&
           (rows == publication->staged ||
            error_set(error, ERROR_FAILED,
                      "staging table %s holds %" PRId64 " rows instead of %" PRId64
                      "; restart the job with --from-start",
                      table, rows, publication->staged));
}

/* Some of the rows that a sync leaves may not be in the input, so they are counted if the table has shrunk.
 */
static bool check_shrink(const Publication *publication, Error **error)
{
    const Env *env = publication->env;
    const Effects *effects = &publication->effects;
    Shrink shrink = {effects->deleted, publication->staged, publication->staged};
    int64_t lost = effects->deleted - effects->inserted;

    if (publication->mode == MODE_SYNC) {
        if (lost > 0 && !count_rows(env, context_string(publication->plan, "target"), &shrink.after, error))
            return false;
        shrink.before = shrink.after + lost;
    }
    return shrink_check(env->settings, shrink, error);
}

static bool run_step(Publication *publication, const json_t *step, Error **error)
{
    g_autoptr(PGresult) result =
        db_query(env_transaction(publication->env), context_string(step, "sql"), DB_NO_ARGS, error);
    const char *refusal = context_string(step, "refusal");
    const char *figure = context_string_or(step, "counts", "");

    if (!result)
        return false;
    if (refusal && PQntuples(result) > 0)
        return error_set(error, ERROR_FAILED, "the row with key (%s) %s", db_text(result, 0, 0), refusal);
    int64_t rows = g_ascii_strtoll(PQcmdTuples(result), NULL, 10);

    send_tally(result, &publication->effects);
    if (strcmp(figure, "updated") == 0)
        publication->effects.updated += rows;
    if (strcmp(figure, "deleted") == 0)
        publication->effects.deleted += rows;
    return true;
}

static bool run_steps(Publication *publication, Error **error)
{
    json_t *step;
    size_t i;

    json_array_foreach (json_object_get(publication->plan, "publish"), i, step) {
        if (!(publication->keyless && context_bool(step, "deletes")) && !run_step(publication, step, error))
            return false;
    }
    return publication->mode < MODE_REPLACE || check_shrink(publication, error);
}

static bool move_rows(Publication *publication, Error **error)
{
    const Env *env = publication->env;
    const char *name = context_string(env->settings, "table");

    if (!run_steps(publication, error)) {
        error_prefix(error, "nothing was published to table \"%s\": ", name);
        return false;
    }
    if (publication->keyless)
        log_warn("table \"%s\": no row was deleted, since a skipped record has no readable key and may stand "
                 "for any of them",
                 name);
    effects_settle(&publication->effects, publication->staged);
    if (context_bool(env->plan, "tallied"))
        effects_add(&env->host->effects, &publication->effects);
    return true;
}

bool publish_staged(Env *env, const Context *const *states, size_t count, Error **error)
{
    Publication publication = {env, json_object_get(env->plan, "staging"), load_mode(env->settings)};
    const char *table = context_string(publication.plan, "table");

    if (!table)
        return true;
    for (size_t i = 0; i < count; i++) {
        publication.staged += context_long(states[i], "staged", 0);
        publication.keyless |= context_bool(states[i], "keyless");
    }
    /* The table goes in the same transaction, so that no crash can leave it behind. Whoever holds it up is
     * waited for before the target is touched. */
    g_autofree char *lock = g_strdup_printf("LOCK %s", table);

    return db_exec(env_transaction(env), lock, error) && check_whole(&publication, table, error) &&
           move_rows(&publication, error) && sequences_pass_table(env, table, error) &&
           publish_discard(env, error);
}

bool publish_discard(Env *env, Error **error)
{
    const char *table = context_string(json_object_get(env->plan, "staging"), "table");

    if (!table)
        return true;
    g_autofree char *drop = g_strdup_printf("DROP TABLE IF EXISTS %s, %s_keys", table, table);

    return db_exec(env_transaction(env), drop, error);
}
