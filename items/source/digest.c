#include "items/source/digest.h"

#include "items/source/unpack.h"

#include <stdalign.h>

#define BLOCK_SIZE ((size_t)64 * 1024)
#define HEAD_BLOCK_SIZE ((size_t)16 * 1024)
/* zstd gives nothing of a block, which has up to 128 KB, before it has all of it. */
#define HEAD_STORED_BYTES ((int64_t)200 * 1024)

static Unpacker *open_until(const BlobInfo *file, int64_t until, Error **error)
{
    g_autoptr(Blob) blob = blob_open(file->name, file->stamp, error);

    if (!blob)
        return NULL;
    blob_expect(blob, until);
    return unpacker_open(blob, file->name, error);
}

bool source_head(const BlobInfo *file, char head[33], bool *compressed, Error **error)
{
    g_autoptr(Unpacker) unpacker = open_until(file, HEAD_STORED_BYTES, error);
    g_autoptr(Digester) digester = digester_new();
    char block[HEAD_BLOCK_SIZE];

    if (!unpacker)
        return false;
    unpacker_feed(unpacker, digester);
    for (ssize_t got = 1; got > 0 && !digester_has_head(digester);) {
        got = unpacker_read(unpacker, block, sizeof block, error);
        if (got < 0)
            return false;
    }
    digester_head(digester, head);
    *compressed = unpacker_is_compressed(unpacker);
    return true;
}

bool source_digest(const BlobInfo *file, int64_t most, const _Atomic bool *stopping, SourceDigest *out,
                   Error **error)
{
    g_autoptr(Unpacker) unpacker = open_until(file, most, error);
    g_autoptr(Digester) digester = digester_new();
    /* On some processors the kernel copies to any other address at a quarter of its speed. */
    alignas(64) char block[BLOCK_SIZE];
    bool decodes = most == INT64_MAX;

    if (!unpacker)
        return false;
    unpacker_feed(unpacker, digester);
    for (int64_t done = 0, got = 1; got > 0 && done < most; done += got) {
        size_t size = (size_t)MIN((int64_t)sizeof block, most - done);

        if (stopping && *stopping)
            return error_set(error, ERROR_STOPPED, "stopped while reading %s", file->name);
        got = decodes ? unpacker_read(unpacker, block, size, error)
                      : blob_read(unpacker_blob(unpacker), done, block, size, error);
        if (got < 0)
            return false;
        if (!decodes)
            digester_add_decoded(digester, block, (size_t)got);
    }
    *out = digester_result(digester);
    if (!decodes)
        out->digest[0] = '\0';
    return true;
}
