#include "engine/feeder.h"

#include "core/log.h"

/* An automatic chunk: large enough that a commit costs little, small enough that memory stays flat. */
#define AUTO_ROWS 65536
#define AUTO_BYTES (4 << 20)
/* What the slots of a `run` share, so that it stays under 100 MB. */
#define AUTO_ROWS_OF_A_RUN 131072
#define AUTO_BYTES_OF_A_RUN (12 << 20)
#define AUTO_LEAST_ROWS 50
#define AUTO_LONGEST_US G_TIME_SPAN_SECOND
/* Cells have 32-bit offsets, so even a chunk whose rows the job chose ends somewhere. */
#define CHOSEN_BYTES (256 << 20)

struct Feeder {
    Pipeline *pipeline;
    const WriterType *type;
    void *writer;
    bool automatic;
    uint32_t most_rows;
    size_t most_bytes;
    _Atomic uint32_t rows;

    Batch batches[CHUNK_LANES];
    Batch *lent;
    GAsyncQueue *empty, *filled;
    LogScope scope;
    GThread *thread;
    atomic_bool closing, reading;
};

/* Returns whether more follow. */
static bool fill(Feeder *feeder, Batch *batch)
{
    Pipeline *pipeline = feeder->pipeline;

    chunk_reset(batch->chunk, feeder->rows, feeder->most_bytes);
    if (!pipeline_next(pipeline, batch->chunk, &batch->error) ||
        (feeder->type->encode && !feeder->type->encode(feeder->writer, batch->chunk, &batch->error)))
        return false;
    json_decref(batch->position);
    batch->position = json_deep_copy(pipeline->position);
    batch->last = pipeline->done;
    return !batch->last;
}

static void *feed(void *data)
{
    Feeder *feeder = data;

    log_enter(feeder->scope);
    while (feeder->reading) {
        Batch *batch = g_async_queue_pop(feeder->empty);

        feeder->reading = !feeder->closing && fill(feeder, batch);
        g_async_queue_push(feeder->filled, batch);
    }
    return NULL;
}

Feeder *feeder_open(Pipeline *pipeline, const WriterType *type, void *writer, const Work *work)
{
    Feeder *feeder = g_new(Feeder, 1);
    uint32_t chunk_rows = work->settings->chunk;
    int slots = MAX(work->local_slots, 1);
    uint32_t auto_rows = (uint32_t)MIN(AUTO_ROWS_OF_A_RUN / slots, AUTO_ROWS);
    size_t auto_bytes = (size_t)CLAMP(AUTO_BYTES_OF_A_RUN / slots, AUTO_BYTES / 2, AUTO_BYTES);

    *feeder = (Feeder){pipeline,
                       type,
                       writer,
                       chunk_rows == 0,
                       chunk_rows ? chunk_rows : auto_rows,
                       chunk_rows ? CHOSEN_BYTES : auto_bytes};
    feeder->rows = feeder->most_rows;
    feeder->empty = g_async_queue_new();
    feeder->filled = g_async_queue_new();
    for (unsigned lane = 0; lane < CHUNK_LANES; lane++) {
        feeder->batches[lane].chunk = chunk_new(pipeline->schema, lane);
        if (lane > 0)
            g_async_queue_push(feeder->empty, &feeder->batches[lane]);
    }
    return feeder;
}

void feeder_close(Feeder *feeder)
{
    if (feeder->thread) {
        feeder->closing = true;
        g_async_queue_push(feeder->empty, &feeder->batches[0]);
        while (feeder->reading && !g_async_queue_timeout_pop(feeder->filled, 50 * G_TIME_SPAN_MILLISECOND))
            host_cancel_reads(feeder->pipeline->reader_env.host);
        g_thread_join(feeder->thread);
    }
    for (unsigned lane = 0; lane < CHUNK_LANES; lane++) {
        chunk_free(feeder->batches[lane].chunk);
        json_decref(feeder->batches[lane].position);
        g_clear_error(&feeder->batches[lane].error);
    }
    g_async_queue_unref(feeder->empty);
    g_async_queue_unref(feeder->filled);
    g_free(feeder);
}

Batch *feeder_next(Feeder *feeder, Error **error)
{
    if (feeder->lent) {
        g_async_queue_push(feeder->empty, feeder->lent);
        feeder->lent = g_async_queue_pop(feeder->filled);
    } else {
        /* There is nothing yet to overlap the first chunk with, and a small input needs no thread at all. */
        feeder->lent = &feeder->batches[0];
        feeder->reading = fill(feeder, feeder->lent);
        feeder->scope = log_current_scope();
        if (feeder->reading)
            feeder->thread = g_thread_new("feeder", feed, feeder);
    }
    return !feeder->lent->error || error_pass(error, &feeder->lent->error) ? feeder->lent : NULL;
}

void feeder_pace(Feeder *feeder, uint32_t rows, int64_t elapsed_us)
{
    int64_t fitting = (int64_t)rows * (AUTO_LONGEST_US / 2) / MAX(elapsed_us, 1);

    if (feeder->automatic && (elapsed_us > AUTO_LONGEST_US || fitting > feeder->rows))
        feeder->rows = (uint32_t)CLAMP(fitting, AUTO_LEAST_ROWS, feeder->most_rows);
}
