#include "repo/memory/store.h"

static void load_free(void *memory)
{
    MemoryLoad *load = memory;

    json_decref(load->plan);
    json_decref(load->notes);
    json_decref(load->stretches);
    g_ptr_array_unref(load->parts);
    g_free(load->id);
    g_free(load);
}

static void step_free(void *memory)
{
    MemoryStep *step = memory;

    json_decref(step->row);
    json_decref(step->context);
    g_ptr_array_unref(step->partitions);
    g_queue_clear_full(&step->held, g_free);
    g_free(step);
}

Store *store_new(void)
{
    Store *store = g_atomic_rc_box_new0(Store);

    g_mutex_init(&store->lock);
    store->instance = json_object();
    store->execution = json_object();
    store->steps = g_ptr_array_new_with_free_func(step_free);
    store->flow_steps = g_ptr_array_new();
    store->loads = g_ptr_array_new_with_free_func(load_free);
    return store;
}

static void store_clear(void *memory)
{
    Store *store = memory;

    json_decref(store->instance);
    json_decref(store->execution);
    json_decref(store->files);
    g_ptr_array_unref(store->steps);
    g_ptr_array_unref(store->flow_steps);
    g_ptr_array_unref(store->loads);
    g_queue_clear_full(&store->waiting, memory_work_free);
    g_mutex_clear(&store->lock);
}

Store *store_ref(Store *store)
{
    return g_atomic_rc_box_acquire(store);
}

void store_unref(Store *store)
{
    g_atomic_rc_box_release_full(store, store_clear);
}

void store_stamp(json_t *row, const char *key)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *text = g_date_time_format(now, "%FT%T.%f");

    if (!context_string(row, key))
        context_set_string(row, key, text);
}

void store_increment(json_t *row, const char *key)
{
    context_set_long(row, key, context_long(row, key, 0) + 1);
}

bool store_is_stopping(const Store *store)
{
    return status_parse(context_string(store->execution, "status")) > STATUS_STARTED;
}

void store_export(Store *store, const Context *exported)
{
    json_object_update_new(json_object_get(store->execution, "context"), json_deep_copy(exported));
}

MemoryLoad *store_add_load(Store *store, const char *id)
{
    g_autofree char *uuid = g_uuid_string_random();
    MemoryLoad *load = g_new(MemoryLoad, 1);

    *load = (MemoryLoad){id ? g_strdup(id) : g_compute_checksum_for_string(G_CHECKSUM_MD5, uuid, -1),
                         .stretches = json_array(), .parts = g_ptr_array_new()};
    g_ptr_array_add(store->loads, load);
    return load;
}

MemoryStep *store_add_step(Store *store, const char *name, MemoryLoad *load, MemoryStep *manager)
{
    MemoryStep *step = g_new(MemoryStep, 1);

    *step = (MemoryStep){
        .id = store->steps->len + 1,
        .row = json_pack("{ss ss ss}", "step_name", name, "status", "STARTING", "exit_code", "EXECUTING"),
        .context = json_object(),
        .load = load,
        .manager = manager,
        .partitions = g_ptr_array_new(),
    };
    g_ptr_array_add(store->steps, step);
    g_ptr_array_add(manager ? manager->partitions : store->flow_steps, step);
    return step;
}

MemoryStep *store_step(const Store *store, int64_t id)
{
    return id ? store->steps->pdata[id - 1] : NULL;
}

static void sum_partitions(MemoryStep *step)
{
    if (step->partitions->len > 0)
        step->counts = (Counts){0};
    for (guint i = 0; i < step->partitions->len; i++)
        counts_add(&step->counts, &((MemoryStep *)step->partitions->pdata[i])->counts);
}

void store_end_step(MemoryStep *step, const json_t *ending)
{
    static const char *const keys[] = {"status", "exit_code", "exit_message"};

    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        context_set_string(step->row, keys[i], context_string(ending, keys[i]));
    store_stamp(step->row, "end_time");
    sum_partitions(step);
    if (!step->manager && status_parse(context_string(ending, "status")) == STATUS_COMPLETED)
        step->load->complete = true;
}

static MemoryStep *flow_step_of(MemoryStep *step)
{
    return step->manager ? step->manager : step;
}

void store_queue(Store *store, MemoryStep *step, const char *phase, bool held)
{
    MemoryWork *work = g_new(MemoryWork, 1);

    *work = (MemoryWork){++store->last_number, phase, step};
    g_queue_push_tail(held ? &step->manager->held : &store->waiting, work);
    if (step)
        flow_step_of(step)->unfinished++;
    else
        context_set_bool(store->execution, "identifying", true);
}

void store_retire(Store *store, MemoryWork *work)
{
    MemoryStep *step = work->step;

    if (step)
        flow_step_of(step)->unfinished--;
    else
        context_set_bool(store->execution, "identifying", false);
    if (step && step->manager && step->manager->held.length > 0)
        g_queue_push_tail(&store->waiting, g_queue_pop_head(&step->manager->held));
    store_increment(store->execution, "news");
    memory_work_free(work);
}

void memory_work_free(void *work)
{
    if (work)
        g_free(((MemoryWork *)work)->wait_reason);
    g_free(work);
}
