#include "engine/manager/advance.h"

#include "core/log.h"
#include "engine/job/definition.h"
#include "engine/manager/flow.h"
#include "engine/provenance/basis.h"

#include <inttypes.h>

static bool must_identify_first(const Job *job, const JobState *state)
{
    const Parameters *parameters = state->execution.parameters;

    if (basis_job_needs_check(state))
        return true;
    for (guint i = 0; i < parameters->len; i++) {
        if (job_identifies_file(job, parameters->pdata[i]))
            return true;
    }
    return false;
}

/* Returns whether the execution is over. */
static bool proceed(const Job *job, const JobState *state, Changes *changes, Ending *ending)
{
    const ExecutionState *execution = &state->execution;
    const char *verdict = must_identify_first(job, state) ? execution->verdict : "COMPLETED";

    if (execution->identifying)
        return false;
    if (!verdict && execution->status <= STATUS_STARTED) {
        changes_identify(changes);
        return false;
    }
    if (!verdict || status_parse(verdict) == STATUS_STOPPED) {
        ending_set(ending, STATUS_STOPPED, NULL, NULL);
        return true;
    }
    if (strcmp(verdict, EXIT_NOOP) == 0) {
        ending_set(ending, STATUS_COMPLETED, EXIT_NOOP, execution->verdict_message);
        return true;
    }
    if (status_parse(verdict) == STATUS_COMPLETED)
        ending_set(ending, STATUS_COMPLETED, NULL, NULL);
    else
        ending_set(ending, STATUS_FAILED, verdict, execution->verdict_message);
    return flow_advance(job, state, changes, ending);
}

static void decide_next(const Job *job, const JobState *state, Changes *changes)
{
    const ExecutionState *execution = &state->execution;
    g_auto(Ending) ending = {0};

    if (execution->news > execution->heard)
        context_set_long(changes, "heard", execution->news);
    if (execution->status == STATUS_STARTING) {
        if (execution->concurrency && execution->ahead >= execution->concurrency)
            return;
        changes_set_running(changes, STATUS_STARTED);
    }
    if (proceed(job, state, changes, &ending)) {
        /* A manager step that ends with this very decision has no sums yet. */
        bool wrote = job_state_published(state) > 0 || json_object_get(changes, "steps");

        changes_end(changes, &ending, wrote);
    }
}

Changes *advance_opening(const Job *job, const NewExecution *wish)
{
    const JobState state = {
        .job = wish->job,
        .generation = wish->generation,
        .again = wish->again,
        .execution = {.status = STATUS_STARTING,
                      .parameters = (Parameters *)wish->parameters,
                      .news = 1,
                      .verdict = wish->file ? "COMPLETED" : NULL},
    };

    if (wish->instance_id || wish->concurrency)
        return NULL;
    g_autoptr(Changes) changes = json_object();

    decide_next(job, &state, changes);
    bool runs = status_parse(context_string(json_object_get(changes, "status"), "status")) == STATUS_STARTED;

    return runs ? g_steal_pointer(&changes) : NULL;
}

static bool decide_advance(const JobState *state, const void *request G_GNUC_UNUSED, Changes *changes,
                           Error **error)
{
    const ExecutionState *execution = &state->execution;

    if (!execution->active || (execution->news <= execution->heard && execution->status != STATUS_STARTING))
        return true;
    g_autoptr(Definition) definition = definition_parse(execution->definition, error);

    if (definition)
        decide_next(definition->job, state, changes);
    return definition != NULL;
}

static void log_ending(const JobState *state, const json_t *ending)
{
    const char *exit_code = context_string(ending, "exit_code");
    LogScope outer = log_enter((LogScope){state->job, state->execution.id});

    if (status_parse(context_string(ending, "status")) == STATUS_FAILED)
        log_warn("execution %" PRId64 " of %s ended %s: %s", state->execution.id, state->job, exit_code,
                 context_string_or(ending, "exit_message", ""));
    else
        log_info("execution %" PRId64 " of %s ended %s", state->execution.id, state->job, exit_code);
    log_enter(outer);
}

bool advance(Ledger *ledger, int64_t execution_id, bool *over, Error **error)
{
    for (int64_t id = execution_id; id;) {
        g_auto(Decision) decision = {0};

        if (!decision_make(ledger, &(JobKey){id, .if_news = true}, decide_advance, NULL, &decision, error))
            return false;
        const ExecutionState *execution = &decision.state->execution;
        const json_t *change = json_object_get(decision.changes, "status");
        bool ends = change && !status_is_running(status_parse(context_string(change, "status")));

        if (ends && !execution->runner)
            log_ending(decision.state, change);
        if (over && id == execution_id)
            *over = ends || !execution->active;
        id = change || !execution->active ? execution->next_in_line : 0;
    }
    return true;
}
