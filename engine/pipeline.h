/* A chunk step's items, opened on one position: from the input to chunks that are ready to write. */
#pragma once

#include "core/chunk.h"
#include "engine/work.h"

typedef struct {
    const ProcessorType *type;
    Env env;
    void *self;
} Stage;

typedef struct {
    const ReaderType *reader_type;
    Env reader_env;
    void *reader;
    Stage *stages;
    size_t stage_count;
    Context *stage_plan;
    Schema *schema;
    const json_t *loaded; /* what earlier executions committed of a changed input, or NULL */
    Context *position;    /* after the last chunk */
    bool done;
} Pipeline;

/* `position` may be NULL for the whole input. Without `processed`, chunks are as the reader gives them. */
Pipeline *pipeline_open(const Work *work, const json_t *plan, const Context *position, bool processed,
                        Error **error);
void pipeline_close(Pipeline *pipeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pipeline, pipeline_close)

/* Fills a chunk that was reset. */
bool pipeline_next(Pipeline *pipeline, Chunk *chunk, Error **error);
