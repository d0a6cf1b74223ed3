/* Whether some process is still writing a file. */
#pragma once

#include <stdbool.h>

/* The kernel tells only the file's owner and holders of CAP_LEASE, and only on local file systems. Otherwise
 * the answer is `guess`. */
bool file_is_being_written(const char *path, bool guess);
