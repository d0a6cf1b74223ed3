/* Which version of a job a restart runs. */
#pragma once

#include "engine/manager/launch.h"

/* The job of the state's execution as it is now: from its file, else from the folder of job files, else as it
 * was stored. The caller owns a reference. */
Job *restart_job(const JobState *state, const char *jobs_folder, Error **error);
