/* The ledger in PostgreSQL: each operation is one call of a routine in sql/routines. */
#include "repo/ledger.h"
#include "repo/plan_cache.h"
#include "repo/presence.h"

typedef struct {
    Ledger ledger;
    KnownPlan last; /* this handle's own, which another job's cannot displace */
    PlanCache *plans;
} PostgresLedger;

static bool perform(Ledger *ledger, const char *routine, json_t *argument, CallMode mode, Error **error)
{
    g_autoptr(json_t) answer = repo_call(ledger->repo, routine, argument, mode, error);

    return answer != NULL;
}

/* Adds the lease's proof of ownership to an argument. */
static json_t *under(const Lease *lease, json_t *argument)
{
    context_set_long(argument, "work", lease->work_id);
    context_set_long(argument, "epoch", lease->epoch);
    return argument;
}

static CallMode closing_mode(Ledger *ledger)
{
    Db *db = repo_db(ledger->repo, NULL);

    return db && PQtransactionStatus(db_conn(db)) != PQTRANS_IDLE ? CALL_COMMIT : CALL_PLAIN;
}

/* Messages quote the input, which may hold characters that the database's encoding lacks. Such a text is
 * changed, in place, to ASCII with escapes. */
static json_t *storable(Ledger *ledger, json_t *value)
{
    Db *db = json_is_string(value) && !g_str_is_ascii(json_string_value(value)) ? repo_db(ledger->repo, NULL)
                                                                                : NULL;
    const char *encoding = db ? PQparameterStatus(db_conn(db), "server_encoding") : NULL;
    const char *key;
    size_t index;
    json_t *member;

    json_array_foreach (value, index, member)
        storable(ledger, member);
    json_object_foreach (value, key, member)
        storable(ledger, member);
    if (encoding && strcmp(encoding, "UTF8") != 0 && strcmp(encoding, "SQL_ASCII") != 0) {
        const char *text = json_string_value(value);
        g_autofree char *converted = g_convert(text, -1, encoding, "UTF-8", NULL, NULL, NULL);
        g_autofree char *escaped =
            converted ? NULL : g_convert_with_fallback(text, -1, "ASCII", "UTF-8", NULL, NULL, NULL, NULL);

        if (escaped)
            json_string_set(value, escaped);
    }
    return value;
}

/* A member that is there only if it is set. */
static json_t *flag(bool set)
{
    return set ? json_true() : NULL;
}

static JobState *load(Ledger *ledger, const JobKey *key, Error **error)
{
    json_t *keys = key->key ? json_pack("[ss]", key->key, key->spring5_key) : NULL;
    json_t *argument =
        json_pack("{sI ss* so* so* so* so* ss*}", "execution", (json_int_t)key->execution_id, "job", key->job,
                  "keys", keys, "detail", flag(key->detail), "presence", flag(key->presence), "if_news",
                  flag(key->if_news), "view", key->views ? presence_view() : NULL);
    json_t *document = repo_call(ledger->repo, "state", argument, CALL_PLAIN, error);

    return document ? job_state_new(document) : NULL;
}

static json_t *apply(Ledger *ledger, const JobState *state, const Changes *changes, Error **error)
{
    json_t *argument = json_copy((json_t *)changes);
    /* A launch leaves Spring's rows as they are; the new instance's unique key is guard enough. */
    bool follows_springs = state && !state->execution.definition && json_object_get(changes, "create");

    storable(ledger, json_object_get(argument, "refusal"));
    if (state && state->execution.id && !follows_springs) {
        context_set_long(argument, "execution", state->execution.id);
        /* Merely noting what was heard needs no guard, and must not upset a decision that is under way. */
        if (json_object_size(changes) > (json_object_get(changes, "heard") != NULL))
            context_set_long(argument, "version", state->execution.version);
    }
    return repo_call(ledger->repo, "apply", argument, CALL_PLAIN, error);
}

static void remember_plan(PostgresLedger *self, json_t *plan, int64_t planned_by)
{
    known_plan_set(&self->last, plan, planned_by);
    plan_cache_put(self->plans, &self->last);
}

