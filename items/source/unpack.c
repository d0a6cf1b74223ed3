#include "items/source/unpack.h"

#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#define PACKED_BLOCK_SIZE ((size_t)64 * 1024)
#define GZIP_WINDOW_BITS (MAX_WBITS + 16)

static const char NO_MEMORY[] = "its window does not fit in memory; compress the file without --long";

struct Unpacker {
    Blob *blob;
    char *name;
    int64_t offset;     /* of the next stored byte to fetch */
    Digester *digester; /* or NULL */

    /* At most one of these is set. */
    z_stream *gzip;
    ZSTD_DStream *zstd;

    unsigned char *packed;
    size_t packed_at, packed_size;
    bool between_members; /* the only place where an archive may end */
};

static bool is_zstd(const unsigned char *magic)
{
    bool skippable_frame = (magic[0] & 0xf0) == 0x50 && memcmp(magic + 1, "\x2a\x4d\x18", 3) == 0;

    return skippable_frame || memcmp(magic, "\x28\xb5\x2f\xfd", 4) == 0;
}

Unpacker *unpacker_open(Blob *blob, const char *name, Error **error)
{
    unsigned char magic[4] = {0};

    if (blob_read(blob, 0, magic, sizeof magic, error) < 0)
        return NULL;
    Unpacker *self = g_new0(Unpacker, 1);

    self->blob = blob_share(blob);
    self->name = g_strdup(name);
    if (magic[0] == 0x1f && magic[1] == 0x8b) {
        self->gzip = g_new0(z_stream, 1);
        if (inflateInit2(self->gzip, GZIP_WINDOW_BITS) != Z_OK)
            g_error("out of memory");
    } else if (is_zstd(magic)) {
        self->zstd = ZSTD_createDStream();
        /* By default the window of `zstd --long` may be no more than 128 MB. */
        ZSTD_DCtx_setParameter(self->zstd, ZSTD_d_windowLogMax,
                               ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
    }
    if (unpacker_is_compressed(self))
        self->packed = g_malloc(PACKED_BLOCK_SIZE);
    return self;
}

void unpacker_close(Unpacker *unpacker)
{
    if (unpacker->gzip)
        inflateEnd(unpacker->gzip);
    g_free(unpacker->gzip);
    ZSTD_freeDStream(unpacker->zstd);
    blob_close(unpacker->blob);
    g_free(unpacker->packed);
    g_free(unpacker->name);
    g_free(unpacker);
}

/* A step moves packed bytes to `out`, and gives what is wrong with them or NULL. */
static const char *gzip_step(Unpacker *self, ZSTD_outBuffer *out)
{
    z_stream *gzip = self->gzip;

    /* Tape and block devices pad an archive with zeros. */
    while (self->between_members && self->packed_at < self->packed_size && !self->packed[self->packed_at])
        self->packed_at++;
    if (self->between_members && self->packed_at == self->packed_size)
        return NULL;
    gzip->next_in = self->packed + self->packed_at;
    gzip->avail_in = (uInt)(self->packed_size - self->packed_at);
    gzip->next_out = out->dst;
    gzip->avail_out = (uInt)out->size;
    int result = inflate(gzip, Z_NO_FLUSH);

    self->packed_at = self->packed_size - gzip->avail_in;
    out->pos = out->size - gzip->avail_out;
    self->between_members = result == Z_STREAM_END;
    if (self->between_members)
        inflateReset(gzip);
    else if (result != Z_OK && result != Z_BUF_ERROR)
        return gzip->msg ? gzip->msg : zError(result);
    return NULL;
}

static const char *zstd_step(Unpacker *self, ZSTD_outBuffer *out)
{
    ZSTD_inBuffer in = {self->packed, self->packed_size, self->packed_at};

    if (self->between_members && in.pos == in.size)
        return NULL;
    size_t result = ZSTD_decompressStream(self->zstd, out, &in);

    self->packed_at = in.pos;
    self->between_members = result == 0;
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
        return NO_MEMORY;
    return ZSTD_isError(result) ? ZSTD_getErrorName(result) : NULL;
}

static ssize_t fetch(Unpacker *self, void *into, size_t size, Error **error)
{
    ssize_t got = blob_read(self->blob, self->offset, into, size, error);

    self->offset += MAX(got, 0);
    return got;
}

static ssize_t decompress(Unpacker *unpacker, char *into, size_t size, Error **error)
{
    for (;;) {
        ZSTD_outBuffer out = {into, size, 0};
        const char *damage = (unpacker->gzip ? gzip_step : zstd_step)(unpacker, &out);

        if (!damage && out.pos > 0)
            return (ssize_t)out.pos;
        if (!damage && unpacker->packed_at == unpacker->packed_size) {
            ssize_t got = fetch(unpacker, unpacker->packed, PACKED_BLOCK_SIZE, error);

            if (got < 0 || (got == 0 && unpacker->between_members))
                return got;
            if (unpacker->digester)
                digester_add_stored(unpacker->digester, unpacker->packed, (size_t)got);
            unpacker->packed_at = 0;
            unpacker->packed_size = (size_t)got;
            damage = got == 0 ? "it is cut short" : NULL;
        }
        if (damage == NO_MEMORY) {
            error_raise(error, ERROR_FAILED, "%s: %s", unpacker->name, damage);
            return -1;
        }
        if (damage) {
            error_raise(error, ERROR_FAILED, "%s: the %s archive is damaged (%s); get the file again",
                        unpacker->name, unpacker->gzip ? "gzip" : "zstd", damage);
            return -1;
        }
    }
}

ssize_t unpacker_read(Unpacker *unpacker, char *into, size_t size, Error **error)
{
    ssize_t got = unpacker_is_compressed(unpacker) ? decompress(unpacker, into, size, error)
                                                   : fetch(unpacker, into, size, error);

    if (got > 0 && unpacker->digester)
        digester_add_decoded(unpacker->digester, into, (size_t)got);
    return got;
}

void unpacker_feed(Unpacker *unpacker, Digester *digester)
{
    g_assert(unpacker->offset == 0);
    unpacker->digester = digester;
}

bool unpacker_is_compressed(const Unpacker *unpacker)
{
    return unpacker->gzip || unpacker->zstd;
}

void unpacker_seek(Unpacker *unpacker, int64_t offset)
{
    g_assert(!unpacker_is_compressed(unpacker));
    unpacker->offset = offset;
}

int64_t unpacker_progress(const Unpacker *unpacker)
{
    return unpacker->offset - (int64_t)(unpacker->packed_size - unpacker->packed_at);
}

Blob *unpacker_blob(const Unpacker *unpacker)
{
    return unpacker->blob;
}
