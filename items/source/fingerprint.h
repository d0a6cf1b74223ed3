/* Telling whether an input path, which may be a glob, still holds the same content. Any thread. */
#pragma once

#include "core/error.h"

/* Text that changes whenever the content may have, found without reading it. ERROR_NOT_FOUND if nothing is
 * there. Free it with g_free. */
char *source_stamp(const char *path, Error **error);

/* The first `size` bytes of an input, as stored. A glob's files count one after the other. */
typedef struct {
    int64_t size;
    char digest[33];
} Fingerprint;

/* Reads the input once. Fills in `whole`, and the digest of each of `prefixes`, whose sizes are given in
 * ascending order; one that is longer than the input is left empty. Gives up with ERROR_STOPPED when
 * `*stopping` turns true. */
bool source_fingerprint(const char *path, Fingerprint *whole, Fingerprint *prefixes, size_t prefix_count,
                        const _Atomic bool *stopping, Error **error);
