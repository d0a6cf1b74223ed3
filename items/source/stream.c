#include "items/source/stream.h"

#include <errno.h>

#define ENCODED_BLOCK_SIZE ((size_t)32 * 1024)
#define NO_CONVERTER ((GIConv)-1) /* NOLINT(performance-no-int-to-ptr): iconv's own convention */

struct Stream {
    Unpacker *unpacker;
    GIConv converter;
    char *encoded; /* NULL without a converter */
    char *next;
    size_t left;
    bool ended;
};

static GIConv converter_open(const char *encoding, Error **error)
{
    /* Suffixes such as //IGNORE would drop characters unseen, and an empty name means the locale's. */
    GIConv converter = *encoding && !strchr(encoding, '/') ? g_iconv_open("UTF-8", encoding) : NO_CONVERTER;

    if (converter == NO_CONVERTER)
        error_raise(error, ERROR_USAGE, "\"%s\" is not a known encoding; `iconv -l` lists them", encoding);
    return converter;
}

bool encoding_check(const char *encoding, Error **error)
{
    GIConv converter = converter_open(encoding, error);

    return converter != NO_CONVERTER && g_iconv_close(converter) == 0;
}

Stream *stream_open(const Source *source, Error **error)
{
    g_autoptr(Blob) blob = source->blob ? blob_share(source->blob)
                                        : blob_open_cached(source->name, source->stamp, source->cache, error);
    g_autoptr(Unpacker) unpacker = blob ? unpacker_open(blob, source->name, error) : NULL;
    Stream stream = {0};

    if (!unpacker)
        return NULL;
    if (source->encoding) {
        stream.converter = converter_open(source->encoding, error);
        if (stream.converter == NO_CONVERTER)
            return NULL;
        stream.next = stream.encoded = g_malloc(ENCODED_BLOCK_SIZE);
    }
    stream.unpacker = g_steal_pointer(&unpacker);
    return g_memdup2(&stream, sizeof stream);
}

void stream_close(Stream *stream)
{
    if (stream->encoded)
        g_iconv_close(stream->converter);
    unpacker_close(stream->unpacker);
    g_free(stream->encoded);
    g_free(stream);
}

static bool refill(Stream *self, Error **error)
{
    self->next = memmove(self->encoded, self->next, self->left);
    ssize_t got =
        unpacker_read(self->unpacker, self->encoded + self->left, ENCODED_BLOCK_SIZE - self->left, error);

    self->left += (size_t)MAX(got, 0);
    self->ended = got == 0;
    return got >= 0;
}

ssize_t stream_read(Stream *stream, char *into, size_t size, Error **error)
{
    if (!stream->encoded)
        return unpacker_read(stream->unpacker, into, size, error);
    for (char *out = into;;) {
        /* With no input, iconv gives up a letter that it held back in case an accent followed. */
        bool flush = stream->ended && stream->left == 0;
        gsize result = g_iconv(stream->converter, flush ? NULL : &stream->next, &stream->left, &out, &size);

        if (out > into || flush)
            return out - into;
        if (result == (gsize)-1 && (errno == EILSEQ || stream->ended)) {
            stream->next++;
            stream->left--;
            *into = STREAM_BAD_BYTE;
            return 1;
        }
        if (!refill(stream, error))
            return -1;
    }
}

bool stream_is_plain(const Stream *stream)
{
    return !stream->encoded && !unpacker_is_compressed(stream->unpacker);
}

Unpacker *stream_unpacker(const Stream *stream)
{
    return stream->unpacker;
}
