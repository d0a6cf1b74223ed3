/* What destination.c needs from each kind of place. The contracts are those of destination.h. */
#pragma once

#include "items/write/destination.h"

typedef struct {
    bool (*prepare)(Destination, Error **);
    void *(*open)(Destination, const char *name, Error **);
    bool (*append)(void *part, const void *bytes, size_t size, Error **);
    bool (*sync)(void *part, Error **);
    void (*close)(void *part);
    /* `name` stands for exactly these pieces of this load. */
    bool (*publish)(Destination, const char *name, const Piece *, size_t count, Error **);
    bool (*mark)(const char *path, Error **);
    bool (*discard)(Destination, Error **);
} Store;

extern const Store disk_store, s3_store;

/* `name` in the hidden folder beside the file that holds the load's parts, or that folder for NULL. Free it
 * with g_free. */
char *staged_path(Destination destination, const char *name);
