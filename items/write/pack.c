#include "items/write/pack.h"

#include "items/write/buffer.h"

#include <zlib.h>
#include <zstd.h>

#define OUTPUT_STEP (128 * 1024)
#define GZIP_WRAPPER 16
#define ZLIB_DEFAULT_MEMORY 8

struct Packer {
    ZSTD_CCtx *zstd; /* NULL for gzip */
    z_stream gzip;
    GString *spare;
};

Packer *packer_new(const char *path)
{
    const char *ending = strrchr(path, '.');
    bool zstd =
        ending && (g_ascii_strcasecmp(ending, ".zst") == 0 || g_ascii_strcasecmp(ending, ".zstd") == 0);

    if (!zstd && !(ending && g_ascii_strcasecmp(ending, ".gz") == 0))
        return NULL;
    Packer *packer = g_new0(Packer, 1);

    packer->spare = g_string_new(NULL);
    packer->zstd = zstd ? ZSTD_createCCtx() : NULL;
    if (packer->zstd)
        ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_checksumFlag, 1);
    else if (zstd || deflateInit2(&packer->gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + GZIP_WRAPPER,
                                  ZLIB_DEFAULT_MEMORY, Z_DEFAULT_STRATEGY) != Z_OK)
        g_error("out of memory");
    return packer;
}

void packer_free(Packer *packer)
{
    if (packer->zstd)
        ZSTD_freeCCtx(packer->zstd);
    else
        deflateEnd(&packer->gzip);
    g_string_free(packer->spare, TRUE);
    g_free(packer);
}

static void pack_zstd(ZSTD_CCtx *zstd, const GString *text, bool end, GString *packed)
{
    ZSTD_inBuffer in = {text->str, text->len, 0};
    size_t left;

    do {
        ZSTD_outBuffer out = {buffer_reserve(packed, OUTPUT_STEP), OUTPUT_STEP, 0};

        left = ZSTD_compressStream2(zstd, &out, &in, end ? ZSTD_e_end : ZSTD_e_continue);
        if (ZSTD_isError(left))
            g_error("zstd: %s", ZSTD_getErrorName(left));
        buffer_commit(packed, (char *)out.dst + out.pos);
    } while (in.pos < in.size || (end && left > 0));
}

static void pack_gzip(z_stream *gzip, const GString *text, bool end, GString *packed)
{
    size_t unread = text->len;
    int status;

    gzip->next_in = (Bytef *)text->str;
    do {
        uInt offered = (uInt)MIN(unread, G_MAXUINT);

        gzip->avail_in = offered;
        gzip->next_out = (Bytef *)buffer_reserve(packed, OUTPUT_STEP);
        gzip->avail_out = OUTPUT_STEP;
        status = deflate(gzip, end && offered == unread ? Z_FINISH : Z_NO_FLUSH);
        unread -= offered - gzip->avail_in;
        buffer_commit(packed, (char *)gzip->next_out);
    } while (end ? status != Z_STREAM_END : unread > 0);
    if (end)
        deflateReset(gzip);
}

void packer_pack(Packer *packer, GString *text, bool end)
{
    GString plain = *text;

    *text = *g_string_truncate(packer->spare, 0);
    if (packer->zstd)
        pack_zstd(packer->zstd, &plain, end, text);
    else
        pack_gzip(&packer->gzip, &plain, end, text);
    *packer->spare = plain;
}
