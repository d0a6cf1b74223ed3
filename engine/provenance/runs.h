/* Committed runs: consecutive records that were committed together, kept as a count and a digest. By them
 * those records are found again, in an input that has changed before a restart or in a later file.
 *
 * A run is [source, first offset, first line, last line, records, digest, hash of the last record]. What is
 * "loaded" of an input is a list of [source, first offset, last offset], in order and without overlaps. */
#pragma once

#include "core/json.h"
#include "tranche/chunk.h"

enum {
    RUN_SOURCE,
    RUN_OFFSET,
    RUN_FIRST_LINE,
    RUN_LAST_LINE,
    RUN_RECORDS,
    RUN_DIGEST,
    RUN_ANCHOR
};

enum {
    LOADED_SOURCE,
    LOADED_FIRST_OFFSET,
    LOADED_LAST_OFFSET
};

/* A run's digest is a polynomial over its records' hashes, so that it can be had for any window of an input.
 */
#define RUN_DIGEST_BASE 0x9E3779B97F4A7C15ULL

/* A member of a run, or of what is loaded. */
static inline uint64_t run_number(const json_t *run, size_t index)
{
    return (uint64_t)json_integer_value(json_array_get(run, index));
}

typedef struct {
    uint32_t source;
    uint64_t hash, offset, line;
} RunRecord;

uint64_t run_hash(const char *text, size_t len);
RunRecord run_record_of(const Chunk *chunk, const Row *row);
json_t *run_new(RunRecord first, RunRecord last, uint64_t records, uint64_t digest);

/* Appends the runs of a chunk whose fates are settled: of the rows that it commits or, with `loaded_before`,
 * of those that have that fate. */
void runs_collect(const Chunk *chunk, bool loaded_before, json_t *runs);

/* Gives the fate ROW_LOADED_BEFORE to the rows that lie in `loaded`, which may be NULL. */
void loaded_mark(const json_t *loaded, Chunk *chunk);

/* A new list of all that a list of such intervals covers, in whatever order they are. */
json_t *loaded_union(const json_t *intervals);
