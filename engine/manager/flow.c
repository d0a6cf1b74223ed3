#include "engine/manager/flow.h"

#include "engine/job/route.h"
#include "engine/provenance/basis_marks.h"
#include "partition/results.h"

#include <inttypes.h>

/* In the job's context, which a restart inherits. */
#define RESTART_AT "tranche.restart_at"

/* The step executions of one name. */
typedef struct {
    const StepState *earlier; /* the last one of an earlier execution, or NULL */
    GPtrArray *current;       /* those of this execution: a loop makes several */
    guint consumed;           /* how many of them the replay has passed */
    int64_t starts;           /* in the whole instance */
    bool visited;
} History;

typedef struct {
    Changes *changes;
    GHashTable *histories;
    const Context *context; /* the job's */
    bool stopping;
    bool skipped; /* a step on the way ended with skips */
} Walk;

static void history_free(void *memory)
{
    g_ptr_array_unref(((History *)memory)->current);
    g_free(memory);
}

static History *history_of(Walk *walk, const char *name)
{
    History *history = g_hash_table_lookup(walk->histories, name);

    if (!history) {
        history = g_new0(History, 1);
        history->current = g_ptr_array_new();
        g_hash_table_insert(walk->histories, (void *)name, history);
    }
    return history;
}

/* Whether an earlier execution's result stands for this visit. What was reached through a failure, such as an
 * alert, runs again, unless that would add its rows twice. */
static bool is_settled(Walk *walk, const Step *step)
{
    const History *history = history_of(walk, step->name);
    const StepState *earlier = history->earlier;

    if (step->branches) {
        for (guint i = 0; i < step->branches->len; i++) {
            const Flow *branch = step->branches->pdata[i];

            if (!is_settled(walk, branch->pdata[branch->len - 1]))
                return false;
        }
        return true;
    }
    return !history->visited && earlier && earlier->status == STATUS_COMPLETED && !step->rerun &&
           !mark_get(walk->context, MARK_STALE, earlier->id) &&
           (!earlier->after_failure || step_appends(step));
}

/* Like all that follow, returns whether its part of the flow has ended, and then sets `ending`. */
static bool start(Walk *walk, const Step *step, const StepState *resumed, bool after_failure, Ending *ending)
{
    if (walk->stopping)
        ending_set(ending, STATUS_STOPPED, NULL, NULL);
    else
        changes_start_step(walk->changes, step->name, resumed ? resumed->id : 0, after_failure);
    return walk->stopping;
}

static bool start_within_limit(Walk *walk, const Step *step, const StepState *resumed, bool after_failure,
                               Ending *ending)
{
    if (walk->stopping || !step->start_limit || history_of(walk, step->name)->starts < step->start_limit)
        return start(walk, step, resumed, after_failure, ending);
    g_autofree char *message =
        g_strdup_printf("step \"%s\" has been started %" PRId64 " times, which is its start_limit",
                        step->name, step->start_limit);

    /* No rule can route around this: it is not a result of the step. */
    ending_set(ending, STATUS_UNKNOWN, NULL, message);
    return true;
}

/* Whether a step execution's ending is not the step's, because the next one goes on with the same visit. */
static bool is_continued(const Walk *walk, const StepState *row, Status status, const char *exit_code)
{
    return (status == STATUS_STOPPED && g_strcmp0(exit_code, EXIT_REPLAN) == 0) ||
           mark_get(walk->context, MARK_RECHECK, row->id);
}

