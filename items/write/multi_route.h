/* The writers of a `multi` writer, and which rows each takes. A writer sees the chunk with a list of rows of
 * its own, in which those that it does not take are filtered. */
#pragma once

#include "items/process/condition.h"

typedef struct {
    const Context *choice; /* its entry in `writers` */
    const WriterType *type;
    Env env;
    char prefix[24]; /* of its keys in the state and in the plan */
    void *writer;
    Context *state;
    Condition *condition;
    uint32_t field;
    bool otherwise;
    bool defers;                /* nothing of it shows before it publishes */
    GArray *rows[CHUNK_LANES];  /* of Row */
    GArray *takes[CHUNK_LANES]; /* of bool */
} Branch;

typedef struct {
    Branch *branches, *end;
} Multi;

Multi *multi_new(const Env *env);
/* Closes the writers that are open. */
void multi_free(Multi *multi);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Multi, multi_free)

/* Finds the fields that choose among the writers. Needed before routing. */
bool multi_bind(Multi *multi, const Schema *schema, Error **error);

/* Decides who takes each live row of a chunk, and filters those that nobody takes. */
void multi_route(Multi *multi, Chunk *chunk);

/* The writer's rows for a routed chunk, brought up to date within `span`. */
Row *branch_rows(Branch *branch, const Chunk *chunk, Span span);

/* How many live rows of a routed chunk go only to writers that stage them. */
uint32_t multi_count_deferred(const Multi *multi, const Chunk *chunk);
