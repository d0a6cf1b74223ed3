/* A circuit breaker for each connection string. To find that a server is silent takes a whole
 * `connect_timeout`, which the work that waits for it must not spend again and again in slots that other work
 * needs. Any thread. */
#pragma once

#include "repo/db.h"

/* db_open_for, but while the server is known to be silent it fails at once, and a thread of its own tries. */
Db *breaker_open(const char *conninfo, DbUse use, Error **error);
