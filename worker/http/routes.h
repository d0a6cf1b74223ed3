/* What the server answers, and the handlers that do it. docs/openapi.json describes the same. */
#pragma once

#include "worker/http/call.h"

/* Sets the call's reply, or fails. */
typedef bool Handler(Call *call, Error **error);

typedef enum {
    ACCESS_OPEN,    /* needs no token, and gets no ledger */
    ACCESS_API,     /* needs the token, and waits for the repository */
    ACCESS_METRICS, /* needs the token, and is answered without a ledger if there is none to be had */
} Access;

typedef struct {
    const char *method;
    const char *path; /* with at most one {placeholder} */
    Handler *handle;
    Access access;
} Route;

/* Ends with {0}. */
extern const Route ROUTES[];

/* Finds the route of a path that is still percent-encoded, and sets the call's subject. If there is none, it
 * sets the reply. */
const Route *route_find(Call *call, const char *path);

Handler jobs_list, jobs_launch;
Handler executions_list, executions_show, executions_stop, executions_restart, executions_abandon;
Handler rejects_list, rejects_download;
Handler monitor_workers, monitor_metrics, monitor_health, monitor_readiness;
Handler console_serve;

/* Shared by handlers: 202, with the summary of an execution that was just made. */
bool executions_reply_accepted(Call *call, int64_t id);

/* Shared by handlers: overview_jobs for some of the catalog's jobs. */
json_t *jobs_figures(const Call *call, const GPtrArray *jobs, Error **error);
