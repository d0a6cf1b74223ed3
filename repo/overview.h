/* The cluster at a glance. None of these takes longer as the history grows. The caller owns the results. */
#pragma once

#include "repo/repo.h"

/* The living processes, each with the work in its slots. */
json_t *overview_workers(Repo *repo, Error **error);

/* An object of numbers: workers, slots, slots_busy, queue_depth, queue_age_seconds, outbox_depth and
 * outbox_lag_seconds. */
json_t *overview_load(Repo *repo, Error **error);

/* For each of a list of job names: "running" and "waiting", which count executions; "last", the last one that
 * ended; and "completed_at", in seconds since 1970. The last two may be null. */
json_t *overview_jobs(Repo *repo, json_t *names, Error **error);

/* What first brought a request that has been answered, or "". Free it with g_free. */
char *overview_request_origin(Repo *repo, const char *request_id, Error **error);
