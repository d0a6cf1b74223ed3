/* What the job's steps have taken in, for a task that then moves or deletes those files. */
#pragma once

#include "engine/work.h"

/* A new value for Host.taken. */
json_t *taken_files(const Work *work, Error **error);
