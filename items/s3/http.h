/* One HTTP exchange. Any thread: each keeps its own connections. */
#pragma once

#include "core/json.h"

typedef struct {
    const char *method;
    const char *url;    /* escaped; without a scheme it is https */
    GPtrArray *headers; /* of "name: value", with names in lower case */
    const void *body;   /* or NULL */
    size_t size;
    bool direct;         /* never through a proxy */
    int64_t patience_ms; /* unless 0, shortens the 30 s for which the server may be silent, to 5 s at least */
} HttpRequest;

typedef struct {
    long status; /* 0 if nothing came */
    GString *body;
    Context *headers; /* names in lower case */
} HttpReply;

void http_reply_clear(HttpReply *reply);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HttpReply, http_reply_clear)

GPtrArray *http_headers_new(void);

/* Does nothing if `value` is NULL. */
void http_headers_add(GPtrArray *headers, const char *name, const char *value);

/* Fills `reply`, which is zeroed or was used before. Fails only if no whole reply came: with
 * ERROR_DISCONNECTED, saying that `server` is away, if another try may do better. */
bool http_exchange(const HttpRequest *request, const char *server, HttpReply *reply, Error **error);

/* Whether a status, or the code in an AWS error's document (may be NULL), asks for another try. */
bool http_is_passing(long status, const char *code);

/* A URL taken apart as it will be sent. */
typedef struct {
    char *scheme, *host;
    char *port; /* NULL if it is the scheme's own */
    char *path;
    char *query; /* or NULL */
} HttpUrl;

/* Gives false if it is no URL. */
bool http_url_parse(const char *url, HttpUrl *parts);
void http_url_clear(HttpUrl *parts);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HttpUrl, http_url_clear)
