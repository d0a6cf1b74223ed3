/* Creating the repository and bringing it up to date. Safe when many processes do it at once. */
#pragma once

#include "repo/repo.h"

typedef enum {
    MIGRATE_NEVER,    /* only check */
    MIGRATE_AUTO,     /* add what is missing, but change no table that Spring made */
    MIGRATE_EXPLICIT, /* also index Spring's own tables, concurrently */
} MigrateMode;

/* The version that this program needs. */
int migrate_latest(void);

/* `before`, if not NULL, gets the version that was found: 0 for none. */
bool migrate(Repo *repo, MigrateMode mode, int *before, Error **error);
