/* The ledger that remembers nothing: it holds the one execution of a `run`, for as long as a handle is left.
 * Rejects are logged as they are committed, since nobody can list them later. */
#pragma once

#include "repo/ledger.h"

Ledger *ledger_new_memory(void);

/* The plans, by load id, of the loads that have staged something and not published it. */
json_t *memory_unpublished_loads(Ledger *ledger);
