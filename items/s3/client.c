/* libcurl signs. Before 8.3 it signs the path and the query just as they are given, and before 8.0 it does
 * not send the body's digest, so requests reach it in canonical form and with that header. */
#include "items/s3/client.h"

#include "core/backoff.h"
#include "items/s3/address.h"
#include "items/s3/xml.h"

#include <curl/curl.h>

#define ATTEMPTS 6
#define RETRYING_US (10 * G_TIME_SPAN_SECOND)
#define CONNECT_TIMEOUT_S 5L
#define SILENCE_TIMEOUT_S 30L
/* Far more than any request asks for. */
#define REPLY_MAX_BYTES ((size_t)64 << 20)

static const Backoff BACKOFF = {100, 2000};

typedef struct curl_slist HeaderList;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HeaderList, curl_slist_free_all)

void s3_reply_clear(S3Reply *reply)
{
    if (reply->body)
        g_string_free(reply->body, TRUE);
    json_decref(reply->headers);
}

/* The thread's handle, with its open connections and no options. */
static CURL *fresh_handle(void)
{
    static GPrivate own = G_PRIVATE_INIT(curl_easy_cleanup);
    static GMutex starting; /* the first handle starts the library */

    if (!g_private_get(&own)) {
        g_mutex_lock(&starting);
        g_private_set(&own, curl_easy_init());
        g_mutex_unlock(&starting);
    }
    if (!g_private_get(&own))
        g_error("libcurl did not start");
    curl_easy_reset(g_private_get(&own));
    return g_private_get(&own);
}

static size_t on_body(char *bytes, size_t size G_GNUC_UNUSED, size_t count, void *data)
{
    GString *body = data;

    return g_string_append_len(body, bytes, (gssize)count)->len <= REPLY_MAX_BYTES ? count : 0;
}

static HeaderList *add_header(HeaderList *list, const char *name, const char *value)
{
    g_autofree char *line = value ? g_strconcat(name, ": ", value, NULL) : NULL;

    return line ? curl_slist_append(list, line) : list;
}

static HeaderList *headers_of(const S3Request *request)
{
    g_autofree char *digest = g_compute_checksum_for_data(G_CHECKSUM_SHA256, request->body, request->size);
    HeaderList *list = add_header(NULL, "x-amz-content-sha256", digest);

    list = add_header(list, "x-amz-security-token", s3_variable("AWS_SESSION_TOKEN"));
    list = add_header(list, "content-type", request->body ? "application/octet-stream" : NULL);
    for (const char *const *line = request->headers; *line; line++)
        list = curl_slist_append(list, *line);
    return list;
}

static bool set_account(CURL *curl, const char *path, Error **error)
{
    const char *id = s3_variable("AWS_ACCESS_KEY_ID");
    const char *secret = s3_variable("AWS_SECRET_ACCESS_KEY");
    g_autofree char *scope = g_strdup_printf("aws:amz:%s:s3", s3_region());

    if (!id || !secret)
        return error_set(error, ERROR_FAILED,
                         "%s: there are no credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
                         path);
    curl_easy_setopt(curl, CURLOPT_AWS_SIGV4, scope);
    curl_easy_setopt(curl, CURLOPT_USERNAME, id);
    curl_easy_setopt(curl, CURLOPT_PASSWORD, secret);
    if (s3_variable("AWS_CA_BUNDLE"))
        curl_easy_setopt(curl, CURLOPT_CAINFO, s3_variable("AWS_CA_BUNDLE"));
    return true;
}

/* Redirects are not followed: they would take the session's token to another host. */
static void set_request(CURL *curl, const S3Request *request, const char *url, const HeaderList *headers)
{
    g_autofree char *whole = g_strjoin("?", url, request->query, NULL);

    curl_easy_setopt(curl, CURLOPT_URL, whole);
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_DEFAULT_PROTOCOL, "https");
    curl_easy_setopt(curl, CURLOPT_NOBODY, (long)(strcmp(request->method, "HEAD") == 0));
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "tranche/" TRANCHE_VERSION);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, CONNECT_TIMEOUT_S);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, SILENCE_TIMEOUT_S);
    curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, 256L << 10);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
    if (request->body) {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->size);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->body);
    }
}

