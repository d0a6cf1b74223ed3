/* A handle on the memory ledger. Each slot has its own and nobody takes work over, so the handle itself is
 * the proof of ownership. */
#include "core/log.h"
#include "repo/memory/memory.h"
#include "repo/memory/store.h"

#include <inttypes.h>

typedef struct {
    Ledger ledger;
    Store *store;
    MemoryWork *work; /* in hand */
    Checkpoint *held; /* recorded and not yet committed; its rejects already count against the limit */
} MemoryLedger;

/* Declares `self` and `store`, and holds the lock to the end of the block. */
#define ENTER(ledger)                                                                                        \
    MemoryLedger *self = (MemoryLedger *)(ledger);                                                           \
    Store *store = self->store;                                                                              \
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&store->lock)

static JobState *load(Ledger *ledger, const JobKey *key, Error **error G_GNUC_UNUSED)
{
    ENTER(ledger);
    return store_state(store, key);
}

static json_t *apply(Ledger *ledger, const JobState *state, const Changes *changes, Error **error)
{
    ENTER(ledger);
    return store_apply(store, state, changes, error);
}

static json_t *start_step(MemoryStep *step, const char *worker)
{
    context_set_string(step->row, "status", "STARTED");
    context_set_string(step->row, "worker", worker);
    store_stamp(step->row, "start_time");
    return json_pack("{sI ss sI si ss sO sI sI sI}", "step_execution_id", (json_int_t)step->id, "step_name",
                     context_string(step->row, "step_name"), "parent_id",
                     (json_int_t)(step->manager ? step->manager->id : 0), "part", step->part, "load_id",
                     step->load->id, "context", step->context, "serial", (json_int_t)step->serial, "skipped",
                     (json_int_t)step->load->skipped, "own_skipped",
                     (json_int_t)counts_skipped(&step->counts));
}

/* Takes the first work that is due. Without any, says which will be. */
static MemoryWork *take_due(Store *store, Claim *claimed)
{
    int64_t now_us = g_get_monotonic_time();

    for (GList *link = store->waiting.head; link; link = link->next) {
        MemoryWork *work = link->data;
        int64_t due_ms = (work->due_us - now_us + G_TIME_SPAN_MILLISECOND - 1) / G_TIME_SPAN_MILLISECOND;

        if (due_ms <= 0) {
            g_queue_delete_link(&store->waiting, link);
            return work;
        }
        if (!claimed->due_id || due_ms < claimed->due_ms)
            *claimed = (Claim){NULL, work->id, due_ms};
    }
    return NULL;
}

static bool claim(Ledger *ledger, const Claimant *claimant, Claim *claimed, Error **error G_GNUC_UNUSED)
{
    ENTER(ledger);
    *claimed = (Claim){0};
    if (!self->work && !(self->work = take_due(store, claimed)))
        return true;
    MemoryStep *step = self->work->step;
    g_autoptr(json_t) document =
        json_pack("{sI sI ss si sO sb sb}", "work_id", (json_int_t)self->work->id, "epoch",
                  (json_int_t)++store->last_number, "phase", self->work->phase, "job_execution_id", ONLY_ID,
                  "job_context", json_object_get(store->execution, "context"), "more",
                  store->waiting.length > 0, "stopping", store_is_stopping(store));

    if (step)
        json_object_update_new(document, start_step(step, claimant->worker_name));
    if (self->work->wait_reason) {
        context_set_string(document, "wait_reason", self->work->wait_reason);
        context_set_long(document, "breaks", self->work->breaks);
        context_set_long(document, "waited_ms",
                         (g_get_real_time() - self->work->waiting_since_us) / G_TIME_SPAN_MILLISECOND);
    }
    json_object_update_missing(document, store->instance);
    json_object_update_missing(document, store->execution);
    *claimed = (Claim){lease_new(json_deep_copy(document), step ? step->load->plan : NULL)};
    return true;
}

