/* Builds the next chunk on a thread of its own while the caller writes this one. */
#pragma once

#include "engine/pipeline.h"

typedef struct {
    Chunk *chunk;
    Context *position; /* after the chunk */
    bool last;
    Error *error;
} Batch;

typedef struct Feeder Feeder;

/* The pipeline and the writer's `encode` belong to the feeder until it is closed. */
Feeder *feeder_open(Pipeline *pipeline, const WriterType *type, void *writer, const Work *work);

/* Cancels a read that is under way, through the host's connections other than its transaction's. */
void feeder_close(Feeder *feeder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Feeder, feeder_close)

/* The next chunk in order, which holds until the next call. Not after the last or an error. */
Batch *feeder_next(Feeder *feeder, Error **error);

/* Tells how long a chunk took to write, so that automatic ones stay under a second. */
void feeder_pace(Feeder *feeder, uint32_t rows, int64_t elapsed_us);
