/* The bookkeeping that a step keeps in a database other than the repository's, so that each of its
 * transactions there takes effect once: a fence, and the last entry that was committed. */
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
} Remote;

/* Fences off earlier epochs and ends their transactions. Returns the last entry of each part that has one, as
 * an object keyed by part. */
json_t *remote_take(const Remote *remote, Error **error);

/* First in a transaction: makes it findable by remote_take. */
bool remote_enter(const Remote *remote, Error **error);

/* Last in a transaction. ERROR_FENCED if a later epoch has taken the part. */
bool remote_store(const Remote *remote, const json_t *entry, Error **error);

/* Once the repository has the last entry and the work is over. */
bool remote_forget(const Remote *remote, Error **error);
