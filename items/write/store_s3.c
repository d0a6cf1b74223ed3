/* Destinations in a bucket. An object cannot grow, and a checkpoint seldom has the 5 MB that a part of a
 * multipart upload needs, so a part is a row of objects, its segments, each named after its offset. Whoever
 * publishes reads them back, and uploads the whole. */
#include "items/s3/address.h"
#include "items/s3/client.h"
#include "items/s3/objects.h"
#include "items/s3/upload.h"
#include "items/write/store.h"

#include <inttypes.h>

#define SEGMENT_BYTES ((size_t)8 << 20)
#define UPLOAD_NOTES "upload-"

typedef struct {
    char *path;
    int64_t stored;
    GString *pending;
} BucketPart;

static bool put_empty(const char *path, Error **error)
{
    return s3_send(&(S3Request){"PUT", path, .body = ""}, NULL, error);
}

static bool prepare(Destination destination, Error **error)
{
    g_autofree char *probe = staged_path(destination, "prepared");

    if (!s3_key(destination.path, error))
        return false;
    if (!*s3_key(destination.path, NULL))
        return error_set(error, ERROR_USAGE, "%s is a bucket; name an object in it", destination.path);
    return put_empty(probe, error);
}

static void *open_part(Destination destination, const char *name, Error **error G_GNUC_UNUSED)
{
    return g_memdup2(&(BucketPart){staged_path(destination, name), 0, g_string_new(NULL)},
                     sizeof(BucketPart));
}

static char *segment_path(const char *part, int64_t offset)
{
    return g_strdup_printf("%s.%" PRId64, part, offset);
}

static bool sync_part(void *self, Error **error)
{
    BucketPart *part = self;
    g_autofree char *path = segment_path(part->path, part->stored);

    if (part->pending->len > 0 &&
        !s3_send(&(S3Request){"PUT", path, .body = part->pending->str, part->pending->len}, NULL, error))
        return false;
    part->stored += (int64_t)part->pending->len;
    g_string_truncate(part->pending, 0);
    return true;
}

static bool append(void *self, const void *bytes, size_t size, Error **error)
{
    BucketPart *part = self;

    return g_string_append_len(part->pending, bytes, (gssize)size)->len < SEGMENT_BYTES ||
           sync_part(part, error);
}

static void close_part(void *self)
{
    BucketPart *part = self;

    g_string_free(part->pending, TRUE);
    g_free(part->path);
    g_free(part);
}

static bool append_piece(Destination destination, Upload *upload, Piece piece, Error **error)
{
    if (!piece.part)
        return upload_append(upload, piece.bytes, (size_t)piece.size, error);
    g_autofree char *part = staged_path(destination, piece.part);
    g_auto(HttpReply) segment = {0};

    for (int64_t offset = 0; offset < piece.size; offset += (int64_t)segment.body->len) {
        g_autofree char *path = segment_path(part, offset);
        g_autoptr(Error) cause = NULL;

        if (!s3_send(&(S3Request){"GET", path}, &segment, &cause) && !error_is(cause, ERROR_NOT_FOUND))
            return error_pass(error, &cause);
        if (cause || segment.body->len == 0)
            return error_set(error, ERROR_FAILED,
                             "%s held part of this export, and is gone; restart the job with --from-start",
                             path);
        if (!upload_append(upload, segment.body->str, MIN(segment.body->len, (size_t)(piece.size - offset)),
                           error))
            return false;
    }
    return true;
}

static bool assemble(Destination destination, const char *name, const Piece *pieces, size_t count,
                     Error **error)
{
    g_autofree char *notes = staged_path(destination, UPLOAD_NOTES);
    int64_t size = 0;
    bool arrived = false;

    for (size_t i = 0; i < count; i++)
        size += pieces[i].size;
    g_autoptr(Upload) upload = upload_new(destination.path, size, name, notes);
    bool ok = upload_has_arrived(upload, &arrived, error);

    for (size_t i = 0; ok && !arrived && i < count; i++)
        ok = append_piece(destination, upload, pieces[i], error);
    return ok && (arrived || upload_finish(upload, error));
}

/* The seal says that the object has been published. Until it is there, the object's label says so. */
static bool publish(Destination destination, const char *name, const Piece *pieces, size_t count,
                    Error **error)
{
    g_autofree char *seal = staged_path(destination, name);
    g_autoptr(Error) cause = NULL;

    if (s3_send(&(S3Request){"HEAD", seal}, NULL, &cause))
        return true;
    if (!error_is(cause, ERROR_NOT_FOUND))
        return error_pass(error, &cause);
    return assemble(destination, name, pieces, count, error) && put_empty(seal, error);
}

static bool discard(Destination destination, Error **error)
{
    g_autofree char *folder = staged_path(destination, "");
    g_autofree char *notes = staged_path(destination, UPLOAD_NOTES);
    g_autoptr(GPtrArray) staged = blob_list_new();
    bool ok = s3_add_listed(staged, folder, NULL, error);

    for (guint i = 0; ok && i < staged->len; i++) {
        const char *path = ((const BlobInfo *)staged->pdata[i])->name;

        ok = (!g_str_has_prefix(path, notes) || upload_abort(destination.path, path, error)) &&
             s3_send(&(S3Request){"DELETE", path}, NULL, error);
    }
    return ok;
}

const Store s3_store = {prepare, open_part, append, sync_part, close_part, publish, put_empty, discard};
