#include "worker/http/listener.h"

#include <errno.h>
#include <netdb.h>
#include <unistd.h>

typedef struct addrinfo Address;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Address, freeaddrinfo)

static Address *resolve(const char *given, Error **error)
{
    g_autofree char *uri = g_strconcat(strchr(given, ':') ? "http://" : "http://:", given, NULL);
    g_autofree char *host = NULL;
    Address *found = NULL;
    int port = -1;

    if (strchr(given, '/') ||
        !g_uri_split(uri, G_URI_FLAGS_NONE, NULL, NULL, &host, &port, NULL, NULL, NULL, NULL) || port < 0) {
        error_raise(error, ERROR_USAGE,
                    "--http: \"%s\" is not a port or HOST:PORT, such as 8080 or 0.0.0.0:8080", given);
        return NULL;
    }
    int failure = getaddrinfo(*host && strcmp(host, "localhost") != 0 ? host : "127.0.0.1", DB_LONG(port),
                              &(Address){.ai_socktype = SOCK_STREAM}, &found);

    if (failure)
        error_raise(error, ERROR_USAGE, "--http: %s: %s", host, gai_strerror(failure));
    return found;
}

static bool is_loopback(const struct sockaddr *address)
{
    const struct sockaddr_in *four = (const void *)address;
    const struct sockaddr_in6 *six = (const void *)address;

    return address->sa_family == AF_INET6
               ? IN6_IS_ADDR_LOOPBACK(&six->sin6_addr)
               : ntohl(four->sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

static bool check_token(const char *token, const Address *address, Error **error)
{
    if (token)
        return g_regex_match_simple("^[!-~]+\\z", token, G_REGEX_RAW, 0) ||
               error_set(error, ERROR_USAGE,
                         "--http-token: a token is printable ASCII, without spaces or line breaks");
    return is_loopback(address->ai_addr) ||
           error_set(error, ERROR_USAGE,
                     "--http: anyone who reaches that address could launch jobs; set TRANCHE_HTTP_TOKEN, "
                     "such as to the output of `openssl rand -hex 16`, or listen on 127.0.0.1");
}

int listener_open(const Config *config, Error **error)
{
    g_autoptr(Address) address = resolve(config->given.http, error);

    if (!address || !check_token(config->given.http_token, address, error))
        return -1;
    int listener = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    if (listener >= 0 && setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(listener, address->ai_addr, address->ai_addrlen) == 0 && listen(listener, SOMAXCONN) == 0)
        return listener;
    error_raise(error, ERROR_FAILED, "--http: cannot listen on %s: %s", config->given.http,
                g_strerror(errno));
    if (listener >= 0)
        close(listener);
    return -1;
}

char *listener_url(int listener)
{
    struct sockaddr_storage address;
    socklen_t len = sizeof address;
    char host[NI_MAXHOST] = "";
    char port[NI_MAXSERV] = "";

    if (getsockname(listener, (struct sockaddr *)&address, &len) == 0)
        getnameinfo((struct sockaddr *)&address, len, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV);
    return g_strdup_printf(strchr(host, ':') ? "http://[%s]:%s/" : "http://%s:%s/", host, port);
}
