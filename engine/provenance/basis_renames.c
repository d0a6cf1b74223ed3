/* A step is known by its name. Under a new one it would load again what it has committed. */
#include "engine/provenance/basis_loads.h"

#include "engine/decision.h"

static bool has_run(const Work *work, const JobState *state, const Step *step)
{
    for (size_t i = 0; i < state->step_count; i++) {
        if (step_of_row(work, state, &state->steps[i]) == step &&
            (state->steps[i].loads || step_item(step, "task")))
            return true;
    }
    return false;
}

/* A file that a trigger has put away keeps only its name. */
static bool is_same_place(const Context *before, const Context *now)
{
    static const char *const keys[] = {"type", "connection", "table", "sql", "topic"};
    g_autofree char *was = g_path_get_basename(context_string_or(before, "path", ""));
    g_autofree char *is = g_path_get_basename(context_string_or(now, "path", ""));

    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        if (g_strcmp0(context_string(before, keys[i]), context_string(now, keys[i])) != 0)
            return false;
    }
    return strcmp(was, is) == 0;
}

/* The steps that are new to the instance, and read and write where the load did. */
static GPtrArray *find_successors(const Work *work, const JobState *state, const EarlierLoad *load)
{
    const GPtrArray *steps = work->scope->definition->job->steps;
    GPtrArray *found = g_ptr_array_new();

    for (guint i = 0; i < steps->len; i++) {
        const Step *step = steps->pdata[i];
        g_autoptr(StepSettings) settings =
            step_item(step, "write") && !has_run(work, state, step)
                ? step_settings_new(step, scope_binding(work->scope, step), NULL)
                : NULL;

        if (settings && is_same_place(json_object_get(load->plan, "read"), settings->read) &&
            is_same_place(json_object_get(load->plan, "write"), settings->write))
            g_ptr_array_add(found, (void *)step);
    }
    return found;
}

static bool refuse(const Work *work, const EarlierLoad *load, const GPtrArray *successors, Error **error)
{
    if (successors->len > 1)
        return earlier_load_refuse(
            work, load,
            "the job has no such step any more, and several new ones could be it; give one of "
            "them the old name to go on after those rows",
            NULL, error);
    if (successors->len == 0)
        return earlier_load_refuse(
            work, load, "the job has no such step any more, and no new one with its input and target",
            "runs the job as it is now, without that step's checkpoint", error);
    const char *name = ((const Step *)successors->pdata[0])->name;
    g_autofree char *reason = g_strdup_printf("the job has no such step any more, and \"%s\" is new", name);
    g_autofree char *resume =
        g_strdup_printf("takes \"%s\" for the same step, and goes on after those rows", name);

    return earlier_load_refuse(work, load, reason, resume, error);
}

bool check_renamed(const Work *work, const JobState *state, EarlierLoad *load, Context *marks, Error **error)
{
    const Definition *definition = work->scope->definition;
    g_autoptr(GPtrArray) successors = find_successors(work, state, load);
    const Step *successor = successors->len == 1 ? successors->pdata[0] : NULL;

    if (!load->begun || mark_is_dropped(state->execution.context, load->name) ||
        (load->published && (successors->len == 0 || !writer_appends(json_object_get(load->plan, "write")))))
        return true;
    if (!definition->from_start && !(definition->resume && successors->len <= 1))
        return refuse(work, load, successors, error);
    mark_renamed(marks, load->name, successor ? successor->name : "");
    if (definition->from_start && load->row->status == STATUS_COMPLETED)
        mark_set(marks, MARK_RECHECK, load->row->id, load->row->id);
    if (definition->from_start && !successor)
        mark_forgotten(marks, load->row->load_id);
    load->step = successor;
    return true;
}

static bool mark_renamed_task(const Work *work, const JobState *state, const StepState *row, Context *marks,
                              Error **error)
{
    const GPtrArray *steps = work->scope->definition->job->steps;
    g_autoptr(JobState) then = decision_load(work->ledger, &(JobKey){row->execution_id}, error);
    g_autoptr(Definition) definition = then ? definition_parse(then->execution.definition, error) : NULL;
    const Step *was = definition ? job_step(definition->job, row->name) : NULL;

    for (guint i = 0; was && i < steps->len; i++) {
        const Step *step = steps->pdata[i];

        if (json_equal(step_item(step, "task"), step_item(was, "task")) && !has_run(work, state, step) &&
            !job_step(definition->job, step->name)) {
            mark_renamed(marks,
                         mark_step_name(work->scope->definition->job, state->execution.context, row->name),
                         step->name);
            break;
        }
    }
    return definition != NULL;
}

bool mark_renamed_tasks(const Work *work, const JobState *state, Context *marks, Error **error)
{
    for (const StepState *row = state->steps; row < state->steps + state->step_count; row++) {
        if (row->status == STATUS_COMPLETED && !row->loads && !step_of_row(work, state, row) &&
            !mark_renamed_task(work, state, row, marks, error))
            return false;
    }
    return true;
}
