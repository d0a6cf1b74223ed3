/* The state that decisions are made on, and carrying them out. */
#include "repo/memory/store.h"

/* A failure is worse than a stop, and an earlier range's worse than a later one's. */
static json_t *worst_partition(const MemoryStep *manager)
{
    json_t *stopped = NULL;

    for (guint i = 0; i < manager->partitions->len; i++) {
        json_t *row = ((const MemoryStep *)manager->partitions->pdata[i])->row;
        Status status = status_parse(context_string(row, "status"));

        if (status > STATUS_STOPPED)
            return row;
        if (status == STATUS_STOPPED && !stopped)
            stopped = row;
    }
    return stopped;
}

static json_t *describe_step(const MemoryStep *step)
{
    const MemoryLoad *load = step->load;
    bool ended = !step->manager && step->unfinished == 0 &&
                 status_parse(context_string(step->row, "status")) == STATUS_STARTED;
    json_t *state = json_pack(
        "{sI si sb sb sb sb sI so* so*}", "step_execution_id", (json_int_t)step->id, "job_execution_id",
        ONLY_ID, "loads", load->plan != NULL, "publishes", load->publishes, "staged", load->staged,
        "discarded", load->discarded, "load_skipped", (json_int_t)load->skipped, "notes",
        step->manager ? NULL : json_deep_copy(load->notes), "partitions_ended",
        ended ? json_pack("{so*}", "worst", json_deep_copy(worst_partition(step))) : NULL);

    context_set_string(state, "load_id", load->id);
    json_object_update_new(state, json_deep_copy(step->row));
    json_object_update_new(state, counts_to_json(&step->counts));
    json_object_set_new(state, "effects", effects_to_json(&step->effects));
    return state;
}

JobState *store_state(const Store *store, const JobKey *key)
{
    const GPtrArray *steps = key->detail ? store->steps : store->flow_steps;
    json_t *document = json_deep_copy(store->instance);
    json_t *described = json_array();

    for (guint i = 0; i < steps->len; i++)
        json_array_append_new(described, describe_step(steps->pdata[i]));
    json_object_set_new(document, "steps", described);
    json_object_set_new(document, "execution", json_deep_copy(store->execution));
    return job_state_new(document);
}

static void create(Store *store, const json_t *wish)
{
    g_assert(json_object_size(store->execution) == 0);
    json_object_update_new(store->instance,
                           json_pack("{ss si si sb s{ss}}", "job_name", context_string(wish, "job"),
                                     "job_instance_id", ONLY_ID, "latest", ONLY_ID, "again",
                                     context_bool(wish, "again"), "surroundings", "owner", "this process"));
    json_object_update_new(store->execution, json_deep_copy(wish));
    json_object_update_new(store->execution,
                           json_pack("{si si ss ss ss s{}}", "job_execution_id", ONLY_ID, "news", 1, "status",
                                     "STARTING", "exit_code", "UNKNOWN", "stage", "running", "context"));
    store_stamp(store->execution, "create_time");
    if (json_object_get(wish, "file")) {
        store_keep_files(store, json_object_get(wish, "file"));
        context_set_string(store->execution, "verdict", "COMPLETED");
    }
}

/* Work in hand is never cancelled: its owner is this process, which is alive. */
static void cancel(Store *store, const json_t *ending)
{
    for (MemoryWork *work; (work = g_queue_pop_head(&store->waiting));) {
        if (work->step)
            store_end_step(work->step, ending);
        store_retire(store, work);
    }
}

static void change_step(Store *store, const json_t *change)
{
    const char *action = context_string(change, "action");
    MemoryStep *step = store_step(store, context_long(change, "step", 0));

    if (strcmp(action, "start") == 0) {
        step = store_add_step(store, context_string(change, "name"),
                              step ? step->load : store_add_load(store, NULL), NULL);
        context_set_bool(step->row, "after_failure", context_bool(change, "after_failure"));
        store_queue(store, step, "start", false);
    } else if (strcmp(action, "publish") == 0) {
        store_queue(store, step, "publish", false);
    } else {
        store_end_step(step, change);
    }
}

static void set_status(Store *store, const json_t *status)
{
    json_object_update_new(store->execution, json_deep_copy(status));
    store_stamp(store->execution, "start_time");
    if (!status_is_running(status_parse(context_string(status, "status")))) {
        store_stamp(store->execution, "end_time");
        context_set_string(store->execution, "stage", "ended");
    }
}

static void change_execution(Store *store, const Changes *changes)
{
    json_t *execution = store->execution;
    size_t index;
    json_t *change;

    store_increment(execution, "version");
    context_set_long(execution, "heard", context_long(changes, "heard", context_long(execution, "heard", 0)));
    if (json_object_get(changes, "cancel"))
        cancel(store, json_object_get(changes, "cancel"));
    if (context_bool(changes, "identify"))
        store_queue(store, NULL, "identify", false);
    json_array_foreach (json_object_get(changes, "steps"), index, change)
        change_step(store, change);
    store_export(store, json_object_get(changes, "exported"));
    if (json_object_get(changes, "status"))
        set_status(store, json_object_get(changes, "status"));
}

json_t *store_apply(Store *store, const JobState *state, const Changes *changes, Error **error)
{
    const json_t *wish = json_object_get(changes, "create");

    if (wish) {
        create(store, wish);
        change_execution(store, json_object_get(wish, "opening"));
        return json_pack("{si}", "created", ONLY_ID);
    }
    if (state->execution.version != context_long(store->execution, "version", 0)) {
        error_raise(error, ERROR_TRANSIENT, "the execution has changed");
        return NULL;
    }
    change_execution(store, changes);
    return json_object();
}
