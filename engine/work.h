/* One claim, as the parts of the engine that carry it out see it. */
#pragma once

#include "engine/executor.h"
#include "engine/job/scope.h"
#include "engine/job/step_settings.h"

typedef struct {
    Ledger *ledger;
    Lease *lease;
    Host *host;
    const _Atomic Halt *halt;
    int local_slots;
    const Scope *scope;
    const StepSettings *settings; /* NULL in PHASE_IDENTIFY */

    bool start_over; /* the step must be planned as if it had no checkpoint */

    WorkResult *result; /* once its ending is set, the work is done and must not be done again */
} Work;

/* An Env for one of the step's items. */
Env work_env(const Work *work, const Context *settings, Context *plan);

/* Fails with ERROR_STOPPED if the work should not go on past this point. */
bool work_may_continue(const Work *work, Error **error);

/* Each of these carries the work out until the lease has ended. */
bool identify_run(Work *work, Error **error);
bool task_run(Work *work, Error **error);
bool load_run(Work *work, Error **error);
