/* Writes a chunk inside one transaction and finds the rows that the server refuses, under savepoints. A
 * refusal costs the work since the last savepoint, so the more there are, the less is sent at a time. */
#pragma once

#include "core/effects.h"
#include "engine/skip.h"

typedef struct {
    const WriterType *type;
    void *writer;
    Db *db;
    Skips *skips;
    Effects *effects; /* those that the writer adds to; a rollback takes its share back */
    int64_t rollbacks;
    double gap;     /* rows between refusals of late; 0 before the first */
    uint64_t clean; /* rows since the last */
} Isolator;

/* Refused rows become rejects; `committed` is as for skips_take. */
bool isolator_write(Isolator *isolator, Chunk *chunk, int64_t committed, Error **error);
