#include "engine/manager/summary.h"

#include <inttypes.h>

static void set_counts(json_t *object, const Counts *counts)
{
    context_set_long(object, "read", counts_records(counts));
    context_set_long(object, "written", counts->written);
    context_set_long(object, "filtered", counts->filtered);
    context_set_long(object, "skipped", counts_skipped(counts));
}

/* Spring's times are local to whoever wrote them; ours are UTC. */
static void set_time(json_t *object, const char *key, const char *time, const JobState *state)
{
    json_object_set_new(
        object, key, time ? json_sprintf("%s%s", time, state->execution.definition ? "Z" : "") : json_null());
}

static char *manager_key(const StepState *step)
{
    return g_strdup_printf("%" PRId64 " %.*s", step->execution_id, (int)strcspn(step->name, ":"), step->name);
}

/* The counts of each step, with a manager's as the sum of its partitions so far. A partition is known by its
 * name, as in Spring. `is_manager` gets a flag for each step. */
static Counts *live_counts(const JobState *state, bool *is_manager)
{
    g_autoptr(GHashTable) managers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Counts *counts = g_new0(Counts, state->step_count);

    for (size_t i = 0; i < state->step_count; i++) {
        const StepState *step = &state->steps[i];
        g_autofree char *key = manager_key(step);
        Counts *sum = g_hash_table_lookup(managers, key);

        counts[i] = step->counts;
        if (!strchr(step->name, ':')) {
            g_hash_table_insert(managers, g_steal_pointer(&key), &counts[i]);
        } else if (sum) {
            if (!is_manager[sum - counts])
                *sum = (Counts){0};
            is_manager[sum - counts] = true;
            counts_add(sum, &step->counts);
        }
    }
    return counts;
}

static json_t *describe_step(const JobState *state, const StepState *step, const Counts *counts)
{
    json_t *object = json_pack("{ss sI ss so}", "name", step->name, "step_execution_id", (json_int_t)step->id,
                               "status", status_name(step->status), "exit_code", json_text(step->exit_code));

    set_counts(object, counts);
    if (json_is_number(step->progress))
        json_object_set(object, "progress", (json_t *)step->progress);
    context_set_long(object, "commits", counts->commits);
    context_set_long(object, "rollbacks", counts->rollbacks);
    json_object_set_new(object, "worker", json_text(step->worker));
    context_set_long(object, "takeovers", step->takeovers);
    set_time(object, "started", step->start_time, state);
    set_time(object, "ended", step->end_time, state);
    if (step->exit_message && *step->exit_message)
        context_set_string(object, "exit_message", step->exit_message);
    if (json_array_size(step->notes) > 0)
        json_object_set(object, "notes", (json_t *)step->notes);
    return object;
}

static json_t *describe_execution(const JobState *state)
{
    const ExecutionState *execution = &state->execution;
    json_t *parameters = json_object();
    json_t *object = json_pack("{sI sI ss ss so}", "execution_id", (json_int_t)execution->id, "instance_id",
                               (json_int_t)state->instance_id, "job", state->job, "status",
                               status_name(execution->status), "exit_code", json_text(execution->exit_code));

    if (execution->exit_message && *execution->exit_message)
        context_set_string(object, "exit_message", execution->exit_message);
    for (guint i = 0; i < execution->parameters->len; i++) {
        const Parameter *parameter = execution->parameters->pdata[i];

        context_set_string(parameters, parameter->name, parameter->value);
    }
    json_object_set_new(object, "parameters", parameters);
    set_time(object, "created", execution->create_time, state);
    set_time(object, "started", execution->start_time, state);
    set_time(object, "ended", execution->end_time, state);
    return object;
}

json_t *summary_of(const JobState *state)
{
    g_autofree bool *is_manager = g_new0(bool, state->step_count);
    g_autofree Counts *counts = live_counts(state, is_manager);
    json_t *summary = describe_execution(state);
    json_t *steps = json_array();
    Counts total = {0};

    for (size_t i = 0; i < state->step_count; i++) {
        const StepState *step = &state->steps[i];
        /* The rows that a task's statement touched are not input records. */
        bool counts_input = step->loads || !state->execution.definition;

        if (counts_input && !is_manager[i] && !step->discarded)
            counts_add(&total, &counts[i]);
        if (step->execution_id == state->execution.id)
            json_array_append_new(steps, describe_step(state, step, &counts[i]));
    }
    set_counts(summary, &total);
    json_object_set_new(summary, "steps", steps);
    return summary;
}

json_t *summary_load(Ledger *ledger, int64_t execution_id, Error **error)
{
    g_autoptr(JobState) state = decision_load(ledger, &(JobKey){execution_id, .detail = true}, error);

    return state ? summary_of(state) : NULL;
}

json_t *summary_list(Ledger *ledger, const HistoryFilter *filter, Error **error)
{
    g_autoptr(GArray) ids = history_executions(ledger->repo, filter, error);
    g_autoptr(json_t) summaries = ids ? json_array() : NULL;

    for (guint i = 0; ids && i < ids->len; i++) {
        int64_t id = g_array_index(ids, int64_t, i);

        if (json_array_append_new(summaries, summary_load(ledger, id, error)) != 0)
            return NULL;
    }
    return g_steal_pointer(&summaries);
}
