#include "engine/range.h"

#include "core/metrics.h"
#include "engine/chain.h"
#include "engine/feeder.h"
#include "engine/isolate.h"
#include "engine/provenance/runs.h"
#include "engine/replay.h"
#include "partition/ranges.h"

/* Described, a reject takes ten times the memory that it takes in its chunk. */
#define REJECTS_HELD 500

typedef struct {
    Work *work;
    Target *target;
    const WriterType *type;
    Env env;
    void *writer;
    Context *writer_state;
    Isolator isolator;

    /* Of the open transaction. */
    int64_t began_us; /* 0 while there is none */
    Counts counts;
    Skips skips;
    json_t *rejects;   /* those that the ledger does not have yet */
    json_t *stretches; /* NULL where they would be of no use */
} Range;

static void range_clear(Range *range)
{
    if (range->writer)
        range->type->close(range->writer);
    json_decref(range->writer_state);
    json_decref(range->rejects);
    json_decref(range->stretches);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Range, range_clear)

static bool commit(Range *range, const Batch *batch, Error **error)
{
    Lease *lease = range->work->lease;
    Effects *effects = &range->work->host->effects;

    range->counts.commits = counts_records(&range->counts) > 0;
    range->counts.rollbacks = range->isolator.rollbacks;
    g_autoptr(Checkpoint) checkpoint =
        json_pack("{sI sI so so so sO* sO}", "step", (json_int_t)lease->step_id, "serial",
                  (json_int_t)lease->serial + 1, "context",
                  range_context_new(batch->position, range->writer_state, batch->last), "counts",
                  counts_to_json(&range->counts), "effects", effects_to_json(effects), "stretches",
                  range->stretches, "rejects", range->rejects);

    chain_link(range->target, checkpoint);
    if (!target_record(range->target, checkpoint, error) ||
        !skips_check_total(&range->skips, range->rejects, lease->skipped, error) ||
        !target_commit(range->target, checkpoint, error))
        return false;
    lease_advance(lease, checkpoint);
    metrics_count_chunk(lease->job, &range->counts, g_get_monotonic_time() - range->began_us);
    range->began_us = 0;
    range->counts = (Counts){0};
    *effects = (Effects){0};
    range->isolator.rollbacks = 0;
    range->skips.pending = 0;
    json_array_clear(range->rejects);
    json_array_clear(range->stretches);
    return true;
}

static bool keep_rejects(Range *range, const Chunk *chunk, Error **error)
{
    for (uint32_t i = 0; i < chunk->reject_count; i++) {
        const Reject *reject = &chunk->rejects[i];

        if (!skips_stands(chunk, reject))
            continue;
        if (json_array_size(range->rejects) >= REJECTS_HELD && !chunk->open_ended &&
            !target_spill(range->target, range->rejects, error))
            return false;
        json_array_append_new(range->rejects, skips_describe(&range->skips, chunk, reject));
    }
    return true;
}

static bool write_batch(Range *range, const Batch *batch, Error **error)
{
    Chunk *chunk = batch->chunk;
    int64_t skipped = range->work->lease->skipped;

    if (!range->began_us)
        range->began_us = g_get_monotonic_time();
    range->skips.taken = 0;
    if (!skips_take(&range->skips, chunk, skipped, error) || !target_begin(range->target, error))
        return false;
    if (range->type->write && range->target->db && !isolator_write(&range->isolator, chunk, skipped, error))
        return false;
    if (range->type->flush && !range->type->flush(range->writer, chunk, range->writer_state, error))
        return false;
    if (!skips_count(chunk, &range->counts, error) || !keep_rejects(range, chunk, error))
        return false;
    if (range->stretches)
        runs_collect(chunk, false, range->stretches);
    return chunk->open_ended || commit(range, batch, error);
}

static bool write_all(Range *range, Pipeline *pipeline, Error **error)
{
    g_autoptr(Feeder) feeder = feeder_open(pipeline, range->type, range->writer, range->work);

    for (;;) {
        const Batch *batch = feeder_next(feeder, error);
        int64_t start_us = g_get_monotonic_time();

        if (!batch || !write_batch(range, batch, error))
            return false;
        if (batch->last)
            return true;
        feeder_pace(feeder, batch->chunk->count, g_get_monotonic_time() - start_us);
        if (!work_may_continue(range->work, error))
            return false;
    }
}

bool range_run(Work *work, Target *target, Error **error)
{
    const StepSettings *settings = work->settings;
    const json_t *plan = work->lease->plan;

    if (!replay_range(target, error))
        return false;
    if (range_is_done(work->lease->context))
        return true;
    g_autoptr(Context) position = range_position(work->lease->context);
    g_autoptr(Pipeline) pipeline = pipeline_open(work, plan, position, true, error);

    if (!pipeline)
        return false;
    /* A load that overwrites starts afresh in a changed input, and one that publishes never goes on in it;
     * but a later file may repeat what that has appended. */
    unsigned traits = item_traits(ROLE_WRITER, settings->write);
    bool findable = (item_traits(ROLE_READER, settings->read) & TRAIT_PINNED) &&
                    !(traits & TRAIT_OVERWRITES) &&
                    (!context_bool(plan, "publishes") || (traits & TRAIT_TRANSACTION));
    g_auto(Range) range = {
        .work = work,
        .target = target,
        .type = (const WriterType *)registry_find(ROLE_WRITER, settings->write, NULL),
        .env = work_env(work, settings->write, json_object_get(plan, "writer")),
        .writer_state = range_writer_state(work->lease->context),
        .skips = {&range.env, settings->skip_limit, settings->skip_on},
        .rejects = json_array(),
        .stretches = findable ? json_array() : NULL,
    };

    range.writer = range.type->open(&range.env, pipeline->schema, range.writer_state, error);
    range.isolator = (Isolator){range.type, range.writer, target->db, &range.skips, &work->host->effects};
    return range.writer && write_all(&range, pipeline, error);
}
