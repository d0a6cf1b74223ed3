/* Reads an object in ranges that grow while the reading is in order, so that a look at a header costs little
 * and a long read takes few requests. */
#include "items/s3/address.h"
#include "items/s3/client.h"
#include "items/s3/objects.h"
#include "items/source/source_type.h"

#include <inttypes.h>

#define FIRST_RANGE_BYTES ((int64_t)64 << 10)
#define LONGEST_RANGE_BYTES ((int64_t)8 << 20)
#define PRECONDITION_FAILED 412
#define RANGE_NOT_SATISFIABLE 416

typedef struct {
    char *path;
    int64_t size;
    char *etag;
    char *version; /* as a query, or NULL */
    HttpReply range;
    int64_t from, to; /* what of the object is in `range` */
} S3Reader;

static void *open_object(const char *path, const char *stamp, Error **error G_GNUC_UNUSED)
{
    g_auto(GStrv) words = g_strsplit(stamp, " ", 3);
    guint count = g_strv_length(words);
    g_autofree char *version = count > 2 ? g_uri_escape_string(words[2], NULL, FALSE) : NULL;
    S3Reader self = {g_strdup(path), g_ascii_strtoll(stamp, NULL, 10), g_strdup(count > 1 ? words[1] : ""),
                     version ? g_strconcat("versionId=", version, NULL) : NULL};

    return g_memdup2(&self, sizeof self);
}

static void close_object(void *self)
{
    S3Reader *reader = self;

    http_reply_clear(&reader->range);
    g_free(reader->path);
    g_free(reader->etag);
    g_free(reader->version);
    g_free(reader);
}

/* Sets *gone, rather than an error, if the server no longer has these bytes. */
static bool request_range(S3Reader *self, const char *query, int64_t from, int64_t to, bool *gone,
                          Error **error)
{
    g_autofree char *range = g_strdup_printf("range: bytes=%" PRId64 "-%" PRId64, from, to - 1);
    g_autofree char *condition = g_strconcat("if-match: ", self->etag, NULL);
    g_autoptr(Error) cause = NULL;
    bool got =
        s3_send(&(S3Request){"GET", self->path, .query = query, {range, condition}}, &self->range, &cause);
    long status = self->range.status;

    *gone = got ? g_strcmp0(context_string(self->range.headers, "etag"), self->etag) != 0
                : status == PRECONDITION_FAILED || status == RANGE_NOT_SATISFIABLE ||
                      error_is(cause, ERROR_NOT_FOUND);
    return got || *gone || error_pass(error, &cause);
}

/* A version is asked for only once the object has been replaced, since that takes a further permission. */
static bool fetch(S3Reader *self, int64_t from, int64_t until, Error **error)
{
    int64_t wanted = from == self->to && until == 0 ? 4 * (self->to - self->from) : 0;
    int64_t size = until > from ? until - from : MAX(wanted, FIRST_RANGE_BYTES);
    int64_t to = MIN(self->size, from + MIN(size, LONGEST_RANGE_BYTES));
    bool gone = false;

    self->from = self->to = 0;
    if (!request_range(self, NULL, from, to, &gone, error) ||
        (gone && self->version && !request_range(self, self->version, from, to, &gone, error)))
        return false;
    if (gone)
        return error_set(error, ERROR_FAILED,
                         "%s was replaced or deleted while it was being read; run the job again once the "
                         "object is in place",
                         self->path);
    if ((int64_t)self->range.body->len != to - from)
        return error_set(error, ERROR_FAILED, "%s: the server did not send the range that was asked for",
                         self->path);
    self->from = from;
    self->to = to;
    return true;
}

static ssize_t read_object(void *self, int64_t offset, void *into, size_t size, int64_t until, Error **error)
{
    S3Reader *reader = self;

    if (offset >= reader->size)
        return 0;
    if ((offset < reader->from || offset >= reader->to) && !fetch(reader, offset, until, error))
        return -1;
    size = MIN(size, (size_t)(reader->to - offset));
    memcpy(into, reader->range.body->str + (offset - reader->from), size);
    return (ssize_t)size;
}

const SourceType s3_source = {S3_SCHEME, true, s3_add_matches, open_object, read_object, NULL, close_object};
