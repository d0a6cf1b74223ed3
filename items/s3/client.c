#include "items/s3/client.h"

#include "core/backoff.h"
#include "items/s3/address.h"
#include "items/s3/sign.h"
#include "items/s3/xml.h"

#define ATTEMPTS 6
#define RETRYING_US (10 * G_TIME_SPAN_SECOND)
#define MD5_BYTES 16

static const Backoff BACKOFF = {100, 2000};

static int64_t user_patience_ms = G_MAXINT;

void s3_set_patience(int64_t patience_ms)
{
    user_patience_ms = MIN(patience_ms, G_MAXINT);
}

/* A bucket with Object Lock takes no object or part without a checksum, and this one all servers know. */
static char *content_md5(const S3Request *request)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_MD5);
    guint8 digest[MD5_BYTES];

    g_checksum_update(checksum, request->body, (gssize)request->size);
    g_checksum_get_digest(checksum, digest, &(gsize){sizeof digest});
    return g_base64_encode(digest, sizeof digest);
}

static GPtrArray *headers_of(const S3Request *request)
{
    GPtrArray *headers = http_headers_new();
    g_autofree char *checksum = strcmp(request->method, "PUT") == 0 ? content_md5(request) : NULL;

    http_headers_add(headers, "content-type", request->body ? "application/octet-stream" : NULL);
    http_headers_add(headers, "content-md5", checksum);
    for (const char *const *line = request->headers; *line; line++)
        g_ptr_array_add(headers, g_strdup(*line));
    return headers;
}

/* Of an error's document only the code and the message are repeated: the rest may quote the request. */
static bool judge(const S3Request *request, const HttpReply *reply, Error **error)
{
    bool success = reply->status / 100 == 2;
    g_autoptr(json_t) said = !success || request->result ? xml_flatten(reply->body) : NULL;
    const char *code = xml_text(said, "Code", 0);
    const char *message = xml_text(said, "Message", 0);
    const char *region = context_string(reply->headers, "x-amz-bucket-region");

    if (success && (!request->result || xml_text(said, request->result, 0)))
        return true;
    if (success && !code)
        return error_set(error, ERROR_DISCONNECTED, "the object store's answer to %s broke off",
                         request->method);
    if (reply->status == 404 || g_strcmp0(code, "NoSuchUpload") == 0)
        return error_set(error, ERROR_NOT_FOUND, "no such %s",
                         g_strcmp0(code, "NoSuchBucket") == 0 ? "bucket" : "object");
    g_autoptr(GString) text = g_string_new(code && message ? message : NULL);

    g_string_append_printf(text, "%s(HTTP %ld%s%s)", text->len ? " " : "", reply->status, code ? " " : "",
                           code ? code : "");
    if (http_is_passing(reply->status, code))
        return error_set(error, ERROR_DISCONNECTED, "the object store is busy or failing: %s", text->str);
    if (region && strcmp(region, s3_region()) != 0)
        g_string_append_printf(text, "; set AWS_REGION to %s", region);
    else if (reply->status / 100 == 3)
        g_string_append(text, "; redirects are not followed, so check AWS_ENDPOINT_URL");
    else if (reply->status == 403)
        g_string_append(text, "; check the AWS_* credentials, and what they may do in this bucket");
    return error_set(error, ERROR_FAILED, "the object store refused %s: %s", request->method, text->str);
}

/* By the server's clock, temporary credentials may end sooner than by ours. A reply to HEAD has no code. */
static bool says_expired(const S3Request *request, const HttpReply *reply)
{
    return reply->status / 100 == 4 && (strstr(reply->body->str, "ExpiredToken") ||
                                        (reply->status == 400 && strcmp(request->method, "HEAD") == 0));
}

static bool attempt_once(const S3Request *request, const char *url, HttpReply *reply, bool *expired,
                         Error **error)
{
    g_autoptr(Credentials) credentials = credentials_current(error);

    reply->status = 0;
    if (!credentials)
        return false;
    g_autoptr(GPtrArray) headers = headers_of(request);
    /* A server may take its time over storing a body. */
    HttpRequest sent = {request->method, url,           headers,
                        request->body,   request->size, .patience_ms = request->body ? 0 : user_patience_ms};

    sign_request(&sent, credentials, "s3");
    if (!http_exchange(&sent, "the object store", reply, error))
        return false;
    *expired = credentials->expires_us && says_expired(request, reply);
    return judge(request, reply, error);
}

bool s3_send(const S3Request *request, HttpReply *reply, Error **error)
{
    g_auto(HttpReply) unwanted = {0};
    g_autofree char *address = s3_url(request->path, request->of_bucket, error);
    int64_t deadline_us =
        g_get_monotonic_time() + MIN(RETRYING_US, user_patience_ms * G_TIME_SPAN_MILLISECOND);

    reply = reply ? reply : &unwanted;
    reply->status = 0;
    if (!address)
        return false;
    g_autofree char *url = g_strjoin("?", address, request->query, NULL);

    for (int attempt = 1;; attempt++) {
        g_autoptr(Error) cause = NULL;
        bool expired = false;

        if (attempt_once(request, url, reply, &expired, &cause))
            return true;
        if (expired)
            credentials_forget();
        if (!(expired || error_is(cause, ERROR_DISCONNECTED)) || attempt == ATTEMPTS ||
            g_get_monotonic_time() > deadline_us) {
            error_prefix(&cause, "%s: ", request->path);
            return error_pass(error, &cause);
        }
        g_usleep((gulong)backoff_ms(BACKOFF, attempt) * 1000);
    }
}
