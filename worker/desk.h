/* Where a worker takes launch requests, however they reached it. Any thread, with a ledger of its own. */
#pragma once

#include "engine/manager/launch.h"
#include "messaging/relay.h"
#include "messaging/request.h"
#include "worker/catalog.h"
#include "worker/faults.h"
#include "worker/slots/pool.h"

typedef struct {
    Catalog *catalog;
    const char *data_folder; /* resolved; NULL if requests may name no path */
    const char *buckets;     /* as in a Reach */
    Relay *relay;
    Pool *pool;
    Faults *faults;
} Desk;

/* Launches for the workers, and starts the execution. Every outcome but LAUNCH_ACCEPTED comes with an error,
 * which is ERROR_NOT_FOUND for an unknown job. A dead letter is not recorded: the caller disposes of it. */
LaunchOutcome desk_launch(const Desk *desk, Ledger *ledger, const Request *request, Launched *launched,
                          Error **error);

/* The same for a launch that the worker itself has put together, with a request id. Nobody could send that
 * again, so in place of a dead letter it is refused, for its trigger to see. */
LaunchOutcome desk_admit(const Desk *desk, Ledger *ledger, const Launch *wish, Launched *launched,
                         Error **error);
