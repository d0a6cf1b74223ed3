/* The thread in every worker that makes up for whatever was lost: workers, messages, and `run` processes. */
#pragma once

#include "messaging/relay.h"
#include "worker/slots/pool.h"

#define SWEEP_MS 200
/* A result that takes longer than this to come through Kafka is not waited for. */
#define OVERDUE_MS 300
#define SWEPT_WITHIN_MS (OVERDUE_MS + SWEEP_MS)

typedef struct Sweeper Sweeper;

/* Takes over the ledger. */
Sweeper *sweeper_open(Ledger *ledger, Pool *pool, Relay *relay);
void sweeper_close(Sweeper *sweeper);
