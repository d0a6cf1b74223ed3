/* What the handles of a memory ledger share. It keeps what the tables would, under their column names. Hold
 * `lock` for every use. JSON is copied on its way in and out, but for plans, which nobody changes. */
#pragma once

#include "repo/ledger.h"

/* Of the one instance, and of its one execution. */
#define ONLY_ID 1

typedef struct {
    char *id;
    json_t *plan, *notes; /* NULL until it is planned */
    bool publishes, staged, discarded, complete;
    int64_t skipped;
    json_t *stretches;
    GPtrArray *parts; /* the latest MemoryStep of each range */
} MemoryLoad;

typedef struct MemoryStep {
    int64_t id;
    json_t *row; /* name, status, exit code and message, times, worker, after_failure */
    Counts counts;
    Effects effects;
    Context *context;
    int64_t serial;
    MemoryLoad *load;

    struct MemoryStep *manager; /* of a partition */
    int part;
    GPtrArray *partitions;
    int unfinished; /* pieces of work, its partitions' included */
    GQueue held;    /* its partitions' MemoryWork that max_parallel keeps back */
} MemoryStep;

typedef struct {
    int64_t id;
    const char *phase;
    MemoryStep *step;         /* NULL to identify */
    char *wait_reason;        /* why it was postponed, until it makes progress */
    int64_t waiting_since_us; /* by the wall clock */
    int64_t due_us;           /* by the monotonic one */
    int64_t breaks;           /* while it has a reason */
} MemoryWork;

void memory_work_free(void *work);

typedef struct {
    GMutex lock;
    json_t *instance, *execution; /* empty until the launch */
    GPtrArray *steps;             /* by id, from 1 */
    GPtrArray *flow_steps;        /* those that are no partitions */
    GPtrArray *loads;
    json_t *files;  /* the instance's rows, once they are identified */
    GQueue waiting; /* of MemoryWork */
    int64_t last_number;
} Store;

Store *store_new(void);
Store *store_ref(Store *store);
void store_unref(Store *store);

/* Sets `key` to the time, unless it is set. */
void store_stamp(json_t *row, const char *key);
void store_increment(json_t *row, const char *key);
bool store_is_stopping(const Store *store);
void store_export(Store *store, const Context *exported);

/* A NULL `id` makes one up. */
MemoryLoad *store_add_load(Store *store, const char *id);

/* `manager` is NULL unless it is a partition. */
MemoryStep *store_add_step(Store *store, const char *name, MemoryLoad *load, MemoryStep *manager);
MemoryStep *store_step(const Store *store, int64_t id);
/* `ending` is as ending_to_json gives it. */
void store_end_step(MemoryStep *step, const json_t *ending);

void store_queue(Store *store, MemoryStep *step, const char *phase, bool held);
/* Frees work that is on no queue, lets the next held partition go and calls for a decision. */
void store_retire(Store *store, MemoryWork *work);

/* The ledger's `load` and `apply`. */
JobState *store_state(const Store *store, const JobKey *key);
json_t *store_apply(Store *store, const JobState *state, const Changes *changes, Error **error);

/* The ledger's `files`, and what stores them. Nothing was loaded before. `files` may be NULL. */
json_t *store_files(const Store *store, FilesCall call);
void store_keep_files(Store *store, const json_t *files);

/* Whether `work` goes on with the load's only range. */
bool store_plan(Store *store, MemoryWork *work, const LoadPlan *plan);

/* Adds what LIST_LOADS gives to a list. */
void store_list_loads(const Store *store, json_t *list);
