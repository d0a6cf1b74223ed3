/* A completed step does not run again, yet the steps after it count on its rows. A crash can take those from
 * an unlogged table, and so can a hook that truncates at every start of the job. */
#include "engine/provenance/basis_loads.h"

#include "engine/decision.h"
#include "engine/provenance/identity.h"

/* In the job's context once any load has MARK_FILLED. */
#define WATCHING "tranche.watching"

static bool is_among(const Flow *flow, const Step *step)
{
    return flow && g_ptr_array_find((Flow *)flow, step, NULL);
}

/* In the order in which the job is written, but with `before` hooks ahead of what they belong to. */
static bool comes_after(const Job *job, const Step *later, const Step *step)
{
    if (!later || is_among(job->hooks[HOOK_BEFORE], later))
        return false;
    for (guint i = 0;; i++) {
        const Step *passed = job->steps->pdata[i];

        if (passed == later || is_among(passed->hooks[HOOK_BEFORE], later))
            return false;
        if (passed == step)
            return true;
    }
}

static bool follows_a_rerun(const Job *job, const Step *step)
{
    for (guint i = 0; job->steps->pdata[i] != step; i++) {
        if (((const Step *)job->steps->pdata[i])->rerun)
            return true;
    }
    return job->hooks[HOOK_BEFORE]->len > 0;
}

/* Whether a later step has completed after this step execution. It may have emptied the table on purpose. */
static bool is_followed(const Work *work, const JobState *state, const EarlierLoad *load, int64_t step_id)
{
    for (const StepState *row = state->steps; row < state->steps + state->step_count; row++) {
        if (row->id > step_id && row->status == STATUS_COMPLETED && !row->after_failure &&
            comes_after(work->scope->definition->job, step_of_row(work, state, row), load->step))
            return true;
    }
    return false;
}

/* Whether a restart found rows in the table, and nothing but what comes before the load has run since. */
static bool is_watched(const Work *work, const JobState *state, const EarlierLoad *load)
{
    int64_t since = mark_get(state->execution.context, MARK_FILLED, load->row->id);

    return since && !is_followed(work, state, load, since);
}

static bool follows_a_task(const Job *job, const Step *step)
{
    for (guint i = 0; job->steps->pdata[i] != step; i++) {
        if (step_item(job->steps->pdata[i], "task"))
            return true;
    }
    return step->hooks[HOOK_BEFORE]->len > 0;
}

/* A staging table that another instance has used since holds that one's rows. A load that was published at
 * once has no witnesses to tell by. */
static bool examine_completed(Work *work, const JobState *state, const EarlierLoad *load, bool at_risk,
                              Finding *found, Error **error)
{
    const Context *write = json_object_get(load->plan, "write");
    bool overtaken = job_state_is_overtaken(state, load->row);

    if (!earlier_load_examine(work, load, write, at_risk || overtaken ? DEPTH_THOROUGH : DEPTH_QUICK, found,
                              error))
        return false;
    if (found->presence == ROWS_INTACT && overtaken && load->written > 0 &&
        context_bool(load->plan, "staged") && (item_traits(ROLE_WRITER, write) & TRAIT_TRANSACTION) &&
        (!writer_appends(write) || follows_a_task(work->scope->definition->job, load->step))) {
        found->presence = ROWS_DOUBTFUL;
        found->reason =
            g_strdup("the job has since run for other input, whose rows the table may now hold instead");
    }
    return true;
}

bool check_completed(Work *work, const JobState *state, const EarlierLoad *load, Context *marks,
                     Error **error)
{
    const Definition *definition = work->scope->definition;
    bool at_risk = follows_a_rerun(definition->job, load->step);
    bool needed = !is_followed(work, state, load, load->row->id);
    bool watched = is_watched(work, state, load);
    /* --again is the answer to "that would put old data over new". */
    bool anew = definition->from_start ||
                (work->lease->again && !writer_appends(json_object_get(load->plan, "write")));
    int64_t latest = state->steps[state->step_count - 1].id;
    g_auto(Finding) found = {0};

    if ((at_risk || needed || definition->resume) &&
        !examine_completed(work, state, load, at_risk, &found, error))
        return false;
    bool gone = needed && (found.presence == ROWS_EMPTY ? !watched : found.presence == ROWS_DOUBTFUL);

    if (found.presence != ROWS_INTACT && definition->resume) {
        mark_set(marks, MARK_ACCEPTED, load->planned_step, state->execution.id);
    } else if (gone && anew) {
        mark_stale(marks, load->row, definition->from_start, state->execution.id);
    } else if (gone && !(at_risk && found.presence == ROWS_DOUBTFUL && !context_bool(load->plan, "staged"))) {
        return earlier_load_refuse(work, load, found.reason, "goes on with the next step", error);
    } else if (at_risk && !watched && (found.presence == ROWS_INTACT || found.presence == ROWS_DOUBTFUL)) {
        /* What runs again may yet empty the table, and then the load is simply repeated. */
        context_set_string(marks, WATCHING, "true");
        mark_set(marks, MARK_FILLED, load->row->id, latest);
        mark_set(marks, MARK_WHOLE, load->row->id, found.presence == ROWS_INTACT || gone ? latest : 0);
    }
    return true;
}

