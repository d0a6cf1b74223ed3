#include "items/write/table/direct.h"

#include "items/write/table/merge.h"
#include "items/write/table/witness.h"
#include "sql/table.h"

/* Below this many rows, a statement for each is cheaper than a temporary table. */
#define SPOOL_ROWS 300
#define LONGEST_PAUSE 32
/* Looking for unchanged rows pays if more than one in this many is. */
#define WORTH_PRUNING 4
#define SAMPLED_ONE_IN 61

/* Any other join would read the whole target for each chunk. */
#define BY_INDEX "SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off"
#define BY_ANY_JOIN "SET LOCAL enable_hashjoin TO DEFAULT; SET LOCAL enable_mergejoin TO DEFAULT"

typedef struct {
    Direct *direct;
    const json_t *plan;
    Db *db;
    Batch batch;
    Refusal *refusal;
} Write;

static void plan_spool(Load *load, json_t *plan)
{
    g_autoptr(GString) columns = g_string_new(NULL);

    for (guint i = 0; i < load->fed->len; i++)
        g_string_append_printf(columns, "%s, ", merge_definition(load, load->fed->pdata[i]));
    /* Writers that share a transaction share the table only if they have the same columns. */
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_MD5, columns->str, -1);
    const char *spool = load_text(load, "pg_temp.tranche_%s", digest);

    context_set_string(plan, "spool",
                       load_text(load,
                                 "SET LOCAL work_mem = '32MB'; SET LOCAL jit = off; "
                                 "CREATE TEMPORARY TABLE IF NOT EXISTS %s (%s" ORDINAL
                                 " bigint) ON COMMIT DROP; "
                                 "TRUNCATE %s; %s",
                                 spool, columns->str, spool, merge_copy(load, spool, true)));
    context_set_string(plan, "merge", merge_write(load, spool));
    if (load->mode != MODE_UPSERT)
        return;
    const char *update = merge_update_or_insert(load, spool);

    context_set_string(plan, "keep_last", merge_keep_last(load, spool));
    if (!update || !context_string(plan, "copy"))
        return;
    context_set_string(plan, "upsert", update);
    context_set_string(plan, "sample", merge_sample_unchanged(load, spool, SAMPLED_ONE_IN));
    context_set_string(plan, "prune", merge_drop_unchanged(load, spool));
}

static void plan_types(const Load *load, json_t *plan)
{
    json_t *types = json_object();

    for (guint i = 0; i < load->fed->len; i++) {
        const Column *column = load->fed->pdata[i];

        context_set_long(types, column->name, column->type);
    }
    context_set_string(plan, "table", load->target->qualified);
    json_object_set_new(plan, "types", types);
}

bool direct_flush(const Env *env, Batch batch, Context *state, Error **error)
{
    const json_t *plan = json_object_get(env->plan, "direct");
    const char *table = context_string(plan, "table");
    g_autoptr(PGresult) now = witness_take(env, batch, state, SQL_TABLE_COLUMN_TYPES, table, error);

    for (int row = 0; row < PQntuples(now); row++) {
        int64_t type = db_long(now, row, 1);

        if (context_long(json_object_get(plan, "types"), db_text(now, row, 0), type) != type)
            return error_set(
                error, ERROR_FAILED,
                "column \"%s\" of table %s has changed its type during the load; restart the job",
                db_text(now, row, 0), table);
    }
    return now != NULL;
}

void direct_plan(Load *load)
{
    const Target *target = load->target;
    bool takes_copy = !target->view && !target->row_security;
    bool statement_triggers = context_bool(target->rules, "statement_triggers");
    json_t *plan = json_object();

    json_object_set_new(load->env->plan, "direct", plan);
    plan_types(load, plan);
    if (statement_triggers)
        context_set_string(
            plan, "trial",
            load_text(load, "SAVEPOINT trial; %s; ROLLBACK TO trial; RELEASE trial", merge_nothing(load)));
    /* Triggers would notice a shortcut. */
    if (takes_copy &&
        (load->mode == MODE_APPEND || !(statement_triggers || context_bool(target->rules, "triggers"))))
        context_set_string(plan, "copy", merge_copy(load, target->qualified, false));
    if (takes_copy && load->mode == MODE_APPEND)
        return;
    context_set_string(plan, "row", merge_row(load));
    if (target->may_use_temporary)
        plan_spool(load, plan);
}

static bool is_due(Shortcut *shortcut)
{
    if (shortcut->wait == 0)
        return true;
    shortcut->wait--;
    return false;
}

static void learn(Shortcut *shortcut, bool worked)
{
    shortcut->pause = worked ? 0 : MIN(shortcut->pause * 2 + 1, LONGEST_PAUSE);
    shortcut->wait = shortcut->pause;
}

/* Ends what began with SAVEPOINT attempt. After WRITE_REFUSED, nothing of it is left. */
static Outcome end_attempt(const Write *write, Shortcut *shortcut, Outcome outcome, Error **error)
{
    learn(shortcut, outcome == WRITE_OK);
    if (outcome == WRITE_FAILED ||
        !db_exec(write->db,
                 outcome == WRITE_OK ? "RELEASE attempt; " BY_ANY_JOIN
                                     : "ROLLBACK TO attempt; RELEASE attempt; " BY_ANY_JOIN,
                 error))
        return WRITE_FAILED;
    return outcome;
}

