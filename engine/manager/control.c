#include "engine/manager/control.h"

#include "core/log.h"
#include "engine/discard.h"
#include "engine/job/definition.h"
#include "engine/manager/advance.h"

#include <inttypes.h>

void control_bury(Status status, Changes *changes)
{
    g_auto(Ending) ending = {0};

    ending_set(&ending, status, NULL, "the process that ran it is gone");
    changes_cancel(changes, &ending, true);
    changes_end(changes, &ending, false);
}

static bool decide_stop(const JobState *state, const void *request G_GNUC_UNUSED, Changes *changes,
                        Error **error)
{
    const ExecutionState *execution = &state->execution;
    g_auto(Ending) stopped = {0};

    if (!execution_is_running(execution))
        return error_set(error, ERROR_FAILED, "execution %" PRId64 " is not running: it is %s", execution->id,
                         status_name(execution->status));
    if (execution->definition && !state->owner) {
        control_bury(STATUS_STOPPED, changes);
        return true;
    }
    changes_set_running(changes, STATUS_STOPPING);
    ending_set(&stopped, STATUS_STOPPED, NULL, NULL);
    changes_cancel(changes, &stopped, false);
    return true;
}

static bool decide_abandon(const JobState *state, const void *request G_GNUC_UNUSED, Changes *changes,
                           Error **error)
{
    const ExecutionState *execution = &state->execution;
    g_auto(Ending) ending = {STATUS_ABANDONED};

    if (state->latest_id != execution->id)
        return error_set(error, ERROR_FAILED,
                         "execution %" PRId64 " has been restarted; its instance's latest is %" PRId64,
                         execution->id, state->latest_id);
    if (execution->status == STATUS_COMPLETED || execution->status == STATUS_ABANDONED)
        return error_set(error, ERROR_COMPLETE, "execution %" PRId64 " is %s; there is nothing to abandon",
                         execution->id, status_name(execution->status));
    if (execution_is_running(execution)) {
        if (!execution->runner || state->owner)
            return error_set(error, ERROR_RUNNING,
                             "execution %" PRId64 " is still running; `tranche stop %" PRId64 "` first",
                             execution->id, execution->id);
        control_bury(STATUS_FAILED, changes);
        ending_set(&ending, STATUS_ABANDONED, "FAILED", NULL);
    }
    changes_end(changes, &ending, false);
    return true;
}

static bool decide_recover(const JobState *state, const void *request G_GNUC_UNUSED, Changes *changes,
                           Error **error)
{
    const ExecutionState *execution = &state->execution;

    if (!execution_is_running(execution))
        return error_set(error, ERROR_FAILED, "execution %" PRId64 " needs no recovery: it is %s",
                         execution->id, status_name(execution->status));
    if (state->owner)
        return error_set(error, ERROR_RUNNING,
                         "execution %" PRId64 " is in the care of %s, which is alive; `tranche stop %" PRId64
                         "` ends it",
                         execution->id, state->owner, execution->id);
    control_bury(STATUS_FAILED, changes);
    return true;
}

static bool decide_and_advance(Ledger *ledger, int64_t execution_id, Decide *decide, Error **error)
{
    g_auto(Decision) decision = {0};

    return decision_make(ledger, &(JobKey){execution_id, .presence = true}, decide, NULL, &decision, error) &&
           advance(ledger, execution_id, NULL, error);
}

bool control_stop(Ledger *ledger, int64_t execution_id, Error **error)
{
    return decide_and_advance(ledger, execution_id, decide_stop, error);
}

bool control_recover(Ledger *ledger, int64_t execution_id, Error **error)
{
    return decide_and_advance(ledger, execution_id, decide_recover, error);
}

/* A plug-in's writer may have staged some of it. */
static bool discard_staged(Ledger *ledger, const JobState *state, Error **error)
{
    if (!state->execution.definition)
        return true;
    g_autoptr(Definition) definition = definition_parse(state->execution.definition, NULL);

    /* If it cannot be loaded, discarding says which writer is missing. */
    if (definition)
        job_load_plugins(definition->job, NULL);
    return discard_instance(ledger->repo, state->instance_id, error);
}

bool control_abandon(Ledger *ledger, int64_t execution_id, int64_t *rows_left, Error **error)
{
    g_autoptr(Error) cause = NULL;

    if (!decide_and_advance(ledger, execution_id, decide_abandon, error))
        return false;
    g_autoptr(JobState) state = decision_load(ledger, &(JobKey){execution_id, .detail = true}, error);

    if (!state)
        return false;
    *rows_left = job_state_published(state);
    if (!discard_staged(ledger, state, &cause))
        log_warn("what execution %" PRId64 " staged could not all be removed: %s", execution_id,
                 cause->message);
    return true;
}