void mark_leading_tasks(const Work *work, const JobState *state, Context *marks)
{
    const GPtrArray *steps = work->scope->definition->job->steps;
    g_autoptr(Context) leading = json_object();

    for (guint i = 0; i < steps->len; i++) {
        const Step *step = steps->pdata[i];
        const StepState *done = changes_completion_of(work->scope->definition->job, state, step);

        if (step_item(step, "write")) {
            if (!done || mark_get(marks, MARK_STALE, done->id))
                json_object_update(marks, leading);
            return;
        }
        if (done && !step_handles_files(step))
            mark_stale(leading, done, false, state->execution.id);
    }
}

/* Sets `reason` if the rows of a completed load have gone in a way that the job must make up for. */
static bool check_earlier_step(Work *work, const JobState *state, const EarlierLoad *load, char **reason,
                               Error **error)
{
    const Context *context = state->execution.context;
    bool watched = is_watched(work, state, load);
    bool was_whole = watched && mark_get(context, MARK_WHOLE, load->row->id);
    Depth depth = watched ? DEPTH_QUICK : DEPTH_STORAGE;
    g_auto(Finding) found = {0};

    if (earlier_load_is_accepted(state, load) || !(watched || json_object_get(context, TABLES_UNLOGGED)))
        return true;
    if (!earlier_load_examine(work, load, json_object_get(load->plan, "write"),
                              was_whole ? DEPTH_THOROUGH : depth, &found, error))
        return false;
    if (found.presence != ROWS_LOST && !(watched && found.presence == ROWS_EMPTY) &&
        !(was_whole && found.presence == ROWS_DOUBTFUL))
        return true;
    /* Other ranges of this step may still be running, and the flow must not leave them behind. */
    if (work->lease->phase == PHASE_START)
        mark_set(work->host->exported, MARK_RECHECK, load->row->id, work->lease->step_id);
    if (!*reason)
        *reason = g_steal_pointer(&found.reason);
    return true;
}

/* Loads may share a table. Once the first has filled it again, the others could not tell that it was empty.
 */
static bool mark_emptied(Work *work, const JobState *state, GArray *loads, Error **error)
{
    for (guint i = 0; i < loads->len; i++) {
        const EarlierLoad *load = &g_array_index(loads, EarlierLoad, i);
        bool concerned = load->row->id == work->lease->step_id ||
                         mark_get(work->host->exported, MARK_RECHECK, load->row->id);
        g_auto(Finding) found = {0};

        if (concerned && !earlier_load_is_accepted(state, load) &&
            !earlier_load_examine(work, load, json_object_get(load->plan, "write"), DEPTH_QUICK, &found,
                                  error))
            return false;
        if (found.presence == ROWS_LOST || found.presence == ROWS_EMPTY)
            mark_set(work->host->exported, MARK_EMPTIED, load->planned_step, work->lease->step_id);
    }
    return true;
}

bool basis_check_earlier_steps(Work *work, Error **error)
{
    const Lease *lease = work->lease;
    const Job *job = work->scope->definition->job;
    bool starting = lease->phase == PHASE_START;

    if (job->steps->len == 1 || !(json_object_get(lease->job_context, TABLES_UNLOGGED) ||
                                  (json_object_get(lease->job_context, WATCHING) && starting)))
        return true;
    g_autoptr(JobState) state = decision_load(work->ledger, &(JobKey){lease->execution_id}, error);
    g_autoptr(GArray) loads = state ? earlier_loads(work, state, error) : NULL;
    g_autofree char *reason = NULL;

    for (guint i = 0; loads && i < loads->len; i++) {
        const EarlierLoad *load = &g_array_index(loads, EarlierLoad, i);

        if (load->step && load->row->status == STATUS_COMPLETED &&
            comes_after(job, job_step(job, lease->step_name), load->step) &&
            !check_earlier_step(work, state, load, &reason, error))
            return false;
    }
    if (!reason)
        return loads != NULL;
    return (!starting || mark_emptied(work, state, loads, error)) && work_replan(work, reason, error);
}

bool has_gone_back_since(const JobState *state, int64_t step_id)
{
    for (size_t i = 0; i < state->step_count; i++) {
        if (mark_get(state->execution.context, MARK_RECHECK, state->steps[i].id) >= step_id)
            return true;
    }
    return false;
}
