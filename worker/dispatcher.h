/* The thread that polls Kafka. It only makes short decisions and wakes slots, so no step can make it miss a
 * poll. */
#pragma once

#include "worker/desk.h"

typedef struct Dispatcher Dispatcher;

/* Takes over the ledger. `swept` says that this worker has a sweeper. */
Dispatcher *dispatcher_open(const Bus *bus, Ledger *ledger, const Desk *desk, bool swept);

/* Leaves the group, so that the others get its share at once. */
void dispatcher_close(Dispatcher *dispatcher);

/* Whether it is receiving. Any thread. */
bool dispatcher_is_ready(const Dispatcher *dispatcher);
