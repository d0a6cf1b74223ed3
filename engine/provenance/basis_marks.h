/* What the checks of basis.h leave in the job's context, for the flow and for later checks. A restart
 * inherits it. Pure. */
#pragma once

#include "engine/job/job.h"
#include "repo/state.h"

/* Each is about a step execution, and holds a number. */

/* The execution that was told to resume its load whatever the table holds. */
#define MARK_ACCEPTED "accepted"
/* The instance's latest step execution when a restart found rows in its table. */
#define MARK_FILLED "filled"
/* Likewise, when all its rows must be there. */
#define MARK_WHOLE "whole"
/* The step execution that found its table empty before another load refilled it. */
#define MARK_EMPTIED "emptied"
/* The step execution that found its rows gone: the flow visits the step again. */
#define MARK_RECHECK "recheck"
/* The execution that found what it rests on changed: the step has completed, and yet runs again. */
#define MARK_STALE "stale"

/* 0 if it is not set. */
int64_t mark_get(const Context *context, const char *mark, int64_t step_id);
void mark_set(Context *context, const char *mark, int64_t step_id, int64_t value);

/* Makes a completed step run again, with its hooks. With `from_start`, its load no longer counts. */
void mark_stale(Context *context, const StepState *row, bool from_start, int64_t execution_id);

/* `now` is empty for a step that the job goes on without. */
void mark_renamed(Context *context, const char *before, const char *now);
bool mark_is_dropped(const Context *context, const char *name);

/* For the load of such a step, if --from-start was given: its records no longer count. */
void mark_forgotten(Context *context, const char *load_id);
bool mark_is_forgotten(const Context *context, const char *load_id);

/* What the job now calls the step that ran under `name`; if it has no such step, the last name that it had.
 */
const char *mark_step_name(const Job *job, const Context *context, const char *name);
