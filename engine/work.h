/* One claim, as the parts of the engine that carry it out see it. */
#pragma once

#include "engine/executor.h"
#include "engine/job/scope.h"
#include "engine/job/step_settings.h"
#include "items/source/fingerprint.h"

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

/* If the reader's input is a file parameter: a new object with its path, and the stamp and digest that were
 * identified. Else NULL. */
json_t *identify_input(const Work *work, const json_t *files);

/* Fails if the reader's input is a file parameter that is no longer what was identified. */
bool identify_confirm(const Work *work, Error **error);

/* One of an instance's files, as the ledger stores it. */
json_t *identify_describe(const char *stamp, const Fingerprint *whole);

/* The error for a file that is no longer what was identified. Returns false. */
bool identify_refuse_change(const char *path, Error **error);