static bool visit_execution(Walk *walk, const Step *step, bool always, bool after_failure, Ending *ending)
{
    History *history = history_of(walk, step->name);
    const StepState *earlier = history->visited ? NULL : history->earlier;
    /* A loop that comes back to a failed step resumes it, as a restart would. */
    const StepState *last = history->consumed ? history->current->pdata[history->consumed - 1] : earlier;
    const StepState *row = !always && is_settled(walk, step) ? earlier : NULL;
    bool resumes =
        last && (last->status != STATUS_COMPLETED || mark_get(walk->context, MARK_RECHECK, last->id));

    history->visited = true;
    if (!row && history->consumed == history->current->len)
        return start_within_limit(walk, step, resumes ? last : NULL, after_failure, ending);
    if (!row)
        row = history->current->pdata[history->consumed++];
    for (;; row = history->current->pdata[history->consumed++]) {
        if (!status_is_running(row->status))
            ending_set(ending, row->status, row->exit_code, row->exit_message);
        else if (!row->partitions_ended || !partitions_conclude(row, walk->stopping, walk->changes, ending))
            return false;
        if (!is_continued(walk, row, ending->status, ending->exit_code))
            break;
        if (history->consumed == history->current->len)
            return start(walk, step, row, after_failure, ending);
    }
    walk->skipped |= strcmp(ending->exit_code, EXIT_WITH_SKIPS) == 0;
    if (ending->status == STATUS_FAILED) {
        g_autofree char *message = g_strdup_printf("step \"%s\": %s", step->name, ending->message);

        ending_set(ending, STATUS_FAILED, ending->exit_code, message);
    }
    return true;
}

/* Leaves `ending` as it is unless a hook does not complete. */
static bool visit_hooks(Walk *walk, const Flow *hooks, bool always, bool after_failure, Ending *ending)
{
    for (guint i = 0; i < hooks->len; i++) {
        g_auto(Ending) own = {0};

        if (!visit_execution(walk, hooks->pdata[i], always, after_failure, &own))
            return false;
        if (own.status != STATUS_COMPLETED) {
            ending_set(ending, own.status, exit_code_passed_on(own.exit_code), own.message);
            break;
        }
    }
    return true;
}

/* `ran` says whether what the hooks follow ran in this execution. A failure outlives its
 * hooks' own results. */
static bool visit_closing_hooks(Walk *walk, Flow *const hooks[HOOK_COUNT], bool ran, bool after_failure,
                                Ending *ending)
{
    g_auto(Ending) ignored = {0};

    if (ending->status == STATUS_COMPLETED &&
        !visit_hooks(walk, hooks[HOOK_AFTER], ran, after_failure, ending))
        return false;
    return ending->status < STATUS_FAILED || visit_hooks(walk, hooks[HOOK_FAILURE], true, true, &ignored);
}

static bool visit_flow(Walk *walk, const Flow *flow, guint first, bool after_failure, Ending *ending);

static bool visit_branches(Walk *walk, const Step *step, bool after_failure, Ending *ending)
{
    bool ended = true;

    for (guint i = 0; i < step->branches->len; i++) {
        g_auto(Ending) own = {0};

        if (!visit_flow(walk, step->branches->pdata[i], 0, after_failure, &own))
            ended = false;
        else if (own.status > ending->status)
            ending_set(ending, own.status, exit_code_passed_on(own.exit_code), own.message);
    }
    return ended;
}

static bool visit_step(Walk *walk, const Step *step, bool after_failure, Ending *ending)
{
    bool runs = !is_settled(walk, step);

    ending_set(ending, STATUS_COMPLETED, NULL, NULL);
    if (runs && !visit_hooks(walk, step->hooks[HOOK_BEFORE], true, after_failure, ending))
        return false;
    if (ending->status == STATUS_COMPLETED &&
        !(step->branches ? visit_branches(walk, step, after_failure, ending)
                         : visit_execution(walk, step, false, after_failure, ending)))
        return false;
    return visit_closing_hooks(walk, step->hooks, runs, after_failure, ending);
}

