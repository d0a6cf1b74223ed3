/* One request and its reply, as a handler sees them. */
#pragma once

#include "worker/config.h"
#include "worker/desk.h"

#include <microhttpd.h>

typedef struct {
    const Config *config;
    const Desk *desk;
    const char *hindrance; /* why the worker is not ready, or NULL */
    bool stuck;            /* its heartbeat neither succeeds nor fails */
    Ledger *ledger;        /* if the route asks for one */

    struct MHD_Connection *connection;
    const char *method;
    GString *body;
    char *subject; /* what stands in the path for the route's {placeholder} */
    json_t *query;

    unsigned status;
    struct MHD_Response *reply;
} Call;

void call_free(Call *call);

/* NULL if the request has no such header. */
const char *call_header(const Call *call, const char *name);

/* Fills `query`. It and the calls below fail with ERROR_USAGE. */
bool call_read_query(Call *call, Error **error);

/* The query, or the body, checked against a table and with its defaults. No body counts as {}. */
json_t *call_query(const Call *call, const Setting *settings, Error **error);
json_t *call_body(const Call *call, Error **error);

/* The subject as an execution's id. */
bool call_execution_id(const Call *call, int64_t *id, Error **error);

/* Each of these sets the reply and returns true. call_reply_json takes over `value`, and returns false for
 * NULL, so that it can be given the result of a call that may fail. */
bool call_reply(Call *call, unsigned status, const char *type, struct MHD_Response *reply);
bool call_reply_text(Call *call, const char *type, const char *text);
bool call_reply_json(Call *call, unsigned status, json_t *value);
bool call_refuse(Call *call, unsigned status, const char *code, const char *reason);
/* Tells the client to try again, whatever the kind of the error. */
bool call_unavailable(Call *call, const Error *cause);

/* Replies with the status that an error stands for. `execution_id` is the one in the way, or 0. */
bool call_fail(Call *call, const Error *cause, int64_t execution_id);
