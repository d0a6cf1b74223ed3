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

/* Says why the worker is not ready, in a static string, or NULL if it is. That holds for one lease. */
void http_report(Http *http, const char *hindrance);
