/* Loading shared objects that add item types. */
#pragma once

#include "core/error.h"

/* Registers all of a plug-in's types or none; it then stays for as long as the process, and loading it again
 * does nothing. A relative `path` starts at `folder`. Errors are ERROR_USAGE. Any thread. */
bool plugin_load(const char *path, const char *folder, Error **error);
