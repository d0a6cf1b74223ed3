/* The thread in every worker that makes up for whatever was lost: workers, messages, and `run` processes. */
#pragma once

#include "messaging/relay.h"
#include "worker/slots/pool.h"

typedef struct Sweeper Sweeper;

/* Takes over the ledger. */
Sweeper *sweeper_open(Ledger *ledger, Pool *pool, Relay *relay);
void sweeper_close(Sweeper *sweeper);