/* `why` gets the reason if the route ends the flow without success. */
static Route choose_route(const Flow *flow, guint at, const Ending *result, char **why)
{
    const Step *step = flow->pdata[at];
    const json_t *rules = json_object_get(step->settings, "on");
    /* A refusal is a failure, unless a rule names it. */
    bool refused = result->status == STATUS_FAILED && strcmp(result->exit_code, EXIT_REFUSED) == 0 &&
                   !json_object_get(rules, EXIT_REFUSED);
    const char *target = route_match(step, refused ? status_name(STATUS_FAILED) : result->exit_code);

    if (!rules) {
        if (result->status != STATUS_COMPLETED)
            return (Route){ROUTE_FAIL, -1};
        return at + 1 < flow->len ? (Route){ROUTE_STEP, (int)at + 1} : (Route){ROUTE_END, -1};
    }
    *why = g_strdup_printf("step \"%s\" ended %s, which %s%s", step->name, result->exit_code,
                           target ? "leads to " : "none of its rules matches", target ? target : "");
    return target ? route_parse(flow, target) : (Route){ROUTE_FAIL, -1};
}

static bool visit_flow(Walk *walk, const Flow *flow, guint first, bool after_failure, Ending *ending)
{
    g_auto(Ending) failure = {0}; /* the first */

    for (guint at = first;;) {
        g_autofree char *why = NULL;

        if (!visit_step(walk, flow->pdata[at], after_failure, ending))
            return false;
        if (ending->status != STATUS_COMPLETED && ending->status != STATUS_FAILED)
            return true;
        if (ending->status == STATUS_FAILED && !failure.message)
            ending_set(&failure, STATUS_FAILED, exit_code_passed_on(ending->exit_code), ending->message);
        after_failure |= failure.message != NULL;

        Route route = choose_route(flow, at, ending, &why);

        switch (route.action) {
        case ROUTE_STEP:
            at = (guint)route.step;
            continue;
        case ROUTE_END:
            ending_set(ending, STATUS_COMPLETED, NULL, failure.message);
            return true;
        case ROUTE_FAIL:
            ending_set(ending, STATUS_FAILED, failure.exit_code, failure.message ? failure.message : why);
            return true;
        case ROUTE_STOP:
            changes_export(walk->changes, RESTART_AT, ((const Step *)flow->pdata[route.step])->name);
            ending_set(ending, STATUS_STOPPED, NULL, why);
            return true;
        }
    }
}

static bool visit_job(Walk *walk, const Job *job, const JobState *state, Ending *ending)
{
    const char *restart_at = context_string(state->execution.context, RESTART_AT);
    int first = restart_at ? route_parse(job->flow, restart_at).step : 0;

    if (ending->status == STATUS_COMPLETED &&
        !visit_hooks(walk, job->hooks[HOOK_BEFORE], true, false, ending))
        return false;
    if (ending->status == STATUS_COMPLETED &&
        !visit_flow(walk, job->flow, (guint)MAX(first, 0), false, ending))
        return false;
    return visit_closing_hooks(walk, job->hooks, false, false, ending);
}

bool flow_advance(const Job *job, const JobState *state, Changes *changes, Ending *ending)
{
    g_autoptr(GHashTable) histories = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, history_free);
    Walk walk = {changes, histories, state->execution.context,
                 .stopping = state->execution.status > STATUS_STARTED};

    for (size_t i = 0; i < state->step_count; i++) {
        const StepState *step = &state->steps[i];
        History *history = history_of(&walk, mark_step_name(job, walk.context, step->name));

        history->starts += !is_continued(&walk, step, step->status, step->exit_code);
        if (step->execution_id == state->execution.id)
            g_ptr_array_add(history->current, (void *)step);
        else
            history->earlier = step;
    }
    if (!visit_job(&walk, job, state, ending))
        return false;
    if (ending->status == STATUS_UNKNOWN)
        ending_set(ending, STATUS_FAILED, NULL, ending->message);
    else if (ending->status == STATUS_COMPLETED && walk.skipped)
        ending_set(ending, STATUS_COMPLETED, EXIT_WITH_SKIPS, ending->message);
    return true;
}
