#include "engine/provenance/finder.h"

#include <limits.h>

/* Most records end no run, and one bit of so many says so without a lookup. */
#define FILTER_BITS ((uint64_t)1 << 18)

typedef struct {
    uint64_t before; /* the digest of all that came before it */
    uint64_t offset, line;
} Seen;

/* The latest records of one source. */
typedef struct {
    Seen *ring;
    uint64_t mask, count, digest;
    uint32_t source;
} Window;

/* Empties the window, and lets it hold this many records. */
static void window_reset(Window *window, uint64_t records)
{
    uint64_t size = (uint64_t)1 << g_bit_storage(records - 1);

    if (!window->ring || size > window->mask + 1) {
        window->ring = g_renew(Seen, window->ring, size);
        window->mask = size - 1;
    }
    window->count = window->digest = 0;
}

static void window_add(Window *window, RunRecord record)
{
    if (record.source != window->source)
        window->count = window->digest = 0;
    window->source = record.source;
    window->ring[window->count++ & window->mask] = (Seen){window->digest, record.offset, record.line};
    window->digest = window->digest * RUN_DIGEST_BASE + record.hash;
}

typedef struct {
    uint64_t records, digest;
    uint64_t weight; /* the base to the power of `records` */
} Wanted;

static Wanted wanted_of(const json_t *run)
{
    Wanted wanted = {run_number(run, RUN_RECORDS), run_number(run, RUN_DIGEST), 1};

    for (uint64_t left = wanted.records, power = RUN_DIGEST_BASE; left > 0; left /= 2, power *= power)
        wanted.weight *= left % 2 ? power : 1;
    return wanted;
}

/* The first record of the run, if the window ends with that run. */
static const Seen *window_ends_with(const Window *window, const Wanted *wanted)
{
    const Seen *first = &window->ring[(window->count - wanted->records) & window->mask];

    return window->count >= wanted->records &&
                   window->digest - first->before * wanted->weight == wanted->digest
               ? first
               : NULL;
}

struct RunFinder {
    json_t *runs, *found, *loaded;
    Wanted wanted; /* of no records, once all are found */
    Window window;
};

const json_t *run_finder_missing(const RunFinder *finder)
{
    return json_array_get(finder->runs, json_array_size(finder->found));
}

static void look_for_next(RunFinder *finder)
{
    finder->wanted = wanted_of(run_finder_missing(finder));
    if (finder->wanted.records > 0)
        window_reset(&finder->window, finder->wanted.records);
    else
        g_clear_pointer(&finder->window.ring, g_free);
}

RunFinder *run_finder_new(json_t *runs)
{
    RunFinder *finder = g_new(RunFinder, 1);

    *finder = (RunFinder){json_incref(runs), json_array(), json_array()};
    look_for_next(finder);
    return finder;
}

void run_finder_free(RunFinder *finder)
{
    json_decref(finder->runs);
    json_decref(finder->found);
    json_decref(finder->loaded);
    g_free(finder->window.ring);
    g_free(finder);
}

void run_finder_feed(RunFinder *finder, RunRecord record)
{
    const Wanted *wanted = &finder->wanted;

    if (wanted->records == 0)
        return;
    window_add(&finder->window, record);

    const Seen *first = window_ends_with(&finder->window, wanted);

    if (!first)
        return;
    json_t *last = json_array_get(finder->loaded, json_array_size(finder->loaded) - 1);

    json_array_append_new(finder->found, run_new((RunRecord){record.source, 0, first->offset, first->line},
                                                 record, wanted->records, wanted->digest));
    if (last && run_number(last, LOADED_SOURCE) == record.source && finder->window.count == wanted->records)
        json_array_set_new(last, LOADED_LAST_OFFSET, json_integer((json_int_t)record.offset));
    else
        json_array_append_new(finder->loaded,
                              json_pack("[III]", (json_int_t)record.source, (json_int_t)first->offset,
                                        (json_int_t)record.offset));
    look_for_next(finder);
}

json_t *run_finder_found(const RunFinder *finder)
{
    return finder->found;
}

json_t *run_finder_loaded(const RunFinder *finder)
{
    return finder->loaded;
}

typedef struct Anchored {
    uint64_t anchor; /* first, so that the struct is its own key */
    Wanted wanted;
    void *owner;
    struct Anchored *next; /* with the same anchor */
} Anchored;

struct RunDetector {
    RunDetected *detected;
    void *data;
    GPtrArray *runs;
    GHashTable *by_anchor;
    Anchored *unanchored; /* a list of those of version 2, which are tried at every record */
    Window window;
    uint8_t filter[FILTER_BITS / CHAR_BIT];
};

/* In a file of equal records every run ends alike, and each would be tried at every record. */
#define MOST_WITH_ONE_ANCHOR 8

RunDetector *run_detector_new(RunDetected *detected, void *data)
{
    RunDetector *detector = g_new0(RunDetector, 1);

    detector->detected = detected;
    detector->data = data;
    detector->runs = g_ptr_array_new_with_free_func(g_free);
    detector->by_anchor = g_hash_table_new(g_int64_hash, g_int64_equal);
    window_reset(&detector->window, 1);
    return detector;
}

void run_detector_free(RunDetector *detector)
{
    g_hash_table_unref(detector->by_anchor);
    g_ptr_array_unref(detector->runs);
    g_free(detector->window.ring);
    g_free(detector);
}

void run_detector_add(RunDetector *detector, const json_t *run, void *owner)
{
    Anchored anchored = {run_number(run, RUN_ANCHOR), wanted_of(run), owner};
    uint64_t bit = anchored.anchor % FILTER_BITS;
    bool has_anchor = json_is_integer(json_array_get(run, RUN_ANCHOR));
    int alike = 0;

    anchored.next =
        has_anchor ? g_hash_table_lookup(detector->by_anchor, &anchored.anchor) : detector->unanchored;
    for (const Anchored *other = anchored.next; other; other = other->next)
        alike += other->owner == owner;
    if (alike >= MOST_WITH_ONE_ANCHOR)
        return;
    Anchored *added = g_memdup2(&anchored, sizeof anchored);

    g_ptr_array_add(detector->runs, added);
    window_reset(&detector->window, anchored.wanted.records);
    if (!has_anchor) {
        detector->unanchored = added;
        return;
    }
    g_hash_table_add(detector->by_anchor, added);
    detector->filter[bit / CHAR_BIT] |= (uint8_t)(1U << bit % CHAR_BIT);
}

static void try_runs(const RunDetector *detector, const Anchored *first)
{
    for (const Anchored *run = first; run; run = run->next) {
        if (window_ends_with(&detector->window, &run->wanted))
            detector->detected(detector->data, run->owner, detector->window.source, run->wanted.records);
    }
}

void run_detector_feed(RunDetector *detector, RunRecord record)
{
    uint64_t bit = record.hash % FILTER_BITS;

    window_add(&detector->window, record);
    try_runs(detector, detector->unanchored);
    if (detector->filter[bit / CHAR_BIT] & 1U << bit % CHAR_BIT)
        try_runs(detector, g_hash_table_lookup(detector->by_anchor, &record.hash));
}
