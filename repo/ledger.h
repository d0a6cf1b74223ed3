/* The engine's only way to storage. A ledger holds no rules: it reads state, and carries out what was
 * decided. One thread at a time uses a handle. After an error, call `reset` before anything else. */
#pragma once

#include "repo/repo.h"
#include "repo/state.h"

/* An execution by its id or, with `job`, the latest one of the latest generation of an instance. */
typedef struct {
    int64_t execution_id;
    const char *job, *key, *spring5_key;
    bool detail;   /* for people: also partitions and notes, and no later execution's steps */
    bool presence; /* also `owner`, `superseded` and `arrival` */
    bool views;    /* also `other_views` */
    bool if_news;  /* if the execution calls for no decision, its id and `active` are enough */
} JobKey;

typedef enum {
    PHASE_IDENTIFY, /* tell whether the execution's files are new; it has no step */
    PHASE_START,    /* run a task, or plan a chunk step */
    PHASE_RANGE,    /* load one range */
    PHASE_PUBLISH,  /* make the ranges' output visible */
} Phase;

/* The right to do one piece of work, and all that is needed for it. */
typedef struct {
    json_t *document; /* owns what is const */
    int64_t work_id, epoch;
    Phase phase;
    const char *job;
    int64_t instance_id, execution_id;
    const char *definition;
    Parameters *parameters;
    const Context *job_context;
    bool again; /* the instance is to load even what was loaded before */
    bool stopping;
    bool shared;           /* it is for any worker, and not for a `run` */
    bool more;             /* other work is waiting too */
    int64_t losses;        /* owners lost since it last made progress */
    int64_t cluster_slots; /* of all living workers; 0 in a `run` */

    const char *wait_reason; /* why it was postponed, if it has made no progress since; else NULL */
    int64_t waited_ms;       /* for that reason */
    int64_t breaks; /* connections that ended under it since its last progress; `postpone` keeps it */

    int64_t step_id;
    const char *step_name;
    bool partition;
    int part;
    int64_t takeovers;
    char load_id[33];
    json_t *plan; /* of the load, or NULL */
    Context *context;
    int64_t serial;      /* of the last checkpoint */
    int64_t skipped;     /* by the whole load, when last heard of */
    int64_t own_skipped; /* by this step execution */
} Lease;

/* Takes over a document in the shape that the routine tranche_claim gives. `plan` may be NULL. */
Lease *lease_new(json_t *document, json_t *plan);
void lease_free(Lease *lease);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lease, lease_free)

/* Whether the work was already waiting for what `reason` names before its first ": ". */
bool lease_waits_for(const Lease *lease, const char *reason);

/* For the ledgers: logs a wait when it begins, and once a minute while it lasts. */
void lease_log_wait(const Lease *lease, int64_t wait_ms, const char *reason);

typedef struct {
    int64_t worker_id;
    const char *worker_name;
    int slot;
    int64_t runner; /* whose executions: 0 for those of all workers */
    int64_t hint;   /* the work that the slot was sent, or 0 */
    bool pick_up;   /* failing that, take what waits */
} Claimant;

typedef struct {
    Lease *lease;           /* NULL if there is nothing to do; the caller frees it */
    int64_t due_id, due_ms; /* in that case: the postponed work that is due next, or 0, and how soon */
} Claim;

/* What one transaction adds to a step execution: an object with "step", "serial", "context", "counts",
 * "effects", "stretches" and "rejects", as the routine tranche_record takes it. */
typedef json_t Checkpoint;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Checkpoint, json_decref)

/* Moves a lease to a checkpoint that was recorded for it. */
void lease_advance(Lease *lease, const Checkpoint *checkpoint);

typedef enum {
    RECORD_COMMIT,  /* and commit */
    RECORD_HOLD,    /* the caller commits or resets */
    RECORD_REPLAY,  /* it was committed elsewhere and may be stored already; on its own */
    RECORD_REJECTS, /* it holds only rejects, ahead of their checkpoint, in a transaction shared with a writer
                     */
} RecordMode;

