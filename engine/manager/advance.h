/* The manager: a short decision on what an execution does next. Any process may make it, at any time and any
 * number of times. */
#pragma once

#include "engine/decision.h"

/* Also lets the executions that wait behind it start. `over`, if not NULL, gets whether it has ended. */
bool advance(Ledger *ledger, int64_t execution_id, bool *over, Error **error);
