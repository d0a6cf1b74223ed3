/* Changes to the local file system that must outlast a power cut. Errors start with the path. */
#pragma once

#include "core/error.h"

#include <stdint.h>

/* Sets the error for errno after an attempt to do something, such as "create", to `path`. Returns false. */
bool disk_error(const char *verb, const char *path, Error **error);

/* Whether there is anything of that name, if only a broken link. */
bool disk_exists(const char *path);

/* Makes the coming or going of `path` durable, by syncing its folder. */
bool disk_sync_name(const char *path, Error **error);

/* Makes a folder and those above it, where they are missing. */
bool disk_make_folder(const char *path, Error **error);

/* These append to the open file `to`, which errors call `name`. A copy leaves it to the kernel where it can,
 * and fails if `from` has fewer than `size` bytes. */
bool disk_write(int to, const char *name, const void *bytes, size_t size, Error **error);
bool disk_copy(int to, const char *name, const char *from, int64_t size, Error **error);

/* Syncs the file if `ok`, and closes it either way. Returns whether all is still well. */
bool disk_finish(int fd, const char *name, bool ok, Error **error);