/* Sends statements in one round trip, and tallies each. The last result goes to `last`, if not NULL. */
static Outcome run(const Write *write, const char *first, const char *then, PGresult **last, Error **error)
{
    g_autofree char *statements = g_strconcat(first, "; ", then, NULL);
    g_autoptr(PGresult) kept = NULL;
    PGconn *conn = db_conn(write->db);
    PGresult *result = PQsendQuery(conn, statements) ? PQgetResult(conn) : NULL;

    for (; result; result = PQgetResult(conn)) {
        if (PQresultStatus(result) != PGRES_FATAL_ERROR)
            send_tally(result, write->batch.effects);
        PQclear(kept);
        kept = result;
    }
    Outcome outcome = refusal_judge(write->db, kept, write->refusal, error);

    if (last)
        *last = g_steal_pointer(&kept);
    return outcome;
}

/* The try_ functions give WRITE_REFUSED if the rows are still to be written. */
static Outcome try_copy(const Write *write, Error **error)
{
    const char *copy = context_string(write->plan, "copy");

    if (!copy || !is_due(&write->direct->all_new))
        return WRITE_REFUSED;
    g_autofree char *attempt = g_strconcat("SAVEPOINT attempt; ", copy, NULL);

    return end_attempt(write, &write->direct->all_new,
                       send_copy(write->db, attempt, write->batch, NO_ORDINALS, write->refusal, error),
                       error);
}

/* A feed often repeats most of yesterday's rows, and one look at each is all that they need. This takes those
 * out of the spool, if a sample has enough of them. */
static Outcome prune(const Write *write, Error **error)
{
    const json_t *plan = write->plan;
    g_autofree char *sample = g_strconcat(BY_INDEX "; ", context_string(plan, "sample"), NULL);
    g_autoptr(PGresult) unchanged = NULL;
    Outcome outcome = run(write, context_string(plan, "keep_last"), sample, &unchanged, error);

    if (outcome != WRITE_OK ||
        (uint32_t)PQntuples(unchanged) * SAMPLED_ONE_IN <= batch_count(write->batch) / WORTH_PRUNING)
        return outcome;
    return db_exec(write->db, context_string(plan, "prune"), error) ? WRITE_OK : WRITE_FAILED;
}

static Outcome upsert_spooled(const Write *write, Error **error)
{
    Shortcut *shortcut = &write->direct->no_rivals;
    Outcome outcome = prune(write, error);

    if (outcome != WRITE_OK)
        return outcome;
    if (is_due(shortcut)) {
        outcome = run(write, "SAVEPOINT attempt", context_string(write->plan, "upsert"), NULL, error);
        outcome = end_attempt(write, shortcut, outcome, error);
        if (outcome != WRITE_REFUSED)
            return outcome;
    }
    return run(write, BY_ANY_JOIN, context_string(write->plan, "merge"), NULL, error);
}

static Outcome write_spooled(const Write *write, Error **error)
{
    const json_t *plan = write->plan;
    Batch untallied = {write->batch.chunk, write->batch.tuples, write->batch.span};
    Outcome outcome =
        send_copy(write->db, context_string(plan, "spool"), untallied, 0, write->refusal, error);

    if (outcome != WRITE_OK)
        return outcome;
    if (context_string(plan, "upsert"))
        return upsert_spooled(write, error);
    return run(write, context_string_or(plan, "keep_last", ""), context_string(plan, "merge"), NULL, error);
}

static Outcome write_rows(const Write *write, const json_t *slots, Error **error)
{
    const char *trial = context_string(write->plan, "trial");
    const char *row = context_string(write->plan, "row");
    uint32_t size = write->batch.span.to - write->batch.span.from;

    /* A row is about to be blamed alone, but a statement trigger may refuse whatever is written. */
    if (size == 1 && trial && !db_exec(write->db, trial, error))
        return WRITE_FAILED;
    if (!row)
        return send_copy(write->db, context_string(write->plan, "copy"), write->batch, NO_ORDINALS,
                         write->refusal, error);
    if (size >= SPOOL_ROWS) {
        Outcome outcome = try_copy(write, error);

        if (outcome != WRITE_REFUSED)
            return outcome;
        if (context_string(write->plan, "spool"))
            return write_spooled(write, error);
    }
    return send_each(write->db, row, slots, write->batch, write->refusal, error);
}

Outcome direct_write(Direct *direct, const Env *env, Batch batch, Refusal *refusal, Error **error)
{
    Effects effects = {0};
    Write write = {direct, json_object_get(env->plan, "direct"), env_transaction(env), batch, refusal};

    write.batch.effects = &effects;
    Outcome outcome = write_rows(&write, json_object_get(env->plan, "slots"), error);

    if (outcome == WRITE_OK && context_bool(env->plan, "tallied")) {
        effects_settle(&effects, batch_count(batch));
        effects_add(&env->host->effects, &effects);
    }
    return outcome;
}
