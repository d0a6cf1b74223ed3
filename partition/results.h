/* What becomes of a manager step once its partitions have ended. Pure. */
#pragma once

#include "repo/state.h"

/* Asks for the step to be published or ended; the ledger gives it its partitions' sums. Returns whether it
 * ends, and then sets `ending`. */
bool partitions_conclude(const StepState *manager, bool stopping, Changes *changes, Ending *ending);
