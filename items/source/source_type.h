/* A kind of place that inputs live in. A new one is a file and a line in blob.c. The functions keep the
 * contracts of their namesakes in blob.h. */
#pragma once

#include "items/source/blob.h"

typedef struct {
    const char *scheme; /* what its paths start with */
    bool remote;        /* reading the same bytes again is costly */
    /* Adds at least one entry, in any order. */
    bool (*list)(GPtrArray *list, const char *path, Error **error);
    void *(*open)(const char *name, const char *stamp, Error **error);
    /* `until` is what blob_expect was told, or 0. */
    ssize_t (*read)(void *self, int64_t offset, void *into, size_t size, int64_t until, Error **error);
    /* Optional: not needed where each read is pinned to the stamp. */
    bool (*check)(void *self, Error **error);
    void (*close)(void *self);
} SourceType;

extern const SourceType disk_source, s3_source;

void blob_list_add(GPtrArray *list, const char *name, const char *stamp, int64_t size);
