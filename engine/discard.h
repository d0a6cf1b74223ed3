/* Removing what a load staged, by its stored plan: the job's file may have changed since. */
#pragma once

#include "items/host.h"
#include "repo/repo.h"

/* `host` supplies the connections; its `transaction` is not used. */
bool discard_load(Host *host, const char *load_id, const json_t *plan, Error **error);

bool discard_instance(Repo *repo, int64_t instance_id, Error **error);
