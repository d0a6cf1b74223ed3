#include "engine/manager/summary.h"

#include "engine/provenance/basis_marks.h"

#include <inttypes.h>

typedef struct {
    Counts counts;
    Effects effects;
    int64_t staged; /* of counts.written: the records that nobody can see yet */
} Figures;

static void figures_add(Figures *sum, const Figures *more)
{
    counts_add(&sum->counts, &more->counts);
    effects_add(&sum->effects, &more->effects);
    sum->staged += more->staged;
}

static void set_figures(json_t *object, const Figures *figures)
{
    context_set_long(object, "read", counts_records(&figures->counts));
    context_set_long(object, "written", figures->counts.written - figures->staged);
    context_set_long(object, "staged", figures->staged);
    context_set_long(object, "filtered", figures->counts.filtered);
    context_set_long(object, "skipped", counts_skipped(&figures->counts));
    context_set_long(object, "inserted", figures->effects.inserted);
    context_set_long(object, "updated", figures->effects.updated);
    context_set_long(object, "unchanged", figures->effects.unchanged);
    context_set_long(object, "deleted", figures->effects.deleted);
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

/* The figures of each step by itself. What a step execution staged is published once it, or a later one that
 * went on from it, has completed. */
static Figures *own_figures(const JobState *state)
{
    g_autoptr(GHashTable) completed = g_hash_table_new(g_str_hash, g_str_equal);
    Figures *figures = g_new0(Figures, state->step_count);

    for (size_t i = 0; i < state->step_count; i++) {
        const StepState *step = &state->steps[i];

        if (step->status == STATUS_COMPLETED && !strchr(step->name, ':'))
            g_hash_table_insert(completed, (void *)step->load_id, (void *)step);
    }
    for (size_t i = 0; i < state->step_count; i++) {
        const StepState *step = &state->steps[i];
        const StepState *last = g_hash_table_lookup(completed, step->load_id);
        bool is_partition = strchr(step->name, ':');
        bool published = last && !step->discarded &&
                         (is_partition ? last->execution_id >= step->execution_id : last >= step);

        figures[i] = (Figures){step->counts, step->effects};
        if (!published)
            figures[i].staged = step->staged ? step->counts.written : step->effects.deferred;
    }
    return figures;
}

/* Gives each manager step the sums of its partitions so far, and flags those. A partition is known by its
 * name, as in Spring. */
static void sum_partitions(const JobState *state, Figures *figures, bool *is_summed)
{
    g_autoptr(GHashTable) managers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree bool *is_manager = g_new0(bool, state->step_count);

    for (size_t i = 0; i < state->step_count; i++) {
        const StepState *step = &state->steps[i];
        g_autofree char *key = manager_key(step);
        Figures *sum = g_hash_table_lookup(managers, key);

        if (!strchr(step->name, ':')) {
            g_hash_table_insert(managers, g_steal_pointer(&key), &figures[i]);
        } else if (sum) {
            if (!is_manager[sum - figures])
                *sum = (Figures){.effects = sum->effects};
            is_manager[sum - figures] = is_summed[i] = true;
            figures_add(sum, &figures[i]);
        }
    }
}

static json_t *describe_step(const JobState *state, const StepState *step, const Figures *figures)
{
    json_t *object = json_pack("{ss sI ss so}", "name", step->name, "step_execution_id", (json_int_t)step->id,
                               "status", status_name(step->status), "exit_code", json_text(step->exit_code));

    set_figures(object, figures);
    if (json_is_number(step->progress))
        json_object_set(object, "progress", (json_t *)step->progress);
    context_set_long(object, "commits", figures->counts.commits);
    context_set_long(object, "rollbacks", figures->counts.rollbacks);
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
    if (g_strcmp0(execution->verdict, "COMPLETED") == 0)
        context_set_string(object, "left_over", execution->verdict_message);
    for (guint i = 0; i < execution->parameters->len; i++) {
        const Parameter *parameter = execution->parameters->pdata[i];

        context_set_string(parameters, parameter->name, parameter->value);
    }
    json_object_set_new(object, "parameters", parameters);
    set_time(object, "created", execution->create_time, state);
    set_time(object, "started", execution->start_time, state);
    set_time(object, "ended", execution->end_time, state);
    if (json_array_size(execution->waiting) > 0)
        json_object_set(object, "waiting", (json_t *)execution->waiting);
    return object;
}

json_t *summary_of(const JobState *state)
{
    g_autofree bool *is_summed = g_new0(bool, state->step_count);
    g_autofree Figures *figures = own_figures(state);
    json_t *summary = describe_execution(state);
    json_t *steps = json_array();
    Figures total = {0};

    sum_partitions(state, figures, is_summed);
    for (size_t i = 0; i < state->step_count; i++) {
        const StepState *step = &state->steps[i];
        /* The rows that a task's statement touched are not input records. */
        bool counts_input = step->loads || !state->execution.definition;

        if (counts_input && !is_summed[i] && !step->discarded &&
            !mark_is_forgotten(state->execution.context, step->load_id))
            figures_add(&total, &figures[i]);
        if (step->execution_id == state->execution.id)
            json_array_append_new(steps, describe_step(state, step, &figures[i]));
    }
    set_figures(summary, &total);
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
