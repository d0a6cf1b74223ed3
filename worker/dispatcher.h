/* The thread that polls Kafka. It only makes short decisions and wakes slots, so no step can make it miss a
 * poll. */
#pragma once

#include "worker/desk.h"
#include "worker/http/server.h"

typedef struct Dispatcher Dispatcher;

/* Takes over the ledger. `swept` says that this worker has a sweeper. */
Dispatcher *dispatcher_open(const Bus *bus, Ledger *ledger, const Desk *desk, bool swept);

/* Leaves the group, so that the others get its share at once. */
void dispatcher_close(Dispatcher *dispatcher);

/* CONDITION_READY if it is receiving, or else why not. Any thread. */
Condition dispatcher_condition(const Dispatcher *dispatcher);
