/* All that the file writers know of where their output lives. Parts are written out of sight, by any number
 * of workers, and then become the file in one move. Errors start with a path. */
#pragma once

#include "core/error.h"

#include <stdint.h>

typedef struct {
    const char *path;
    const char *load_id; /* keeps this load's parts apart from those of others to the same path */
} Destination;

/* Checks that the file can be written, and makes room for the parts. It may be repeated. */
bool destination_prepare(Destination destination, Error **error);

typedef struct Part Part;

/* `name` is unique within the load. */
Part *part_open(Destination destination, const char *name, Error **error);
bool part_append(Part *part, const void *bytes, size_t size, Error **error);
bool part_sync(Part *part, Error **error);
void part_close(Part *part);

/* The first `size` bytes of a part or, if that is NULL, of `bytes`. A part's writer may have lost its claim,
 * and still be adding to it, unless it is the only part among the pieces. */
typedef struct {
    const char *part;
    const void *bytes;
    int64_t size;
} Piece;

/* Makes the pieces, in order, the file. A repeat does nothing, even if someone has taken the file away. */
bool destination_publish(Destination destination, const Piece *pieces, size_t count, Error **error);

/* Creates an empty file, for others to wait for. */
bool destination_mark(const char *path, Error **error);

/* Removes every part of the load. */
bool destination_discard(Destination destination, Error **error);
