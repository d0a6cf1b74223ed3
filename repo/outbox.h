/* Messages that were stored with the change that caused them, and wait to be published. */
#pragma once

#include "repo/repo.h"

/* Reserves the oldest for `reserve_ms`, with no transaction left open. Returns a list of objects with "id",
 * "kind" and "facts". With `states`, an execution's end also has its detailed "state", which saves a round
 * trip for each. */
json_t *outbox_take(Repo *repo, int most, int64_t reserve_ms, bool states, Error **error);

/* Reserves them for longer. If that fails, they may be published twice. */
void outbox_renew(Repo *repo, const json_t *taken, int64_t reserve_ms);

/* Once they are published. */
bool outbox_delete(Repo *repo, const json_t *taken, Error **error);
