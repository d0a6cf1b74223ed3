/* A file's decoded bytes in order: decompressed, and converted to UTF-8 if it names an encoding. */
#pragma once

#include "items/source/unpack.h"

typedef struct {
    const char *name;
    const char *stamp;
    const char *encoding; /* NULL: the bytes are passed on as they are */
    BlobCache *cache;     /* or NULL */
    Blob *blob;           /* the file, if it is open already */
} Source;

/* Stands for each byte that is not valid in the source's encoding. It never occurs in UTF-8 either. */
#define STREAM_BAD_BYTE '\xff'

typedef struct Stream Stream;

/* Whether iconv knows the encoding. ERROR_USAGE if not. */
bool encoding_check(const char *encoding, Error **error);

Stream *stream_open(const Source *source, Error **error);
void stream_close(Stream *stream);

/* Gives how many bytes it read, which is 0 only at the end, or -1. `size` must hold any character. */
ssize_t stream_read(Stream *stream, char *into, size_t size, Error **error);

/* Whether the decoded bytes are the stored ones, so that unpacker_seek can start anywhere. */
bool stream_is_plain(const Stream *stream);

Unpacker *stream_unpacker(const Stream *stream);
