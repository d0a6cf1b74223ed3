/* Carries out one slot's leases, and decides what each error leads to. One thread. */
#pragma once

#include "items/host.h"
#include "repo/ledger.h"

/* What someone else wants of the work at its next commit. */
typedef enum {
    HALT_NONE,
    HALT_HAND_OVER, /* leave the rest to another worker */
    HALT_STOP,
} Halt;

typedef struct Executor Executor;

/* `local_slots` is how many ranges a `run` can load at once. */
Executor *executor_new(Ledger *ledger, int local_slots);
void executor_free(Executor *executor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Executor, executor_free)

typedef struct {
    bool over; /* the lease has ended; otherwise claim again after `wait_ms` */
    int64_t wait_ms;
    bool postponed;  /* it has ended because a server is away */
    bool misdefined; /* the step failed because the job or its parameters are wrong */
    Error *fault;    /* why the repository keeps refusing to end the lease, or NULL; the caller frees it */
} Executed;

/* After `patience_ms` of waiting for one server the step fails; 0 waits for ever. */
Executed executor_run(Executor *executor, Lease *lease, Host *host, const _Atomic Halt *halt,
                      int64_t patience_ms);