typedef struct {
    const char *load_id; /* if it is not the lease's, that load is discarded */
    const json_t *plan, *notes;
    const Context *exported;
    bool publishes, staged;
    const json_t *ranges;    /* each one's context, or null where it is complete */
    const json_t *stretches; /* if not NULL, they replace the load's, and its rejects are withdrawn */
    int64_t max_parallel;
    const json_t *tables; /* for each that it writes: how it overwrites it, or "" */
    const json_t *reads;  /* which of the instance's files, as tranche_link_files takes them; or NULL */
} LoadPlan;

typedef struct {
    Ending ending;
    int64_t written, rollbacks;
    const Context *exported; /* may be NULL */
    const json_t *files;     /* of PHASE_IDENTIFY, as tranche_store_files takes them; may be NULL */
    Effects effects;         /* of publishing */
} WorkResult;

typedef enum {
    LIST_STRETCHES, /* of the load, in input order */
    LIST_PARTS,     /* the latest context of each of the load's ranges */
    LIST_LOADS,     /* the instance's, oldest first: see the routine tranche_loads */
} LedgerList;

/* Each is a routine in sql/routines, whose comment gives the argument and the answer. */
typedef enum {
    FILES_OWN,        /* tranche_own_files */
    FILES_TWINS,      /* tranche_find_twins */
    FILES_LAST,       /* tranche_loaded_last */
    FILES_UNFINISHED, /* tranche_unfinished_instances */
    FILES_JOIN,       /* tranche_join_instance */
    FILES_EARLIER,    /* tranche_earlier_files */
    FILES_RUNS,       /* tranche_stretches */
    FILES_READ,       /* tranche_files_read */
} FilesCall;

typedef struct Ledger Ledger;

/* Whatever takes a lease fails with ERROR_FENCED once that is no longer the current one. */
struct Ledger {
    JobState *(*load)(Ledger *, const JobKey *, Error **);
    /* All or nothing; ERROR_TRANSIENT if `state` is out of date. It may be NULL for a mere refusal. Returns
     * an object with "created", the new execution's id; for a request that was answered before, with
     * "duplicate" and that answer's "created" or "refusal". */
    json_t *(*apply)(Ledger *, const JobState *, const Changes *, Error **);

    /* A slot that still owns work gets that again. */
    bool (*claim)(Ledger *, const Claimant *, Claim *, Error **);
    json_t *(*list)(Ledger *, const Lease *, LedgerList, Error **);
    /* Takes over the argument, whose "instance" and "execution" are the lease's unless it has its own. */
    json_t *(*files)(Ledger *, const Lease *, FilesCall, json_t *argument, Error **);
    /* With one range the lease goes on; with several it ends. The plan must not change afterwards. */
    bool (*plan)(Ledger *, const Lease *, const LoadPlan *, Error **);
    /* Opens a transaction, in which a writer may use `db`. */
    bool (*begin)(Ledger *, const Lease *, Error **);
    /* Brings the lease's `stopping` and `skipped` up to date. */
    bool (*record)(Ledger *, Lease *, const Checkpoint *, RecordMode, Error **);
    bool (*commit)(Ledger *, Error **);
    /* Ends the lease, and commits the open transaction if there is one. */
    bool (*finish)(Ledger *, const Lease *, const WorkResult *, Error **);
    /* Ends the lease and leaves the work to others. */
    bool (*release)(Ledger *, const Lease *, Error **);
    /* Ends the lease, outside any transaction. Nobody gets the work for `wait_ms`, unless it is to stop.
     * `reason` is what it waits for: words that stay the same while that lasts, and perhaps ": " and details.
     * It is logged here. The step's other partitions wait as long. */
    bool (*postpone)(Ledger *, const Lease *, int64_t wait_ms, const char *reason, Error **);
    /* For a shared lease whose files this process cannot see: a release for good. Sets *left, unless
     * there is nobody to leave it to; then the lease goes on. */
    bool (*decline)(Ledger *, const Lease *, bool *left, Error **);

    void (*reset)(Ledger *);
    /* Another handle on the same storage, for another thread. Any thread. */
    Ledger *(*share)(const Ledger *);
    void (*free)(Ledger *);

    Repo *repo; /* NULL unless the ledger is in PostgreSQL */
};

Ledger *ledger_new_postgres(const RepoSettings *settings);

static inline void ledger_free(Ledger *ledger)
{
    ledger->free(ledger);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ledger, ledger_free)
