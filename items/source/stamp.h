/* Telling, without reading it, whether an input may have changed. Any thread. Free the results with g_free.
 */
#pragma once

#include "items/source/blob.h"

/* Text that changes whenever the content at a path or a glob may have. ERROR_NOT_FOUND if nothing is there.
 */
char *source_stamp(const char *path, Error **error);

/* The same, given what blob_list found there. */
char *source_stamp_of(const char *path, const GPtrArray *files);
