/* Whether a launch may go ahead, and as which instance. Pure. */
#pragma once

#include "engine/manager/launch.h"

typedef struct {
    const Launch *request;
    const Definition *definition;
    const Parameters *parameters;
    const Context *stamps; /* for each identifying file that is there */
    const char *missing;   /* why a file parameter cannot be read, or NULL */
    const json_t *file;    /* what inputs_at_launch gave */
} Candidate;

/* Whether the job's rules let an unfinished instance go on. The state needs JobKey.presence. */
bool launch_may_resume(const JobState *state, const Job *job, bool again, Error **error);

/* Each is a Decide that takes a Candidate. */
bool decide_launch(const JobState *state, const void *candidate, Changes *changes, Error **error);
bool decide_restart(const JobState *state, const void *candidate, Changes *changes, Error **error);
