/* Plans a chunk step, once an execution: looks at the input and the target, decides how an earlier attempt is
 * continued, and splits the work.
 *
 * A plan is an object. "reader" and "writer" are those items' own notes; "read", "process" and "write" are
 * the settings that it was made for; "fields" lists the input's; "publishes" and "staged" are as the writer
 * said; "loaded" is what was committed before the input changed; for "settled", see replay.h. */
#pragma once

#include "engine/target.h"

/* The size of the chunk that a writer's `prepare` sees. */
#define SAMPLE_ROWS 10000
#define SAMPLE_BYTES (4 << 20)

/* Leaves the lease in PHASE_RANGE if there is one range. Otherwise the lease has ended. */
bool planner_run(Work *work, Target *target, Error **error);
