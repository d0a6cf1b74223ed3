/* Storing the plan of a chunk step. Only a flow that loops back to a failed step plans a load twice. */
#include "repo/memory/store.h"

static void withdraw_rejects(Store *store, MemoryLoad *load)
{
    for (guint i = 0; i < store->steps->len; i++) {
        MemoryStep *step = store->steps->pdata[i];
        Counts *counts = &step->counts;

        if (step->load == load) {
            counts->read -= counts->process_skips + counts->write_skips;
            counts->read_skips = counts->process_skips = counts->write_skips = 0;
        }
    }
    load->skipped = 0;
}

static void begin_range(MemoryStep *step, const json_t *context, guint part)
{
    json_decref(step->context);
    step->context = json_deep_copy(context);
    step->part = (int)part;
    step->load->parts->pdata[part] = step;
}

static void add_partitions(Store *store, MemoryStep *manager, const LoadPlan *plan)
{
    size_t part;
    json_t *context;

    json_array_foreach (plan->ranges, part, context) {
        if (json_is_null(context))
            continue;
        g_autofree char *name =
            g_strdup_printf("%s:partition%zu", context_string(manager->row, "step_name"), part);
        MemoryStep *step = store_add_step(store, name, manager->load, manager);

        begin_range(step, context, (guint)part);
        store_queue(store, step, "range", manager->partitions->len > plan->max_parallel);
    }
}

bool store_plan(Store *store, MemoryWork *work, const LoadPlan *plan)
{
    MemoryStep *step = work->step;

    if (strcmp(step->load->id, plan->load_id) != 0) {
        step->load->discarded = true;
        step->load = store_add_load(store, plan->load_id);
    }
    MemoryLoad *load = step->load;

    if (plan->stretches) {
        withdraw_rejects(store, load);
        json_decref(load->stretches);
        load->stretches = json_deep_copy(plan->stretches);
    }
    json_decref(load->plan);
    json_decref(load->notes);
    load->plan = json_deep_copy(plan->plan);
    load->notes = json_deep_copy(plan->notes);
    load->publishes = plan->publishes;
    load->staged = plan->staged;
    g_ptr_array_set_size(load->parts, (int)json_array_size(plan->ranges));
    store_export(store, plan->exported);
    if (load->parts->len != 1) {
        add_partitions(store, step, plan);
        return false;
    }
    begin_range(step, json_array_get(plan->ranges, 0), 0);
    work->phase = "range";
    return true;
}

static json_t *describe_load(const Store *store, const MemoryLoad *load)
{
    g_autofree char *plan = json_format(load->plan);
    json_t *parts = json_array();
    json_int_t latest = 0;
    json_int_t planned = 0;
    json_int_t written = 0;

    for (guint i = 0; i < store->steps->len; i++) {
        const MemoryStep *step = store->steps->pdata[i];

        if (step->load == load && !step->manager)
            latest = step->id;
        if (step->load == load && step->partitions->len == 0)
            written += step->counts.written;
    }
    for (guint i = 0; i < load->parts->len; i++) {
        const MemoryStep *part = load->parts->pdata[i];

        json_array_append_new(parts, json_deep_copy(part->context));
        planned = MAX(planned, part->id);
    }
    return json_pack("{ss ss so sI sI sb sI si}", "id", load->id, "plan", plan, "parts", parts, "step",
                     latest, "written", written, "published", load->complete, "planned_step", planned,
                     "planned_in", ONLY_ID);
}

void store_list_loads(const Store *store, json_t *list)
{
    for (guint i = 0; i < store->loads->len; i++) {
        const MemoryLoad *load = store->loads->pdata[i];

        if (load->plan && !load->discarded)
            json_array_append_new(list, describe_load(store, load));
    }
}
