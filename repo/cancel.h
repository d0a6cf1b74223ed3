/* Cancels a connection's statements from a thread of its own. That takes a new connection to the server, for
 * which libpq would keep the caller waiting for minutes if the server is silent. Any thread. */
#pragma once

#include <libpq-fe.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Canceller Canceller;

Canceller *canceller_new(PGconn *conn);
void canceller_free(Canceller *canceller);

/* Does nothing while an earlier request is on its way. */
void canceller_send(Canceller *canceller);

/* False if a request is still on its way after `timeout_ms`. */
bool canceller_wait(Canceller *canceller, int64_t timeout_ms);
