/* The ranges of a chunk step, each as the execution context that holds its checkpoint. */
#pragma once

#include "core/json.h"
#include "tranche/item.h"

#define PARTITIONS_MAX 10000

/* The context of a range at a checkpoint. */
Context *range_context_new(const Context *position, const Context *writer_state, bool done);

/* Its parts. The caller owns the contexts. */
Context *range_position(const Context *context);
Context *range_writer_state(const Context *context);
bool range_is_done(const Context *context);

/* Whether any range of a list has passed a checkpoint. */
bool ranges_have_begun(const json_t *contexts);

/* The list to go on with after a restart: of several ranges, those that are done become null. */
json_t *ranges_resume(const json_t *contexts);

typedef struct {
    int asked;            /* the job's number of partitions, or 0 for "auto" */
    int slots;            /* how many could run at once */
    const char *in_order; /* why the writer needs the records in order, or NULL */
    bool uneven;          /* as in a WriterPlan */
} SplitWish;

/* Has the reader split its input, and returns a list of at least one context. */
json_t *ranges_split(const ReaderType *reader, Env *env, SplitWish wish, Error **error);
