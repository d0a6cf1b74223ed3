/* Stored bytes, as they are: all that the readers know of where an input lives. Errors start with the name.
 * Any thread, but one at a time for each Blob. */
#pragma once

#include "core/error.h"

#include <stdint.h>

typedef struct {
    char *name;
    char *stamp; /* changes whenever the content may have */
    int64_t size;
} BlobInfo;

/* What a path or a glob stands for, as BlobInfo pointers sorted by name. A path that exists is never taken as
 * a glob. ERROR_NOT_FOUND if there is nothing. */
GPtrArray *blob_list(const char *path, Error **error);

/* An empty list that owns its BlobInfo pointers. */
GPtrArray *blob_list_new(void);

typedef struct Blob Blob;

/* Every read fails unless the content is still the one that had this stamp. */
Blob *blob_open(const char *name, const char *stamp, Error **error);
/* Keeps the first few megabytes that are read in order from remote blobs, so that looking at an input's start
 * again fetches nothing. Its blobs keep it alive, and are for one thread at a time. */
typedef struct BlobCache BlobCache;

BlobCache *blob_cache_new(void);
void blob_cache_release(BlobCache *cache);

/* As blob_open. `cache` may be NULL. */
Blob *blob_open_cached(const char *name, const char *stamp, BlobCache *cache, Error **error);

/* Another hold on it, to be closed too. Those who share a blob share what it has fetched. */
Blob *blob_share(Blob *blob);
void blob_close(Blob *blob);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Blob, blob_close)

/* Says that reading will go on up to this offset, and probably no further. */
void blob_expect(Blob *blob, int64_t until);

/* Reads up to `size` bytes at `offset`. Gives how many, which is 0 only at the end, or -1. */
ssize_t blob_read(Blob *blob, int64_t offset, void *into, size_t size, Error **error);

/* Fails if what was read may not be the content that was stamped. */
bool blob_check(Blob *blob, Error **error);
