/* Stretches: runs of consecutive records that were committed, kept as a count and a digest. When an input has
 * changed before a restart, they are found again in it, and everything else is loaded.
 *
 * Where the same run of records occurs twice it does not matter which is taken for the committed one: what
 * is left to load is the same either way. So the first is taken. */
#pragma once

#include "core/json.h"
#include "tranche/chunk.h"

/* Appends the stretches of a chunk whose fates are settled, as the ledger stores them. */
void stretches_collect(const Chunk *chunk, json_t *stretches);

typedef struct StretchFinder StretchFinder;

/* Looks for `stretches`, in order, in the chunks that it is fed. */
StretchFinder *stretch_finder_new(const json_t *stretches);
void stretch_finder_free(StretchFinder *finder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StretchFinder, stretch_finder_free)

void stretch_finder_feed(StretchFinder *finder, const Chunk *chunk);

typedef struct {
    uint32_t source;
    uint64_t first_line, last_line;
} StretchPlace;

/* Whether one has yet to be found. If so, and `was` is not NULL, that gets where it used to be. */
bool stretch_finder_missing(const StretchFinder *finder, StretchPlace *was);

/* The stretches at their new places, and the same as a shorter list for stretches_mark. The
 * finder owns both. */
json_t *stretch_finder_found(const StretchFinder *finder);
json_t *stretch_finder_loaded(const StretchFinder *finder);

/* Gives the fate ROW_LOADED_BEFORE to the rows that lie in `loaded`, which may be NULL. */
void stretches_mark(const json_t *loaded, Chunk *chunk);
