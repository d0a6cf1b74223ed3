/* Being known to be alive, and acting on those who are not. */
#pragma once

#include "repo/repo.h"

typedef struct {
    int64_t worker_id; /* 0 until the first heartbeat */
    const char *name;
    int slots;
    bool serves; /* false for a `run` */
    int64_t lease_ms;
} Presence;

/* Processes that give the same text here see the same local files. Any thread. */
const char *presence_view(void);

/* The process counts as dead as soon as this connection is gone. Returns an object that has, under each epoch
 * that the process owns, whether that should stop. */
json_t *presence_beat(Repo *repo, Presence *presence, Error **error);

/* The same, and says which of the process's work waits for a lock: by epoch, a "reason" and "since". */
json_t *presence_report(Repo *repo, Presence *presence, json_t *blocked, Error **error);

void presence_leave(Repo *repo, const Presence *presence);

/* Frees the work of dead workers. Returns an object: "taken", the execution of each piece that was freed;
 * "waiting", how much work waits; "orphaned", executions whose `run` is dead; "overdue", up to `most`
 * executions that have waited longer than `overdue_ms` for a decision, and that no other sweep gives for that
 * long again. The caller keeps `watch`, at first NULL, from one sweep to the next: after an interruption,
 * everyone gets a lease in which to come back. */
json_t *presence_sweep(Repo *repo, int64_t overdue_ms, int most, json_t **watch, Error **error);