static bool claim(Ledger *ledger, const Claimant *claimant, Claim *claimed, Error **error)
{
    PostgresLedger *self = (PostgresLedger *)ledger;
    g_auto(KnownPlan) shared = plan_cache_get(self->plans);
    g_autoptr(json_t) document = repo_call(
        ledger->repo, "claim",
        json_pack("{sI ss si sI sI sb s[II]}", "worker", (json_int_t)claimant->worker_id, "name",
                  claimant->worker_name, "slot", claimant->slot, "runner", (json_int_t)claimant->runner,
                  "hint", (json_int_t)claimant->hint, "pick_up", claimant->pick_up, "known_plans",
                  (json_int_t)self->last.planned_by, (json_int_t)shared.planned_by),
        CALL_PLAIN, error);
    const char *plan = context_string(document, "plan");
    int64_t planned_by = context_long(document, "planned_by", 0);

    *claimed = (Claim){NULL, context_long(document, "due_id", 0), context_long(document, "due_ms", 0)};
    if (!json_object_get(document, "work_id"))
        return document != NULL;
    if (plan) {
        g_autoptr(json_t) parsed = json_loads(plan, 0, NULL);

        remember_plan(self, parsed, planned_by);
    } else if (planned_by && planned_by == shared.planned_by) {
        known_plan_set(&self->last, shared.plan, planned_by);
    }
    claimed->lease = lease_new(g_steal_pointer(&document), planned_by ? self->last.plan : NULL);
    return true;
}

static json_t *list(Ledger *ledger, const Lease *lease, LedgerList which, Error **error)
{
    static const char *const routines[] = {"stretches", "parts", "loads"};

    return repo_call(ledger->repo, routines[which],
                     json_pack("{sI ss}", "instance", (json_int_t)lease->instance_id, "load", lease->load_id),
                     CALL_PLAIN, error);
}

static json_t *files(Ledger *ledger, const Lease *lease, FilesCall call, json_t *argument, Error **error)
{
    static const char *const routines[] = {
        [FILES_OWN] = "own_files",      [FILES_TWINS] = "find_twins",
        [FILES_LAST] = "loaded_last",   [FILES_UNFINISHED] = "unfinished_instances",
        [FILES_JOIN] = "join_instance", [FILES_EARLIER] = "earlier_files",
        [FILES_RUNS] = "stretches",     [FILES_READ] = "files_read",
    };

    json_object_update_missing_new(argument, json_pack("{sI sI}", "instance", (json_int_t)lease->instance_id,
                                                       "execution", (json_int_t)lease->execution_id));
    return repo_call(ledger->repo, routines[call], under(lease, argument), CALL_PLAIN, error);
}

static bool plan(Ledger *ledger, const Lease *lease, const LoadPlan *load_plan, Error **error)
{
    /* As text, because jsonb would change the order of keys. */
    g_autofree char *text = json_format(load_plan->plan);

    /* Before it is stored, since from then on other slots claim its partitions. */
    remember_plan((PostgresLedger *)ledger, (json_t *)load_plan->plan, lease->epoch);
    return perform(
        ledger, "plan",
        under(lease, json_pack("{ss ss ss sO sO sb sb sO sO* sI sO sO*}", "name", lease->step_name, "load",
                               load_plan->load_id, "plan", text, "notes", load_plan->notes, "exported",
                               load_plan->exported, "publishes", load_plan->publishes, "staged",
                               load_plan->staged, "ranges", load_plan->ranges, "stretches",
                               load_plan->stretches, "max_parallel", (json_int_t)load_plan->max_parallel,
                               "tables", load_plan->tables, "reads", load_plan->reads)),
        CALL_PLAIN, error);
}

static bool begin(Ledger *ledger, const Lease *lease, Error **error)
{
    return perform(ledger, "enter", under(lease, json_object()), CALL_BEGIN, error);
}

