#include "items/s3/upload.h"

#include "items/s3/client.h"
#include "items/s3/xml.h"

#define LEAST_PART_BYTES ((int64_t)8 << 20)
#define MOST_PARTS 10000
#define LABEL_HEADER "x-amz-meta-tranche-load"

struct Upload {
    const char *path, *label, *notes;
    char *label_line;
    size_t part_size;
    GString *pending;
    char *query; /* names the multipart upload, once there is one */
    int parts;
    GString *manifest;
};

Upload *upload_new(const char *path, int64_t size, const char *label, const char *notes)
{
    Upload self = {path,
                   label,
                   notes,
                   g_strconcat(LABEL_HEADER ": ", label, NULL),
                   (size_t)MAX(LEAST_PART_BYTES, size / MOST_PARTS + 1),
                   g_string_new(NULL),
                   .manifest = g_string_new("<CompleteMultipartUpload>")};

    return g_memdup2(&self, sizeof self);
}

void upload_free(Upload *upload)
{
    g_string_free(upload->pending, TRUE);
    g_string_free(upload->manifest, TRUE);
    g_free(upload->label_line);
    g_free(upload->query);
    g_free(upload);
}

static bool begin_multipart(Upload *self, Error **error)
{
    g_auto(HttpReply) reply = {0};

    if (!s3_send(
            &(S3Request){
                "POST", self->path, .query = "uploads=", {self->label_line}, "", .result = "UploadId"},
            &reply, error))
        return false;
    g_autoptr(json_t) answer = xml_flatten(reply.body);
    g_autofree char *id = g_uri_escape_string(xml_text(answer, "UploadId", 0), NULL, FALSE);
    g_autofree char *unique = g_uuid_string_random();
    g_autofree char *note = g_strconcat(self->notes, unique, NULL);

    self->query = g_strconcat("uploadId=", id, NULL);
    return s3_send(&(S3Request){"PUT", note, .body = self->query, strlen(self->query)}, NULL, error);
}

static bool send_part(Upload *self, Error **error)
{
    if (!self->query && !begin_multipart(self, error))
        return false;
    g_autofree char *query = g_strdup_printf("partNumber=%d&%s", ++self->parts, self->query);
    g_auto(HttpReply) reply = {0};

    if (!s3_send(
            &(S3Request){"PUT", self->path, .query = query, .body = self->pending->str, self->pending->len},
            &reply, error))
        return false;
    const char *etag = context_string(reply.headers, "etag");
    g_autofree char *entry = g_markup_printf_escaped(
        "<Part><PartNumber>%d</PartNumber><ETag>%s</ETag></Part>", self->parts, etag ? etag : "");

    g_string_append(self->manifest, entry);
    g_string_truncate(self->pending, 0);
    return true;
}

/* Some servers want all parts but the last to be of one size. */
bool upload_append(Upload *upload, const char *bytes, size_t size, Error **error)
{
    while (size > 0) {
        if (upload->pending->len == upload->part_size && !send_part(upload, error))
            return false;
        size_t taken = MIN(size, upload->part_size - upload->pending->len);

        g_string_append_len(upload->pending, bytes, (gssize)taken);
        bytes += taken;
        size -= taken;
    }
    return true;
}

bool upload_has_arrived(const Upload *upload, bool *arrived, Error **error)
{
    g_auto(HttpReply) reply = {0};
    g_autoptr(Error) cause = NULL;

    *arrived = s3_send(&(S3Request){"HEAD", upload->path}, &reply, &cause) &&
               g_strcmp0(context_string(reply.headers, LABEL_HEADER), upload->label) == 0;
    return !cause || error_is(cause, ERROR_NOT_FOUND) || error_pass(error, &cause);
}

static bool complete_multipart(Upload *self, Error **error)
{
    const GString *manifest = g_string_append(self->manifest, "</CompleteMultipartUpload>");
    g_autoptr(Error) cause = NULL;
    bool arrived = s3_send(&(S3Request){"POST", self->path, .query = self->query, .body = manifest->str,
                                        manifest->len, "CompleteMultipartUploadResult"},
                           NULL, &cause);

    /* The upload is gone if it was completed by an attempt whose answer was lost. */
    if (error_is(cause, ERROR_NOT_FOUND) && !upload_has_arrived(self, &arrived, error))
        return false;
    return arrived || error_pass(error, &cause);
}

bool upload_finish(Upload *upload, Error **error)
{
    if (upload->query)
        return send_part(upload, error) && complete_multipart(upload, error);
    return s3_send(&(S3Request){"PUT", upload->path, .headers = {upload->label_line}, upload->pending->str,
                                upload->pending->len},
                   NULL, error);
}

bool upload_abort(const char *path, const char *note, Error **error)
{
    g_auto(HttpReply) noted = {0};
    g_autoptr(Error) cause = NULL;

    /* Without that query, the request would delete the object. */
    if (s3_send(&(S3Request){"GET", note}, &noted, &cause) &&
        g_regex_match_simple("\\AuploadId=[\\w.~%-]+\\z", noted.body->str, 0, 0))
        s3_send(&(S3Request){"DELETE", path, .query = noted.body->str}, NULL, &cause);
    return !cause || error_is(cause, ERROR_NOT_FOUND) || error_pass(error, &cause);
}
