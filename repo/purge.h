/* Removing old history: the executions, steps and rejects of instances that completed or were abandoned. What
 * keeps a file or a request from counting twice stays. Several processes may do it at once. */
#pragma once

#include "repo/repo.h"

typedef struct {
    int64_t age_ms; /* since an instance's last execution ended */
    bool spring;    /* also what Spring applications ran */

    /* Start at zero. */
    int64_t instances, executions, rejects;
    int64_t after_id;
    bool done;
} Purge;

/* One short transaction. Call it until the purge is `done`. */
bool purge_some(Repo *repo, Purge *purge, Error **error);
