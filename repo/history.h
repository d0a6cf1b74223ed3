/* Looking back: executions and their rejects. */
#pragma once

#include "repo/repo.h"

typedef struct {
    const char *job;   /* or NULL */
    bool running;      /* only those that are not over */
    int64_t before_id; /* 0: from the newest */
    int64_t most;
    const char *status; /* or NULL */
} HistoryFilter;

/* The ids of executions, as int64_t, newest first. */
GArray *history_executions(Repo *repo, const HistoryFilter *filter, Error **error);

/* Any part may be NULL but source, reason, kind and step. */
typedef struct {
    const char *source;
    int64_t line;
    const char *column, *reason, *kind, *sqlstate;
    const char *step;
    const char *raw; /* the original bytes */
    size_t raw_len;
} StoredReject;

/* Calls `visit` for each reject that stands for an execution's instance, in input order, without holding them
 * all in memory. `step` may be NULL. */
bool history_rejects(Repo *repo, int64_t execution_id, const char *step,
                     void (*visit)(const StoredReject *reject, void *data), void *data, Error **error);

/* Some of the same rejects, as a list in the form of stored_reject_to_json. */
json_t *history_reject_page(Repo *repo, int64_t execution_id, int64_t offset, int64_t most, Error **error);

/* The same rejects by cause: a list of objects with count, kind, sqlstate, column, and the source, line and
 * reason of the first. */
json_t *history_reject_groups(Repo *repo, int64_t execution_id, const char *step, Error **error);

/* For each step that has such rejects, what they need to load again: the "text" that precedes them, and their
 * "encoding" unless it is UTF-8. */
json_t *history_reject_headers(Repo *repo, int64_t execution_id, Error **error);

/* The newest files that were loaded, in whole or in part, as a list of objects. `job`, and `name` which is a
 * part of theirs, may be NULL. */
json_t *history_files(Repo *repo, const char *job, const char *name, int64_t most, Error **error);

/* Bytes of `raw` that are not UTF-8 are replaced. */
json_t *stored_reject_to_json(const StoredReject *reject);
