#include "engine/provenance/relocate.h"

#include "engine/pipeline.h"
#include "engine/provenance/basis.h"
#include "engine/provenance/finder.h"

#include <inttypes.h>

#define SCAN_ROWS 25000
#define SCAN_BYTES (4 << 20)

/* Records that were rejected now load after those that followed them, and an upsert keeps the last. */
static bool depends_on_order(const Work *work)
{
    size_t index;
    json_t *table;

    json_array_foreach (work->host->tables, index, table) {
        if (strcmp(context_string(table, "mode"), "upsert") == 0 && work->lease->skipped > 0)
            return true;
    }
    return false;
}

static bool check_continuable(const Work *work, const json_t *earlier_plan, const json_t *plan,
                              const char *ways_on, Error **error)
{
    const char *before = context_string(earlier_plan, "fields");
    const char *now = context_string(plan, "fields");

    if (context_bool(plan, "publishes") || depends_on_order(work))
        return error_set(error, ERROR_REFUSED,
                         "the input has changed, and what this step's writers have written could no longer "
                         "agree. Put the input back, or %s",
                         ways_on);
    /* The same bytes under another header are other records. */
    return strcmp(before, now) == 0 ||
           !json_equal(json_object_get(earlier_plan, "process"), json_object_get(plan, "process")) ||
           error_set(
               error, ERROR_REFUSED,
               "records were loaded with the fields %s, and the input now has %s. Put its header back, or %s",
               before, now, ways_on);
}

bool input_scan(Work *work, const json_t *plan, void (*take)(void *data, Chunk *chunk), void *data,
                Error **error)
{
    g_autoptr(Pipeline) pipeline = pipeline_open(work, plan, NULL, false, error);

    if (!pipeline)
        return false;
    g_autoptr(Chunk) chunk = chunk_new(pipeline->schema, 0);

    while (!pipeline->done) {
        chunk_reset(chunk, SCAN_ROWS, SCAN_BYTES);
        if (!work_may_continue(work, error) || !pipeline_next(pipeline, chunk, error))
            return false;
        take(data, chunk);
    }
    return true;
}

static void feed_finder(void *finder, Chunk *chunk)
{
    for (uint32_t i = 0; i < chunk->count; i++)
        run_finder_feed(finder, run_record_of(chunk, &chunk->rows[i]));
}

static bool has_source(const json_t *plan, const char *name)
{
    const json_t *sources = json_object_get(json_object_get(plan, "reader"), "sources");

    for (size_t i = 0; i < json_array_size(sources); i++) {
        if (strcmp(context_string_at(sources, i), name) == 0)
            return true;
    }
    return false;
}

static void refuse_missing(const json_t *earlier_plan, const json_t *plan, const json_t *runs,
                           const json_t *missing, const char *ways_on, Error **error)
{
    const json_t *before = json_object_get(json_object_get(earlier_plan, "reader"), "sources");
    const json_t *now = json_object_get(json_object_get(plan, "reader"), "sources");
    const char *source = context_string_at(before, run_number(missing, RUN_SOURCE));
    uint64_t records = 0;

    for (size_t i = 0; i < json_array_size(runs); i++)
        records += run_number(json_array_get(runs, i), RUN_RECORDS);
    /* A single file is the same input wherever it is. */
    if (source && json_array_size(before) + json_array_size(now) > 2 && !has_source(plan, source))
        error_raise(
            error, ERROR_REFUSED,
            "%" PRIu64
            " records were committed, some of them from %s, which is no longer there. Put it back, or %s",
            records, source, ways_on);
    else
        error_raise(error, ERROR_REFUSED,
                    "%" PRIu64
                    " records were committed, and some have changed since; the first are among lines %" PRIu64
                    " to %" PRIu64 " of %s. Put them back as they were, or %s",
                    records, run_number(missing, RUN_FIRST_LINE), run_number(missing, RUN_LAST_LINE),
                    source ? source : "the input", ways_on);
}

json_t *relocate(Work *work, const json_t *earlier_plan, json_t *plan, Error **error)
{
    g_autoptr(json_t) runs = work->ledger->list(work->ledger, work->lease, LIST_STRETCHES, error);
    g_autoptr(RunFinder) finder = run_finder_new(runs);
    g_autofree char *ways_on = basis_ways_on(work, NULL);

    if (!runs || !check_continuable(work, earlier_plan, plan, ways_on, error) ||
        !input_scan(work, plan, feed_finder, finder, error))
        return NULL;
    const json_t *missing = run_finder_missing(finder);

    if (missing) {
        refuse_missing(earlier_plan, plan, runs, missing, ways_on, error);
        return NULL;
    }
    Env env = work_env(work, NULL, NULL);

    env_note(&env,
             "the input has changed; what was loaded is still there, and everything else is read again");
    json_object_set(plan, "loaded", run_finder_loaded(finder));
    return json_incref(run_finder_found(finder));
}

typedef struct {
    const json_t *loaded;
    json_t *runs;
} Collector;

static void collect_loaded(void *data, Chunk *chunk)
{
    const Collector *collector = data;

    loaded_mark(collector->loaded, chunk);
    runs_collect(chunk, true, collector->runs);
}

json_t *relocate_more(Work *work, json_t *plan, const json_t *intervals, Error **error)
{
    g_autoptr(json_t) all = json_copy((json_t *)intervals);
    g_autoptr(json_t) runs = json_array();

    json_array_extend(all, json_object_get(plan, "loaded"));
    json_object_set_new(plan, "loaded", loaded_union(all));
    return input_scan(work, plan, collect_loaded, &(Collector){json_object_get(plan, "loaded"), runs}, error)
               ? g_steal_pointer(&runs)
               : NULL;
}

static json_t *stamp_of(const json_t *plan, size_t source)
{
    return json_object_get(json_array_get(json_object_get(json_object_get(plan, "reader"), "files"), source),
                           "stamp");
}

/* A plan of version 2 has the digest of its one input. */
static const char *digest_of(const json_t *plan, size_t source)
{
    const json_t *digests = json_object_get(plan, "digests");

    return digests ? context_string_at(digests, source)
                   : context_string(json_object_get(plan, "input"), "digest");
}

void relocate_unchanged(json_t *earlier_plan, const json_t *plan)
{
    json_t *reader = json_object_get(earlier_plan, "reader");
    json_t *sources = json_object_get(json_object_get(plan, "reader"), "sources");
    size_t count = json_array_size(json_object_get(plan, "digests"));

    if (count == 0 || count != json_array_size(json_object_get(reader, "files")))
        return;
    for (size_t i = 0; i < count; i++) {
        if (!json_equal(stamp_of(earlier_plan, i), stamp_of(plan, i)) &&
            !(digest_of(plan, i) && g_strcmp0(digest_of(plan, i), digest_of(earlier_plan, i)) == 0))
            return;
    }
    for (size_t i = 0; i < count; i++)
        json_object_set(json_array_get(json_object_get(reader, "files"), i), "stamp", stamp_of(plan, i));
    json_object_set(reader, "sources", sources);
    json_object_set(json_object_get(earlier_plan, "read"), "path",
                    json_object_get(json_object_get(plan, "read"), "path"));
}
