#include "items/s3/http.h"

#include "core/log.h"
#include "items/s3/address.h"

#include <curl/curl.h>

#define CONNECT_TIMEOUT_S 5L
#define SILENCE_TIMEOUT_S 30L
#define SILENCE_NOTICE_S 3
/* Far more than any request asks for. */
#define REPLY_MAX_BYTES ((size_t)64 << 20)

typedef struct curl_slist HeaderList;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HeaderList, curl_slist_free_all)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURLU, curl_url_cleanup)

void http_reply_clear(HttpReply *reply)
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

typedef struct {
    const char *server, *url;
    curl_off_t bytes;
    int64_t moved_us;
    bool logged;
} Silence;

static int on_progress(void *data, curl_off_t to_receive G_GNUC_UNUSED, curl_off_t received,
                       curl_off_t to_send G_GNUC_UNUSED, curl_off_t sent)
{
    Silence *silence = data;
    int64_t now_us = g_get_monotonic_time();

    if (received + sent != silence->bytes) {
        silence->bytes = received + sent;
        silence->moved_us = now_us;
    } else if (!silence->logged && now_us - silence->moved_us >= SILENCE_NOTICE_S * G_TIME_SPAN_SECOND) {
        g_auto(HttpUrl) url = {0};

        silence->logged = true;
        if (http_url_parse(silence->url, &url))
            log_warn("waiting: %s at %s%s%s has not answered for %d s", silence->server, url.host,
                     url.port ? ":" : "", url.port ? url.port : "", SILENCE_NOTICE_S);
    }
    return 0;
}

GPtrArray *http_headers_new(void)
{
    return g_ptr_array_new_with_free_func(g_free);
}

/* A line end in a value would start another header. */
void http_headers_add(GPtrArray *headers, const char *name, const char *value)
{
    if (value)
        g_ptr_array_add(headers, g_strdelimit(g_strconcat(name, ": ", value, NULL), "\r\n", ' '));
}

/* Redirects are not followed: they would take the session's token to another host. */
static void set_request(CURL *curl, const HttpRequest *request, const HeaderList *headers)
{
    curl_easy_setopt(curl, CURLOPT_URL, request->url);
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_DEFAULT_PROTOCOL, "https");
    curl_easy_setopt(curl, CURLOPT_NOBODY, (long)(strcmp(request->method, "HEAD") == 0));
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "tranche/" TRANCHE_VERSION);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, CONNECT_TIMEOUT_S);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME,
                     request->patience_ms
                         ? (long)CLAMP(request->patience_ms / 1000, CONNECT_TIMEOUT_S, SILENCE_TIMEOUT_S)
                         : SILENCE_TIMEOUT_S);
    curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, 256L << 10);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
    if (s3_variable("AWS_CA_BUNDLE"))
        curl_easy_setopt(curl, CURLOPT_CAINFO, s3_variable("AWS_CA_BUNDLE"));
    if (request->direct)
        curl_easy_setopt(curl, CURLOPT_NOPROXY, "*");
    if (request->body) {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->size);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->body);
    }
}

static CURLcode perform(CURL *curl, HttpReply *reply)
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

static bool transport_error(const char *server, CURLcode code, Error **error)
{
    switch (code) {
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_URL_MALFORMAT:
    case CURLE_BAD_FUNCTION_ARGUMENT:
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
    case CURLE_WRITE_ERROR:
        return error_set(error, ERROR_FAILED,
                         "%s cannot be used (%s); check AWS_ENDPOINT_URL, AWS_REGION and AWS_CA_BUNDLE",
                         server, curl_easy_strerror(code));
    default:
        return error_set(error, ERROR_DISCONNECTED, "%s is away (%s)", server, curl_easy_strerror(code));
    }
}

bool http_exchange(const HttpRequest *request, const char *server, HttpReply *reply, Error **error)
{
    CURL *curl = fresh_handle();
    g_autoptr(HeaderList) headers = NULL;
    Silence silence = {server, request->url, .moved_us = g_get_monotonic_time()};

    for (guint i = 0; i < request->headers->len; i++)
        headers = curl_slist_append(headers, request->headers->pdata[i]);
    set_request(curl, request, headers);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &silence);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    CURLcode code = perform(curl, reply);

    return code == CURLE_OK || transport_error(server, code, error);
}

bool http_is_passing(long status, const char *code)
{
    static const char *const codes[] = {
        "RequestTimeout", "InternalError",         "SlowDown", "ServiceUnavailable",
        "Throttling",     "IDPCommunicationError", NULL};

    return status == 408 || status == 429 || (status >= 500 && status != 501) ||
           (code && g_strv_contains(codes, code));
}

static char *url_part(CURLU *url, CURLUPart which)
{
    char *part = NULL;

    curl_url_get(url, which, &part, CURLU_NO_DEFAULT_PORT);
    char *copy = g_strdup(part);

    curl_free(part);
    return copy;
}

bool http_url_parse(const char *url, HttpUrl *parts)
{
    g_autoptr(CURLU) parsed = curl_url();

    if (curl_url_set(parsed, CURLUPART_URL, url, CURLU_DEFAULT_SCHEME) != CURLUE_OK)
        return false;
    *parts = (HttpUrl){url_part(parsed, CURLUPART_SCHEME), url_part(parsed, CURLUPART_HOST),
                       url_part(parsed, CURLUPART_PORT), url_part(parsed, CURLUPART_PATH),
                       url_part(parsed, CURLUPART_QUERY)};
    return parts->scheme && parts->host && parts->path;
}

void http_url_clear(HttpUrl *parts)
{
    g_free(parts->scheme);
    g_free(parts->host);
    g_free(parts->port);
    g_free(parts->path);
    g_free(parts->query);
}
