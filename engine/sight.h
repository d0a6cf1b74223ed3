/* Workers on different machines see different local files. */
#pragma once

#include "engine/work.h"

/* A local path that the work needs and this process does not see, or NULL. */
const char *sight_missing(const Work *work);

/* Ends the lease and sets *left, unless there is no worker who might see more. */
bool sight_leave(const Work *work, const char *path, bool *left, Error **error);
