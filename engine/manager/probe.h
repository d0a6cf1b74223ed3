/* Tells a fault of the repository from one of a single request. */
#pragma once

#include "repo/ledger.h"

/* Whether the repository, which is in PostgreSQL, can launch a job now. It launches a made-up one and rolls
 * that back, which leaves only a gap in the ids. */
bool probe_launch(Ledger *ledger);
