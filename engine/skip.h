/* Which bad rows are set aside, and what is stored of them. */
#pragma once

#include "engine/work.h"

typedef struct {
    const Env *env; /* for the names of sources */
    int64_t limit;
    const json_t *causes; /* NULL: any */
    int64_t pending;      /* the skips of the open transaction */
    uint32_t taken;       /* how many of the current chunk's rejects have been looked at */
} Skips;

/* A reject does not stand if an earlier execution has loaded its record. */
static inline bool skips_stands(const Chunk *chunk, const Reject *reject)
{
    return chunk->rows[reject->row].fate == ROW_REJECTED;
}

/* A reject as the ledger stores it. */
json_t *skips_describe(const Skips *skips, const Chunk *chunk, const Reject *reject);

/* Takes the chunk's new rejects. Fails, naming the record, at the first that may not be skipped or that
 * passes the limit, given `committed` skips before this transaction. */
bool skips_take(Skips *skips, const Chunk *chunk, int64_t committed, Error **error);

/* The same check once the ledger has said how many there are with the open transaction's, other partitions'
 * included. `latest` describes the last of the transaction's. */
bool skips_check_total(const Skips *skips, const json_t *latest, int64_t total, Error **error);

/* Adds a chunk whose fates are settled to the counts. Fails if its records do not add up. */
bool skips_count(const Chunk *chunk, Counts *counts, Error **error);
