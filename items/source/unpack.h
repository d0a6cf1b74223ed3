/* A blob's bytes in order, decompressed if they are gzip or zstd. */
#pragma once

#include "items/source/digester.h"

typedef struct Unpacker Unpacker;

/* Shares the blob. */
Unpacker *unpacker_open(Blob *blob, const char *name, Error **error);
void unpacker_close(Unpacker *unpacker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Unpacker, unpacker_close)

/* Gives how many bytes it read, which is 0 only at the end, or -1. A truncated archive is an error. */
ssize_t unpacker_read(Unpacker *unpacker, char *into, size_t size, Error **error);

/* Before the first read: gives all that is read to a digester, which must outlive the reading. */
void unpacker_feed(Unpacker *unpacker, Digester *digester);

bool unpacker_is_compressed(const Unpacker *unpacker);

/* Only if it is not compressed. */
void unpacker_seek(Unpacker *unpacker, int64_t offset);

/* How many stored bytes have been used up. */
int64_t unpacker_progress(const Unpacker *unpacker);

Blob *unpacker_blob(const Unpacker *unpacker);
