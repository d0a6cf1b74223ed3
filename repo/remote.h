/* The bookkeeping that a step keeps in a database other than the repository's, so that each of its
 * transactions there takes effect once: a fence, and the entries that were committed. An entry is an object
 * whose "number" rises within its part. They outlast the step, since the repository may yet lose its own. */
#pragma once

#include "repo/repo.h"

#define REMOTE_WHOLE_STEP (-1) /* the part of a task, and of publishing */
#define REMOTE_ALL_PARTS (-2)

typedef struct {
    Db *db;
    const char *schema;
    const char *load_id;
    int part;
    int64_t epoch;
    const char *connection; /* its name */
} Remote;

/* Fences off earlier epochs and ends their transactions. Returns the last entry of each part that has one, as
 * an object keyed by part. Sets *latest to the greatest epoch there: if that is a later one, the take has
 * failed. */
json_t *remote_take(const Remote *remote, int64_t *latest, Error **error);

/* The first entry of a part that is still kept and has a greater number than `after`, or else `last`. */
json_t *remote_next(const Remote *remote, int part, int64_t after, json_t *last, Error **error);

/* Whether some part of a load was ever taken there, and whether one has an entry. */
bool remote_knows(const Remote *remote, const char *load_id, bool *taken, bool *committed, Error **error);

/* First in a transaction: makes it findable by remote_take. */
bool remote_enter(const Remote *remote, Error **error);

/* Last in a transaction. ERROR_FENCED if a later epoch has taken the part. */
bool remote_store(const Remote *remote, const json_t *entry, Error **error);

/* Once the step has completed: lets the load's entries expire, and removes those of others that have. */
bool remote_end(const Remote *remote, Error **error);
