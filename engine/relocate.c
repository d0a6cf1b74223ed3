#include "engine/relocate.h"

#include "engine/pipeline.h"
#include "partition/stretch.h"

#include <inttypes.h>

#define SCAN_ROWS 25000
#define SCAN_BYTES (4 << 20)

#define WAY_OUT "`tranche abandon %" PRId64 "` and deal with the rows that it leaves"

static bool check_continuable(const Work *work, const json_t *earlier_plan, const json_t *plan, Error **error)
{
    const char *before = context_string(earlier_plan, "fields");
    const char *now = context_string(plan, "fields");

    if (context_bool(plan, "publishes"))
        return error_set(
            error, ERROR_FAILED,
            "the input has changed, and this step has written to a table and to a file that could no "
            "longer agree; put the input back, or " WAY_OUT,
            work->lease->execution_id);
    /* The same bytes under another header are other records. */
    return strcmp(before, now) == 0 ||
           !json_equal(json_object_get(earlier_plan, "process"), json_object_get(plan, "process")) ||
           error_set(error, ERROR_FAILED,
                     "records were loaded with the fields %s, and the input now has %s; put its header back, "
                     "or " WAY_OUT,
                     before, now, work->lease->execution_id);
}

static bool scan(Work *work, const json_t *plan, StretchFinder *finder, Error **error)
{
    g_autoptr(Pipeline) pipeline = pipeline_open(work, plan, NULL, false, error);

    if (!pipeline)
        return false;
    g_autoptr(Chunk) chunk = chunk_new(pipeline->schema, 0);

    while (!pipeline->done && stretch_finder_missing(finder, NULL)) {
        chunk_reset(chunk, SCAN_ROWS, SCAN_BYTES);
        if (!work_may_continue(work, error) || !pipeline_next(pipeline, chunk, error))
            return false;
        stretch_finder_feed(finder, chunk);
    }
    return true;
}

json_t *relocate(Work *work, const json_t *earlier_plan, json_t *plan, Error **error)
{
    g_autoptr(json_t) stretches = work->ledger->list(work->ledger, work->lease, LIST_STRETCHES, error);
    g_autoptr(StretchFinder) finder = stretch_finder_new(stretches);
    StretchPlace was;

    if (!stretches || !check_continuable(work, earlier_plan, plan, error) || !scan(work, plan, finder, error))
        return NULL;
    if (stretch_finder_missing(finder, &was)) {
        const json_t *sources = json_object_get(json_object_get(earlier_plan, "reader"), "sources");
        const char *source = context_string_at(sources, was.source);

        error_raise(error, ERROR_FAILED,
                    "%s: lines %" PRIu64 " to %" PRIu64
                    " are already loaded and have changed since; put them back as they were, or " WAY_OUT,
                    source ? source : "the input", was.first_line, was.last_line, work->lease->execution_id);
        return NULL;
    }
    Env env = work_env(work, NULL, NULL);

    env_note(&env,
             "the input has changed; what was loaded is still there, and everything else is read again");
    json_object_set(plan, "loaded", stretch_finder_loaded(finder));
    return json_incref(stretch_finder_found(finder));
}

static void replace_text(json_t *value, const json_t *before, const json_t *now)
{
    const char *key;
    size_t index;
    json_t *member;

    if (json_equal(value, before))
        json_string_set(value, json_string_value(now));
    json_array_foreach (value, index, member)
        replace_text(member, before, now);
    json_object_foreach (value, key, member)
        replace_text(member, before, now);
}

json_t *relocate_unchanged(const json_t *earlier_plan, const json_t *plan)
{
    const json_t *before = json_object_get(earlier_plan, "input");
    const json_t *now = json_object_get(plan, "input");
    json_t *copy = json_deep_copy(earlier_plan);

    if (json_equal(json_object_get(before, "digest"), json_object_get(now, "digest"))) {
        replace_text(json_object_get(copy, "read"), json_object_get(before, "path"),
                     json_object_get(now, "path"));
        replace_text(json_object_get(copy, "reader"), json_object_get(before, "path"),
                     json_object_get(now, "path"));
        replace_text(json_object_get(copy, "reader"), json_object_get(before, "stamp"),
                     json_object_get(now, "stamp"));
    }
    return copy;
}