static int compare_stretches(const void *a, const void *b)
{
    for (size_t i = 0; i < 2; i++) {
        json_int_t left = json_integer_value(json_array_get(*(json_t *const *)a, i));
        json_int_t right = json_integer_value(json_array_get(*(json_t *const *)b, i));

        if (left != right)
            return left < right ? -1 : 1;
    }
    return 0;
}

static json_t *list(Ledger *ledger, const Lease *lease G_GNUC_UNUSED, LedgerList which,
                    Error **error G_GNUC_UNUSED)
{
    ENTER(ledger);
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    json_t *copies = json_array();

    if (which == LIST_LOADS) {
        store_list_loads(store, copies);
        return copies;
    }
    const MemoryLoad *own = self->work->step->load;

    if (which == LIST_PARTS) {
        for (guint i = 0; i < own->parts->len; i++)
            g_ptr_array_add(found, ((MemoryStep *)own->parts->pdata[i])->context);
    } else {
        for (size_t i = 0; i < json_array_size(own->stretches); i++)
            g_ptr_array_add(found, json_array_get(own->stretches, i));
        g_ptr_array_sort(found, compare_stretches);
    }
    for (guint i = 0; i < found->len; i++)
        json_array_append_new(copies, json_deep_copy(found->pdata[i]));
    return copies;
}

static json_t *files(Ledger *ledger, const Lease *lease G_GNUC_UNUSED, FilesCall call, json_t *argument,
                     Error **error G_GNUC_UNUSED)
{
    ENTER(ledger);
    json_decref(argument);
    return store_files(store, call);
}

static bool plan(Ledger *ledger, const Lease *lease G_GNUC_UNUSED, const LoadPlan *load_plan,
                 Error **error G_GNUC_UNUSED)
{
    ENTER(ledger);
    g_clear_pointer(&self->work->wait_reason, g_free);
    if (!store_plan(store, self->work, load_plan))
        store_retire(store, g_steal_pointer(&self->work));
    return true;
}

static bool begin(Ledger *ledger G_GNUC_UNUSED, const Lease *lease G_GNUC_UNUSED, Error **error G_GNUC_UNUSED)
{
    return true;
}

static int64_t reject_count(const Checkpoint *checkpoint)
{
    return (int64_t)json_array_size(json_object_get(checkpoint, "rejects"));
}

static void log_rejects(const Checkpoint *checkpoint)
{
    size_t index;
    json_t *reject;

    json_array_foreach (json_object_get(checkpoint, "rejects"), index, reject) {
        const char *column = context_string_at(reject, 4);
        g_autofree char *place = column ? g_strdup_printf("column \"%s\": ", column) : g_strdup("");

        log_warn("skipped %s:%" PRId64 ": %s%s", context_string_at(reject, 0),
                 (int64_t)json_integer_value(json_array_get(reject, 1)), place, context_string_at(reject, 5));
    }
}

static void store_checkpoint(Ledger *ledger, const Checkpoint *checkpoint)
{
    ENTER(ledger);
    MemoryStep *step = self->work->step;
    Counts counts = counts_from_json(json_object_get(checkpoint, "counts"));
    Effects effects = effects_from_json(json_object_get(checkpoint, "effects"));
    g_autoptr(json_t) stretches = json_deep_copy(json_object_get(checkpoint, "stretches"));

    g_clear_pointer(&self->work->wait_reason, g_free);
    step->serial++;
    counts_add(&step->counts, &counts);
    effects_add(&step->effects, &effects);
    json_decref(step->context);
    step->context = json_deep_copy(json_object_get(checkpoint, "context"));
    json_array_extend(step->load->stretches, stretches);
}

static bool commit(Ledger *ledger, Error **error G_GNUC_UNUSED)
{
    g_autoptr(Checkpoint) checkpoint = g_steal_pointer(&((MemoryLedger *)ledger)->held);

    store_checkpoint(ledger, checkpoint);
    log_rejects(checkpoint);
    return true;
}

