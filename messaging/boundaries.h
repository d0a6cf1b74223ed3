/* The offsets that times stand for in a job's windows on a topic. The first window that begins or ends at a
 * time fixes its offsets for good, between those of the times around it. So windows that meet in time meet
 * in offsets, in whatever order they run and whatever the topic has received meanwhile.
 *
 * Offsets are an int64_t for each partition. Without a repository, nothing is known and nothing is kept. */
#pragma once

#include "items/host.h"

typedef struct Boundaries Boundaries;

/* What bears on the times from `first_ms` to `last_ms`. Load it before asking the broker anything, so that it
 * holds no offset that the broker has yet to tell of. */
Boundaries *boundaries_load(const Env *env, int64_t first_ms, int64_t last_ms, Error **error);
void boundaries_free(Boundaries *boundaries);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Boundaries, boundaries_free)

/* By the repository's clock. */
bool boundaries_is_future(const Boundaries *boundaries, int64_t time_ms);

/* Whether any lies beyond the end of one of these KafkaRanges, or knows of more partitions. */
bool boundaries_exceed(const Boundaries *boundaries, const GArray *ranges);

/* Forgets those from this time on. */
void boundaries_void(Boundaries *boundaries, int64_t from_ms);

typedef enum {
    BOUNDARY_NEW,
    BOUNDARY_OWN,    /* this instance fixed it, in another step or attempt */
    BOUNDARY_SHARED, /* another instance did */
} BoundaryOrigin;

/* Changes the offsets that the broker finds for a time now into those that the time stands for. */
BoundaryOrigin boundaries_fix(Boundaries *boundaries, int64_t time_ms, GArray *offsets);

/* Keeps the new ones. If another window has come between, sets *stale instead: load them again. */
bool boundaries_store(const Boundaries *boundaries, bool *stale, Error **error);
