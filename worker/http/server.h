/* A worker's HTTP side: the API, the probes, the metrics and the console. */
#pragma once

#include "worker/config.h"
#include "worker/desk.h"

typedef struct Http Http;

/* Listens at once, so that probes are answered while the worker waits for its servers. The API opens with the
 * first http_report; the desk must be complete by then. */
Http *http_open(const Config *config, const Desk *desk, Error **error);

/* Waits for the calls in hand. */
void http_close(Http *http);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Http, http_close)

typedef enum {
    CONDITION_NO_DATABASE,
    CONDITION_NO_CONNECTION, /* PostgreSQL is up, but has none to spare */
    CONDITION_HELD_UP,       /* by a message that cannot be acted on yet */
    CONDITION_NO_BROKER,
    CONDITION_ENDING,
    CONDITION_READY,
} Condition;

/* A report holds for one lease. After that, the worker counts as stuck on its database. */
void http_report(Http *http, Condition condition);
