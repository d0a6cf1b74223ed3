/* Runs the triggers of the catalog's jobs, and starts and stops them as the job files change. */
#pragma once

#include "worker/triggers/trigger.h"

/* Makes the types known to job files. Call it once, before any job is loaded. */
bool triggers_register(Error **error);

typedef struct Triggers Triggers;

/* Takes over the ledger. */
Triggers *triggers_open(const Desk *desk, const Bus *bus, Ledger *ledger);
void triggers_close(Triggers *triggers);

/* A list of the job's triggers: the settings of each, with defaults and, if it follows a schedule, with
 * "next_run" as in 2027-01-04T02:30:00Z. Any thread. */
json_t *triggers_describe(const Job *job);