static bool record(Ledger *ledger, Lease *lease, const Checkpoint *checkpoint, RecordMode mode, Error **error)
{
    storable(ledger, json_object_get(checkpoint, "rejects"));
    g_autoptr(json_t) answer = repo_call(
        ledger->repo, mode == RECORD_REJECTS ? "record_rejects" : "record",
        under(lease, json_pack("{sO sb}", "checkpoint", checkpoint, "replay", mode == RECORD_REPLAY)),
        mode == RECORD_COMMIT ? closing_mode(ledger) : CALL_PLAIN, error);

    lease->stopping |= context_bool(answer, "stopping");
    lease->skipped = context_long(answer, "skipped", lease->skipped);
    return answer != NULL;
}

static bool commit(Ledger *ledger, Error **error)
{
    return db_commit(repo_db(ledger->repo, NULL), error);
}

static bool finish(Ledger *ledger, const Lease *lease, const WorkResult *result, Error **error)
{
    json_t *argument = under(lease, storable(ledger, ending_to_json(&result->ending)));

    json_object_update_new(argument, json_pack("{sI sI sO* sO*}", "written", (json_int_t)result->written,
                                               "rollbacks", (json_int_t)result->rollbacks, "exported",
                                               result->exported, "files", result->files));
    json_object_set_new(argument, "effects", effects_to_json(&result->effects));
    return perform(ledger, "finish", argument, closing_mode(ledger), error);
}

static bool release(Ledger *ledger, const Lease *lease, Error **error)
{
    return perform(ledger, "release", under(lease, json_object()), CALL_PLAIN, error);
}

static bool postpone(Ledger *ledger, const Lease *lease, int64_t wait_ms, const char *reason, Error **error)
{
    g_autoptr(json_t) stored = storable(ledger, json_text(reason));
    json_t *argument = json_pack("{sI sI sI sO sb}", "execution", (json_int_t)lease->execution_id, "wait_ms",
                                 (json_int_t)wait_ms, "breaks", (json_int_t)lease->breaks, "reason", stored,
                                 "continued", lease_waits_for(lease, json_string_value(stored)));

    if (!perform(ledger, "postpone", under(lease, argument), CALL_PLAIN, error))
        return false;
    lease_log_wait(lease, wait_ms, json_string_value(stored));
    return true;
}

static bool decline(Ledger *ledger, const Lease *lease, bool *left, Error **error)
{
    g_autoptr(json_t) answer =
        repo_call(ledger->repo, "decline", under(lease, json_object()), CALL_PLAIN, error);

    *left = context_bool(answer, "left");
    return answer != NULL;
}

/* The connection may come back to a server that has lost commits, and gives a known plan's epoch to another.
 */
static void reset(Ledger *ledger)
{
    remember_plan((PostgresLedger *)ledger, NULL, 0);
    repo_reset(ledger->repo);
}

static Ledger *open_handle(const RepoSettings *settings, PlanCache *plans);

static Ledger *share(const Ledger *ledger)
{
    return open_handle(repo_settings(ledger->repo), plan_cache_ref(((const PostgresLedger *)ledger)->plans));
}

static void free_ledger(Ledger *ledger)
{
    PostgresLedger *self = (PostgresLedger *)ledger;

    known_plan_clear(&self->last);
    plan_cache_unref(self->plans);
    repo_free(ledger->repo);
    g_free(ledger);
}

static Ledger *open_handle(const RepoSettings *settings, PlanCache *plans)
{
    PostgresLedger *self = g_new0(PostgresLedger, 1);

    self->plans = plans;
    self->ledger = (Ledger){
        .load = load,
        .apply = apply,
        .claim = claim,
        .list = list,
        .files = files,
        .plan = plan,
        .begin = begin,
        .record = record,
        .commit = commit,
        .finish = finish,
        .release = release,
        .postpone = postpone,
        .decline = decline,
        .reset = reset,
        .share = share,
        .free = free_ledger,
        .repo = repo_new(settings),
    };
    return &self->ledger;
}

Ledger *ledger_new_postgres(const RepoSettings *settings)
{
    return open_handle(settings, plan_cache_new());
}
