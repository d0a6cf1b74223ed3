/* The long-lived worker: its threads, its heartbeat and its orderly end. */
#pragma once

#include "worker/config.h"

/* Returns after a signal, once the work in hand has been committed and handed over. Fails only at its start,
 * for a reason that waiting would not mend. */
bool service_run(const Config *config, Error **error);
