/* What an operator can do to an execution, apart from restarting it. Each refusal has its own message. */
#pragma once

#include "engine/decision.h"

/* Asks for a stop at the next commit. */
bool control_stop(Ledger *ledger, int64_t execution_id, Error **error);

/* Closes a failed or stopped instance for good, and removes what it staged. `rows_left` gets how many of its
 * rows stay where readers see them. */
bool control_abandon(Ledger *ledger, int64_t execution_id, int64_t *rows_left, Error **error);

/* Marks an execution FAILED that nobody is left to run. */
bool control_recover(Ledger *ledger, int64_t execution_id, Error **error);

/* Part of a decision: ends the execution and all its steps because their process is gone. */
void control_bury(Status status, Changes *changes);
