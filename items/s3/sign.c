#include "items/s3/sign.h"

#include "items/s3/address.h"

#define ALGORITHM "AWS4-HMAC-SHA256"
#define SHA256_BYTES 32

static int by_name(const void *a, const void *b)
{
    const char *left = *(const char *const *)a;
    const char *right = *(const char *const *)b;
    size_t left_len = strcspn(left, ":");
    size_t right_len = strcspn(right, ":");
    int order = strncmp(left, right, MIN(left_len, right_len));

    return order ? order : (int)left_len - (int)right_len;
}

/* The digest of the canonical request. Lists the signed headers in `names`. */
static char *digest_request(const HttpRequest *request, const HttpUrl *url, const char *body_digest,
                            GString *names)
{
    g_autoptr(GString) text = g_string_new(NULL);

    g_string_printf(text, "%s\n%s\n%s\n", request->method, url->path, url->query ? url->query : "");
    g_ptr_array_sort(request->headers, by_name);
    for (guint i = 0; i < request->headers->len; i++) {
        const char *line = request->headers->pdata[i];
        int len = (int)strcspn(line, ":");

        g_string_append_printf(text, "%.*s:%s\n", len, line, line + len + strlen(": "));
        g_string_append_printf(names, "%s%.*s", i ? ";" : "", len, line);
    }
    g_string_append_printf(text, "\n%s\n%s", names->str, body_digest);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, -1);
}

/* The key is the secret, hashed with each part of the scope in turn. */
static char *signature_of(const char *text, const char *secret, const char *scope)
{
    g_auto(GStrv) parts = g_strsplit(scope, "/", -1);
    g_autofree char *seed = g_strconcat("AWS4", secret, NULL);
    guint8 key[SHA256_BYTES];

    for (char **part = parts; *part; part++) {
        g_autoptr(GHmac) hmac = part == parts ? g_hmac_new(G_CHECKSUM_SHA256, (guchar *)seed, strlen(seed))
                                              : g_hmac_new(G_CHECKSUM_SHA256, key, sizeof key);

        g_hmac_update(hmac, (guchar *)*part, -1);
        g_hmac_get_digest(hmac, key, &(gsize){sizeof key});
    }
    return g_compute_hmac_for_string(G_CHECKSUM_SHA256, key, sizeof key, text, -1);
}

void sign_request(HttpRequest *request, const Credentials *credentials, const char *service)
{
    g_auto(HttpUrl) url = {0};

    if (!http_url_parse(request->url, &url))
        return;
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *moment = g_date_time_format(now, "%Y%m%dT%H%M%SZ");
    g_autofree char *scope = g_strdup_printf("%.8s/%s/%s/aws4_request", moment, s3_region(), service);
    g_autofree char *host = g_strjoin(":", url.host, url.port, NULL);
    g_autofree char *body_digest =
        g_compute_checksum_for_data(G_CHECKSUM_SHA256, request->body, request->size);
    g_autoptr(GString) names = g_string_new(NULL);

    http_headers_add(request->headers, "host", host);
    http_headers_add(request->headers, "x-amz-date", moment);
    http_headers_add(request->headers, "x-amz-content-sha256", body_digest);
    http_headers_add(request->headers, "x-amz-security-token", credentials->token);

    g_autofree char *digest = digest_request(request, &url, body_digest, names);
    g_autofree char *text = g_strjoin("\n", ALGORITHM, moment, scope, digest, NULL);
    g_autofree char *signature = signature_of(text, credentials->secret, scope);

    g_ptr_array_add(request->headers, g_strdup_printf("authorization: " ALGORITHM
                                                      " Credential=%s/%s, SignedHeaders=%s, Signature=%s",
                                                      credentials->id, scope, names->str, signature));
}
