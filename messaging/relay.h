/* Publishes the outbox, on a thread of its own. */
#pragma once

#include "messaging/bus.h"
#include "repo/ledger.h"

typedef struct Relay Relay;

/* Takes over the ledger, which is one in PostgreSQL. */
Relay *relay_open(const Bus *bus, Ledger *ledger);

/* Publishes what is left, if the servers are there. */
void relay_close(Relay *relay);

/* There may be something to publish. Any thread. */
void relay_wake(Relay *relay);