static CURLcode perform(CURL *curl, S3Reply *reply)
{
    reply->body = reply->body ? g_string_truncate(reply->body, 0) : g_string_new(NULL);
    json_decref(reply->headers);
    reply->headers = json_object();
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, reply->body);
    CURLcode code = curl_easy_perform(curl);

    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply->status);
    for (struct curl_header *each = NULL; (each = curl_easy_nextheader(curl, CURLH_HEADER, -1, each));) {
        g_autofree char *name = g_ascii_strdown(each->name, -1);

        context_set_string(reply->headers, name, each->value);
    }
    return code;
}

static bool transport_error(const S3Request *request, CURLcode code, Error **error)
{
    switch (code) {
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_URL_MALFORMAT:
    case CURLE_BAD_FUNCTION_ARGUMENT:
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
    case CURLE_WRITE_ERROR:
        return error_set(error, ERROR_FAILED, "%s: %s; check AWS_ENDPOINT_URL, AWS_REGION and AWS_CA_BUNDLE",
                         request->path, curl_easy_strerror(code));
    default:
        return error_set(error, ERROR_DISCONNECTED, "%s: the object store is away (%s)", request->path,
                         curl_easy_strerror(code));
    }
}

static bool is_passing(long status, const char *code)
{
    static const char *const codes[] = {"RequestTimeout", "InternalError", "SlowDown", "ServiceUnavailable",
                                        NULL};

    return status == 408 || status == 429 || (status >= 500 && status != 501) ||
           (code && g_strv_contains(codes, code));
}

/* Of an error's document only the code and the message are repeated: the rest may quote the request. */
static bool judge(const S3Request *request, const S3Reply *reply, Error **error)
{
    bool success = reply->status / 100 == 2;
    /* Completing an upload can fail after its status has been sent. */
    g_autoptr(json_t) said =
        !success || strcmp(request->method, "POST") == 0 ? xml_flatten(reply->body) : NULL;
    const char *code = xml_text(said, "Code", 0);
    const char *message = xml_text(said, "Message", 0);
    const char *region = context_string(reply->headers, "x-amz-bucket-region");

    if (success && !code)
        return true;
    if (reply->status == 404)
        return error_set(error, ERROR_NOT_FOUND, "%s: no such %s", request->path,
                         g_strcmp0(code, "NoSuchBucket") == 0 ? "bucket" : "object");
    g_autoptr(GString) text = g_string_new(code && message ? message : NULL);

    g_string_append_printf(text, "%s(HTTP %ld%s%s)", text->len ? " " : "", reply->status, code ? " " : "",
                           code ? code : "");
    if (is_passing(reply->status, code))
        return error_set(error, ERROR_DISCONNECTED, "%s: the object store is busy or failing: %s",
                         request->path, text->str);
    if (region && strcmp(region, s3_region()) != 0)
        g_string_append_printf(text, "; set AWS_REGION to %s", region);
    else if (reply->status / 100 == 3)
        g_string_append(text, "; redirects are not followed, so check AWS_ENDPOINT_URL");
    else if (reply->status == 403)
        g_string_append(text, "; check the AWS_* credentials, and what they may do in this bucket");
    return error_set(error, ERROR_FAILED, "%s: the object store refused %s: %s", request->path,
                     request->method, text->str);
}

bool s3_send(const S3Request *request, S3Reply *reply, Error **error)
{
    g_auto(S3Reply) unwanted = {0};
    g_autofree char *url = s3_url(request->path, request->of_bucket, error);
    CURL *curl = fresh_handle();
    int64_t deadline_us = g_get_monotonic_time() + RETRYING_US;

    reply = reply ? reply : &unwanted;
    reply->status = 0;
    if (!url || !set_account(curl, request->path, error))
        return false;
    g_autoptr(HeaderList) headers = headers_of(request);

    set_request(curl, request, url, headers);
    for (int attempt = 1;; attempt++) {
        g_autoptr(Error) cause = NULL;
        CURLcode code = perform(curl, reply);

        if (code == CURLE_OK ? judge(request, reply, &cause) : transport_error(request, code, &cause))
            return true;
        if (!error_is(cause, ERROR_DISCONNECTED) || attempt == ATTEMPTS ||
            g_get_monotonic_time() > deadline_us)
            return error_pass(error, &cause);
        g_usleep((gulong)backoff_ms(BACKOFF, attempt) * 1000);
    }
}
