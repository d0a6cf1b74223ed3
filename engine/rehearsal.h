/* A chunk step tried outside any execution. Nothing is recorded, and nothing stays behind. */
#pragma once

#include "engine/pipeline.h"

typedef struct {
    Work work;
    Lease lease;
    json_t *plan;
    Schema *wanted; /* the writer's columns, once they were looked up */
    Db *db;         /* the writer's connection, if it needs one */
    StepSettings *settings;
    Pipeline *pipeline; /* once the input is open */
    Chunk *chunk;       /* the records that were read last */
} Rehearsal;

/* `scope` must outlive it. `conninfo` may be NULL. */
Rehearsal *rehearsal_new(const Scope *scope, const char *conninfo, const char *schema);
void rehearsal_free(Rehearsal *rehearsal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rehearsal, rehearsal_free)

/* Looks the step's target up. It needs only the parameters that the writer names. */
bool rehearsal_find_target(Rehearsal *rehearsal, const Step *step, Error **error);

/* Plans and opens the step's reader and processors. */
bool rehearsal_open_input(Rehearsal *rehearsal, const Step *step, Error **error);

/* Reads as many records as a planner's sample has, unless pipeline->done. */
bool rehearsal_read(Rehearsal *rehearsal, Error **error);

/* Shows the chunk to the writer, which checks its fields and rejects the rows that it could not convert. No
 * row is sent. */
bool rehearsal_convert(Rehearsal *rehearsal, Error **error);

/* What the items have worked out, as a list of texts. */
const json_t *rehearsal_notes(const Rehearsal *rehearsal);
