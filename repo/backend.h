/* A server's session, as another connection can find it. */
#pragma once

#include "repo/db.h"

typedef struct {
    char *conninfo;
    DbUse use;
    int64_t pid; /* the server's own, also behind a pooler */
} Backend;

/* It outlives the connection. Any thread. */
Backend *db_backend(const Db *db);
void backend_free(void *backend);

/* Asks over a connection of its own which lock the session waits for, and who is in its way. Sets *reason to
 * that in words, to be freed with g_free, or to NULL if it waits for none. */
bool backend_blocker(const Backend *backend, char **reason, Error **error);