static void hold(Ledger *ledger, Lease *lease, const Checkpoint *checkpoint)
{
    ENTER(ledger);
    self->held = json_deep_copy(checkpoint);
    lease->skipped = self->work->step->load->skipped += reject_count(checkpoint);
    lease->stopping |= store_is_stopping(store);
}

static bool record(Ledger *ledger, Lease *lease, const Checkpoint *checkpoint, RecordMode mode, Error **error)
{
    hold(ledger, lease, checkpoint);
    return mode == RECORD_HOLD || commit(ledger, error);
}

static void reset(Ledger *ledger)
{
    ENTER(ledger);
    if (self->held)
        self->work->step->load->skipped -= reject_count(self->held);
    g_clear_pointer(&self->held, json_decref);
}

static bool finish(Ledger *ledger, const Lease *lease G_GNUC_UNUSED, const WorkResult *result,
                   Error **error G_GNUC_UNUSED)
{
    ENTER(ledger);
    MemoryStep *step = self->work->step;
    g_autoptr(json_t) ending = ending_to_json(&result->ending);

    if (step) {
        counts_add(
            &step->counts,
            &(Counts){.rollbacks = result->rollbacks, .read = result->written, .written = result->written});
        effects_add(&step->effects, &result->effects);
        store_end_step(step, ending);
        store_export(store, result->exported);
    } else {
        context_set_string(store->execution, "verdict", result->ending.exit_code);
        context_set_string(store->execution, "verdict_message", result->ending.message);
        store_keep_files(store, result->files);
    }
    store_retire(store, g_steal_pointer(&self->work));
    return true;
}

static bool release(Ledger *ledger, const Lease *lease G_GNUC_UNUSED, Error **error G_GNUC_UNUSED)
{
    ENTER(ledger);
    g_queue_push_head(&store->waiting, g_steal_pointer(&self->work));
    return true;
}

static bool postpone(Ledger *ledger, const Lease *lease, int64_t wait_ms, const char *reason,
                     Error **error G_GNUC_UNUSED)
{
    ENTER(ledger);
    MemoryWork *work = g_steal_pointer(&self->work);

    if (!work->wait_reason || !lease_waits_for(lease, reason))
        work->waiting_since_us = g_get_real_time();
    g_free(work->wait_reason);
    work->wait_reason = g_strdup(reason);
    work->breaks = lease->breaks;
    work->due_us = store_is_stopping(store) ? 0 : g_get_monotonic_time() + wait_ms * G_TIME_SPAN_MILLISECOND;
    for (GList *link = store->waiting.head; lease->partition && link; link = link->next) {
        MemoryWork *other = link->data;

        if (other->step && other->step->manager == work->step->manager &&
            other->due_us <= g_get_monotonic_time())
            other->due_us = work->due_us;
    }
    g_queue_push_head(&store->waiting, work);
    lease_log_wait(lease, wait_ms, reason);
    return true;
}

static Ledger *share(const Ledger *ledger)
{
    MemoryLedger *other = g_new(MemoryLedger, 1);

    *other = (MemoryLedger){*ledger, store_ref(((const MemoryLedger *)ledger)->store)};
    return &other->ledger;
}

static void free_ledger(Ledger *ledger)
{
    MemoryLedger *self = (MemoryLedger *)ledger;

    json_decref(self->held);
    memory_work_free(self->work);
    store_unref(self->store);
    g_free(self);
}

Ledger *ledger_new_memory(void)
{
    MemoryLedger *self = g_new(MemoryLedger, 1);

    *self = (MemoryLedger){
        {.load = load,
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
         .reset = reset,
         .share = share,
         .free = free_ledger},
        store_new(),
    };
    return &self->ledger;
}

json_t *memory_unpublished_loads(Ledger *ledger)
{
    ENTER(ledger);
    json_t *plans = json_object();

    for (guint i = 0; i < store->loads->len; i++) {
        const MemoryLoad *own = store->loads->pdata[i];

        if (own->publishes && !own->complete && !own->discarded)
            json_object_set(plans, own->id, own->plan);
    }
    return plans;
}
