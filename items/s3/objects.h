/* The S3 side of items/source/blob.h. A stamp is an object's size, ETag and version. */
#pragma once

#include "items/source/blob.h"

/* Each adds BlobInfo pointers to `list`, sorted by name. */

/* The objects, if any, whose paths start with `prefix` and match `pattern` as files would.
 * NULL matches all. */
bool s3_add_listed(GPtrArray *list, const char *prefix, const char *pattern, Error **error);
/* As blob_list. */
bool s3_add_matches(GPtrArray *list, const char *path, Error **error);

typedef struct S3Reader S3Reader;

/* Sends nothing. Every read gives bytes of the object that had this stamp, or fails. */
S3Reader *s3_reader_new(const char *path, const char *stamp);
void s3_reader_free(S3Reader *reader);

/* As blob_read. */
ssize_t s3_read(S3Reader *reader, int64_t offset, void *into, size_t size, Error **error);
