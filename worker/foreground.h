/* Runs one execution in this process: the same manager and slots as a worker's, woken directly. */
#pragma once

#include "engine/manager/launch.h"
#include "worker/config.h"

typedef struct {
    int64_t execution_id; /* after a refusal, the one that is in the way, or 0 */
    bool misdefined;      /* it failed because the job or its parameters are wrong */
} Ran;

/* Launches, or restarts the execution `restarted_id` if that is not 0, and returns when it is over, however
 * it ended. A signal stops it. Fails if it is refused, or if the database stays away for too long. */
bool foreground_run(const Config *config, Ledger *ledger, Launch request, int64_t restarted_id, Ran *ran,
                    Error **error);
