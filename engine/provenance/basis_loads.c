#include "engine/provenance/basis_loads.h"

#include "engine/target.h"
#include "partition/ranges.h"

#include <inttypes.h>

static void earlier_load_clear(void *load)
{
    json_decref(((EarlierLoad *)load)->plan);
}

static const char *name_of_row(const Work *work, const JobState *state, const StepState *row)
{
    return mark_step_name(work->scope->definition->job, state->execution.context, row->name);
}

const Step *step_of_row(const Work *work, const JobState *state, const StepState *row)
{
    return job_step(work->scope->definition->job, name_of_row(work, state, row));
}

/* NULL if the step has been started for another load since, as a loop or allow_start_if_complete does. */
static const StepState *find_latest_row(const Work *work, const JobState *state, int64_t step_id)
{
    const StepState *found = NULL;

    for (const StepState *row = state->steps; row < state->steps + state->step_count; row++) {
        if (found && strcmp(name_of_row(work, state, row), name_of_row(work, state, found)) == 0)
            return NULL;
        if (row->id == step_id)
            found = row;
    }
    return found;
}

Env earlier_load_env(const Work *work, const EarlierLoad *load, const Context *write)
{
    return (Env){write, json_object_get(load->plan, "writer"), .host = work->host};
}

static EarlierLoad describe(const Work *work, const JobState *state, const StepState *row,
                            const json_t *listed)
{
    const json_t *parts = json_object_get(listed, "parts");
    const Step *step = step_of_row(work, state, row);
    g_autoptr(json_t) states = json_array();
    EarlierLoad load = {
        .row = row,
        .name = name_of_row(work, state, row),
        .step = step && step_item(step, "write") ? step : NULL,
        .plan = json_loads(context_string(listed, "plan"), 0, NULL),
        .published = context_bool(listed, "published"),
        .written = context_long(listed, "written", 0),
        .planned_step = context_long(listed, "planned_step", 0),
        .planned_in = context_long(listed, "planned_in", 0),
    };
    Env env = earlier_load_env(work, &load, json_object_get(load.plan, "write"));

    load.begun = load.written > 0 || ranges_have_begun(parts);
    for (size_t i = 0; i < json_array_size(parts); i++)
        json_array_append_new(states, range_writer_state(json_array_get(parts, i)));
    tables_gather(&env, states);
    return load;
}

GArray *earlier_loads(const Work *work, const JobState *state, Error **error)
{
    g_autoptr(json_t) list = work->ledger->list(work->ledger, work->lease, LIST_LOADS, error);
    size_t index;
    json_t *listed;

    if (!list)
        return NULL;
    GArray *loads = g_array_new(FALSE, FALSE, sizeof(EarlierLoad));

    g_array_set_clear_func(loads, earlier_load_clear);
    json_array_foreach (list, index, listed) {
        const StepState *row = find_latest_row(work, state, context_long(listed, "step", 0));

        if (row)
            g_array_append_vals(loads, (EarlierLoad[]){describe(work, state, row, listed)}, 1);
    }
    return loads;
}

bool earlier_load_examine(Work *work, const EarlierLoad *load, const Context *write, Depth depth,
                          Finding *finding, Error **error)
{
    Env env = earlier_load_env(work, load, write);
    g_auto(Target) target = {0};

    if (load->written == 0)
        return true;
    return (work->host->transaction || target_open(&target, work, ROLE_WRITER, write, error)) &&
           tables_examine(&env, (Look){depth, load->published}, finding, error);
}

bool earlier_load_is_accepted(const JobState *state, const EarlierLoad *load)
{
    return mark_get(state->execution.context, MARK_ACCEPTED, load->planned_step) == state->execution.id;
}

char *basis_ways_on(const Work *work, const char *resume)
{
    int64_t id = work->lease->execution_id;

    if (!work->ledger->repo)
        return g_strdup(
            "The repository is in memory, so take out the rows that are left, and run the job again.");
    /* A restart that would put old data over new asks each time, so the advice repeats the answer. */
    const char *again = work->lease->again && job_overwrites(work->scope->definition->job) ? " --again" : "";
    GString *ways = g_string_new(NULL);

    g_string_printf(ways,
                    "`tranche restart %" PRId64
                    " --from-start%s` loads all the input, so committed rows that "
                    "are still in the table would be loaded again",
                    id, again);
    if (resume)
        g_string_append_printf(ways, "; `tranche restart %" PRId64 " --resume%s` %s", id, again, resume);
    return g_string_free(g_string_append_c(ways, '.'), FALSE);
}

bool earlier_load_refuse(const Work *work, const EarlierLoad *load, const char *reason, const char *resume,
                         Error **error)
{
    g_autofree char *ways = basis_ways_on(work, resume);

    error_raise(error, ERROR_REFUSED, "%" PRId64 " %s committed, but %s. %s", load->written,
                load->written == 1 ? "row was" : "rows were", reason, ways);
    /* The flow names a step that fails by itself. */
    if (work->lease->phase == PHASE_IDENTIFY)
        error_prefix(error, "step \"%s\": ", load->name);
    return false;
}

bool work_replan(Work *work, const char *reason, Error **error)
{
    ending_set(&work->result->ending, STATUS_STOPPED, EXIT_REPLAN, reason);
    return error_set(error, ERROR_STOPPED, "%s", reason);
}
