/* Sends encoded rows to the server. */
#pragma once

#include "core/effects.h"
#include "items/write/table/encoder.h"
#include "items/write/table/refusal.h"

/* The live rows of a span. */
typedef struct {
    const Chunk *chunk;
    const Tuples *tuples;
    Span span;
    Effects *effects; /* if not NULL, what the statements that take the rows say is added to them */
} Batch;

/* Adds what a statement did: the rows of an INSERT or a COPY, or the figures that it gives in columns named
 * "inserted" and "updated". */
void send_tally(const PGresult *result, Effects *effects);

uint32_t batch_count(Batch batch);

/* The index in the chunk of the batch's nth row, from 0, or -1. */
int64_t batch_row(Batch batch, int64_t nth);

#define NO_ORDINALS (-1)

/* `statement` ends with "COPY ... FROM STDIN". Unless `ordinal` is NO_ORDINALS, each row gets a further
 * bigint: `ordinal` plus its index in the chunk. */
Outcome send_copy(Db *db, const char *statement, Batch batch, int64_t ordinal, Refusal *refusal,
                  Error **error);

/* Runs `statement` for each row, in a pipeline. The values are its parameters, of the types of `slots`. */
Outcome send_each(Db *db, const char *statement, const json_t *slots, Batch batch, Refusal *refusal,
                  Error **error);
