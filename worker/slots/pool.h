/* The slots: threads that each claim one piece of work at a time and carry it out. They start when first
 * needed. Any thread may call these. */
#pragma once

#include "engine/executor.h"
#include "repo/presence.h"

typedef struct {
    const Ledger *ledger; /* each slot gets a handle of its own */
    const char *default_db, *schema;
    const Presence *presence; /* a `run` takes only its own execution's work */
    bool pick_up;             /* free slots take what waits, and not only what they are sent */
    int auto_partitions;      /* of a `run` */
    int64_t patience_ms;      /* with an outage; 0 for ever */
    /* On the slot's thread, whenever a lease has ended, other than to wait for a server. */
    void (*ended)(void *data, Ledger *ledger, const Lease *lease, const Executed *executed);
    void *data;
} PoolSettings;

typedef struct Pool Pool;

Pool *pool_open(const PoolSettings *settings);

/* Has a free slot look for work: first `work_id`, unless that is 0. */
void pool_offer(Pool *pool, int64_t work_id);

/* Says that work may be waiting. If slots take what waits, one looks: a new one only if all others own work.
 */
void pool_nudge(Pool *pool);

/* Takes no more work, and halts what is in hand at its next commit. */
void pool_drain(Pool *pool, Halt halt);

/* Fails once a slot has met a fault of the repository that waiting does not cure. Slots go on trying. */
bool pool_check(Pool *pool, Error **error);

/* Whether no slot has work in hand. */
bool pool_is_idle(Pool *pool);

/* Sends a heartbeat, and halts the work that should stop or that is no longer ours. What has not reached a
 * commit a second later has its statements cancelled. */
bool pool_beat(Pool *pool, Repo *repo, Presence *presence, Error **error);

/* What a heartbeat does when all work in hand should stop, for a ledger that has none. Call it as often. */
void pool_stop_work(Pool *pool);

/* Cancels the statements of all work in hand. */
void pool_interrupt(Pool *pool);

/* Drains, and waits for the slots to end. */
void pool_close(Pool *pool);
