/* What a job does next. The flow is replayed from its start against the steps that have run, so there is no
 * position to keep or lose. Pure. */
#pragma once

#include "engine/job/job.h"
#include "repo/state.h"

/* Asks for whatever can start now. Returns whether the execution is over, and then sets `ending`, which
 * comes in as COMPLETED, or as the failure that befell the job before its first step. */
bool flow_advance(const Job *job, const JobState *state, Changes *changes, Ending *ending);
