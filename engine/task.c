/* A task step. */
#include "engine/provenance/basis.h"
#include "engine/provenance/taken.h"
#include "engine/replay.h"

/* A task that fails may still name its exit code, for the flow to route on. */
static bool fail(Work *work, const TaskResult *result, Error **cause, Error **error)
{
    if (*result->exit_code && error_is(*cause, ERROR_FAILED) && !work->host->stopping)
        ending_set(&work->result->ending, STATUS_FAILED, result->exit_code, (*cause)->message);
    return error_pass(error, cause);
}

bool task_run(Work *work, Error **error)
{
    const Context *settings = work->settings->task;
    const TaskType *type = (const TaskType *)registry_find(ROLE_TASK, settings, NULL);
    g_auto(Target) target = {0};

    if (work->lease->takeovers > 0 && (item_traits(ROLE_TASK, settings) & TRAIT_ONCE))
        return error_set(
            error, ERROR_FAILED,
            "its worker was lost, and it is not known how far the task got; check, then restart the "
            "job, or mark the task \"idempotent\" if it is safe to run twice");
    if (!basis_check_earlier_steps(work, error) || !target_open(&target, work, ROLE_TASK, settings, error))
        return false;
    const json_t *done;

    if (!replay_task(&target, &done, error))
        return false;
    if (done)
        return target_finish_again(&target, done, error);
    if (!target_begin(&target, error))
        return false;

    g_autoptr(Context) plan = json_object();
    g_autoptr(Error) cause = NULL;
    Env env = work_env(work, settings, plan);
    TaskResult result = {0};
    g_auto(Ending) ending = {0};

    if (item_traits(ROLE_TASK, settings) & TRAIT_FILES) {
        work->host->taken = taken_files(work, error);
        if (!work->host->taken)
            return false;
    }
    if (!type->run(&env, &result, &cause))
        return fail(work, &result, &cause, error);
    ending_set(&ending, STATUS_COMPLETED, *result.exit_code ? result.exit_code : NULL,
               context_string_at(work->host->notes, 0));
    work->result->written = result.written;
    if ((!target.db || db_restore_session(target.db, error)) && target_finish(&target, &ending, error))
        return true;
    if (!work->result->ending.exit_code)
        work->result->written = 0;
    return false;
}
