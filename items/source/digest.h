/* Digests of a file's content: XXH3-128, as 32 hex digits. "Decoded" means decompressed, before any
 * conversion of the encoding. Any thread. */
#pragma once

#include "items/source/blob.h"

typedef struct {
    char stored[33], digest[33]; /* of the bytes as they are stored, and as they are decoded */
    int64_t length;              /* of the decoded bytes */
} SourceDigest;

/* The digest of the decoded bytes from after the first line end up to the end of line 100, within the first
 * 64 KB. Where those hold no byte after a line end, it is the digest of them all. Reads only the start. */
bool source_head(const BlobInfo *file, char head[33], bool *compressed, Error **error);

/* Reads the file once. Unless `most` is INT64_MAX, nothing is decoded: `stored` covers the first `most`
 * bytes, `length` says how many there were and `digest` is empty. Gives up with ERROR_STOPPED when
 * `*stopping`, which may be NULL, turns true. */
bool source_digest(const BlobInfo *file, int64_t most, const _Atomic bool *stopping, SourceDigest *out,
                   Error **error);
