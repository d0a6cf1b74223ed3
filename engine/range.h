/* The chunk loop: loads one range from its checkpoint, a transaction a chunk. */
#pragma once

#include "engine/target.h"

/* Returns true when the range is done; lease->context is then its last checkpoint. */
bool range_run(Work *work, Target *target, Error **error);
