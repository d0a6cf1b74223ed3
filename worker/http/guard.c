#include "worker/http/guard.h"

#define DIGEST_BYTES 32

static bool is_ours(const Config *config, const char *authority)
{
    g_autofree char *uri = g_strconcat("http://", authority, NULL);
    g_autofree char *host = NULL;
    g_auto(GStrv) listed = g_strsplit(config->given.http_hosts ? config->given.http_hosts : "", ",", -1);

    if (!g_uri_split_network(uri, G_URI_FLAGS_NONE, NULL, &host, NULL, NULL))
        return false;
    for (char **name = listed; *name; name++) {
        if (g_pattern_match_simple(g_strstrip(*name), host) || g_ascii_strcasecmp(*name, host) == 0)
            return true;
    }
    /* Nobody can point an address somewhere else. */
    return g_hostname_is_ip_address(host) || g_ascii_strcasecmp(host, "localhost") == 0 ||
           g_ascii_strcasecmp(host, g_get_host_name()) == 0;
}

static bool is_cross_site(const Call *call, const char *authority)
{
    const char *site = call_header(call, "Sec-Fetch-Site");
    const char *origin = call_header(call, "Origin");
    const char *origin_authority = origin ? strstr(origin, "://") : NULL;

    /* A link that someone follows shows the page to them alone. */
    if (strcmp(call->method, "GET") == 0 && g_strcmp0(call_header(call, "Sec-Fetch-Dest"), "document") == 0)
        return false;
    if (site)
        return strcmp(site, "same-origin") != 0 && strcmp(site, "none") != 0;
    return origin &&
           (!origin_authority || g_ascii_strcasecmp(origin_authority + strlen("://"), authority) != 0);
}

bool guard_check_site(Call *call)
{
    const char *authority = call_header(call, "Host");

    if (authority && !is_ours(call->config, authority)) {
        g_autofree char *reason = g_strdup_printf(
            "the Host \"%s\" is not this worker's; if it should be, list the name in --http-hosts",
            authority);

        return !call_refuse(call, MHD_HTTP_FORBIDDEN, "forbidden", reason);
    }
    return !is_cross_site(call, authority ? authority : "") ||
           !call_refuse(call, MHD_HTTP_FORBIDDEN, "forbidden",
                        "requests from another site's pages are refused");
}

static void digest(const char *text, guint8 bytes[DIGEST_BYTES])
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);

    g_checksum_update(checksum, (const guchar *)text, -1);
    g_checksum_get_digest(checksum, bytes, &(gsize){DIGEST_BYTES});
}

/* The time taken tells nothing of how much was right. */
static bool is_same_secret(const char *offered, const char *token)
{
    guint8 one[DIGEST_BYTES];
    guint8 other[DIGEST_BYTES];
    unsigned difference = 0;

    digest(offered, one);
    digest(token, other);
    for (size_t i = 0; i < DIGEST_BYTES; i++)
        difference |= one[i] ^ other[i];
    return difference == 0;
}

bool guard_check_token(Call *call)
{
    static const char SCHEME[] = "Bearer ";
    const char *token = call->config->given.http_token;
    const char *offered = call_header(call, "Authorization");

    if (!token || (offered && g_ascii_strncasecmp(offered, SCHEME, strlen(SCHEME)) == 0 &&
                   is_same_secret(offered + strlen(SCHEME), token)))
        return true;
    call_refuse(call, MHD_HTTP_UNAUTHORIZED, "unauthorized",
                offered ? "that is not this worker's token; send \"Authorization: Bearer TOKEN\""
                        : "this worker needs its token; send \"Authorization: Bearer TOKEN\"");
    MHD_add_response_header(call->reply, "WWW-Authenticate", "Bearer");
    return false;
}
