/* Finding objects. A stamp is an object's size, ETag and version. Each function adds BlobInfo pointers to
 * `list`. */
#pragma once

#include "items/source/blob.h"

/* The objects, if any, whose paths start with `prefix` and match `pattern` as files would.
 * NULL matches all. */
bool s3_add_listed(GPtrArray *list, const char *prefix, const char *pattern, Error **error);
/* The object with exactly this path. */
bool s3_add_object(GPtrArray *list, const char *path, Error **error);
/* As blob_list. */
bool s3_add_matches(GPtrArray *list, const char *path, Error **error);
