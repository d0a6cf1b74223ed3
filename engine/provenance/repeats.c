#include "engine/provenance/repeats.h"

#include "engine/provenance/finder.h"
#include "engine/provenance/inputs.h"
#include "engine/provenance/relocate.h"
#include "engine/provenance/sample.h"

#include <inttypes.h>

/* Files of different names may have a few records in common and nothing to do with each other. */
#define LEAST_SHARED_RECORDS 10
#define MOST_SEARCHES 4

typedef struct {
    const json_t *file;
    Sample sample;
    SampleSearch search;
    GHashTable *shared; /* how many of its committed records each source has, by the source's index */
} Earlier;

struct Repeats {
    Work *work;
    json_t *files;
    GArray *earlier;
    RunDetector *detector;
    GPtrArray *searches; /* of those that a file may be in another order */
};

static void count_shared(void *data G_GNUC_UNUSED, void *owner, uint32_t source, uint64_t records)
{
    GHashTable *shared = ((Earlier *)owner)->shared;
    size_t before = GPOINTER_TO_SIZE(g_hash_table_lookup(shared, GUINT_TO_POINTER(source)));

    g_hash_table_insert(shared, GUINT_TO_POINTER(source), GSIZE_TO_POINTER(before + records));
}

static void observe(void *repeats, const Observed *record)
{
    const Repeats *self = repeats;
    uint32_t hash = self->searches->len > 0 ? record_sample_hash(record->text, record->len) : 0;

    run_detector_feed(self->detector, (RunRecord){record->source, run_hash(record->text, record->len)});
    for (guint i = 0; i < self->searches->len; i++)
        sample_search_add(self->searches->pdata[i], hash);
}

static void earlier_clear(void *earlier)
{
    g_hash_table_unref(((Earlier *)earlier)->shared);
}

static const json_t *load_of(const json_t *file)
{
    return json_array_get(json_object_get(file, "loads"), 0);
}

Repeats *repeats_open(Work *work, const json_t *earlier)
{
    Repeats *self = g_new(Repeats, 1);
    guint count = (guint)json_array_size(earlier);

    *self = (Repeats){work, json_incref((json_t *)earlier), g_array_new(FALSE, TRUE, sizeof(Earlier)),
                      run_detector_new(count_shared, NULL), g_ptr_array_new()};
    g_array_set_size(self->earlier, count);
    g_array_set_clear_func(self->earlier, earlier_clear);
    for (guint i = 0; i < count; i++) {
        const json_t *file = json_array_get(earlier, i);
        Earlier *own = &g_array_index(self->earlier, Earlier, i);
        size_t index;
        json_t *run;

        *own = (Earlier){
            file, sample_parse(context_string(file, "sample")), {&own->sample}, g_hash_table_new(NULL, NULL)};
        if (context_bool(file, "may_be_sorted") && load_of(file) && self->searches->len < MOST_SEARCHES)
            g_ptr_array_add(self->searches, &own->search);
        json_array_foreach (json_object_get(load_of(file), "runs"), index, run) {
            run_detector_add(self->detector, run, own);
            work->host->observe = observe;
            work->host->observe_data = self;
        }
        json_object_del((json_t *)load_of(file), "runs");
    }
    return self;
}

void repeats_close(Repeats *self)
{
    self->work->host->observe = NULL;
    run_detector_free(self->detector);
    g_ptr_array_unref(self->searches);
    g_array_unref(self->earlier);
    json_decref(self->files);
    g_free(self);
}

/* Version 2 kept only a digest of the stored bytes. If it skipped records, a file of about that size may be
 * the same with those fixed. */
static bool check_prefix(const Work *work, const json_t *input, const json_t *earlier, bool *begins,
                         Error **error)
{
    const BlobInfo blob = input_blob(work->scope, input);
    int64_t size = context_long(earlier, "size", 0);
    SourceDigest prefix;

    *begins = ABS(blob.size - size) < context_long(earlier, "slack", 0);
    if (*begins || size == 0 || size > blob.size)
        return true;
    if (!source_digest(&blob, size, &work->host->stopping, &prefix, error))
        return false;
    *begins = g_strcmp0(prefix.stored, context_string(earlier, "stored")) == 0;
    return true;
}

static bool find_in(const Repeats *self, size_t source, json_t *found, Error **error)
{
    const json_t *input = json_array_get(self->work->host->inputs, source);
    g_autofree char *name = definition_rename(self->work->scope->definition, context_string(input, "name"));
    Sample sample = sample_parse(context_string(input, "sample"));
    bool is_latest = true;

    for (guint i = 0; i < self->earlier->len; i++) {
        const Earlier *earlier = &g_array_index(self->earlier, Earlier, i);
        size_t shared = GPOINTER_TO_SIZE(g_hash_table_lookup(earlier->shared, GSIZE_TO_POINTER(source)));
        bool same_name = strcmp(name, context_string(earlier->file, "name")) == 0;
        bool incomplete = !input_has_state(earlier->file, "loaded") || context_bool(earlier->file, "skips");
        bool repeats = shared >= (same_name ? 1 : LEAST_SHARED_RECORDS) ||
                       (same_name && sample_search_succeeded(&earlier->search)) ||
                       ((same_name || incomplete) && samples_alike(&sample, &earlier->sample));

        if (same_name && is_latest && !repeats && !json_object_get(earlier->file, "sample") &&
            !load_of(earlier->file) && !check_prefix(self->work, input, earlier->file, &repeats, error))
            return false;
        is_latest &= !same_name;
        if (repeats)
            json_array_append_new(
                found, json_pack("{sI sO}", "source", (json_int_t)source, "earlier", earlier->file));
    }
    return true;
}

json_t *repeats_find(Repeats *self, Error **error)
{
    g_autoptr(json_t) found = json_array();

    self->work->host->observe = NULL;
    for (size_t i = 0; self->earlier->len > 0 && i < json_array_size(self->work->host->inputs); i++) {
        if (!find_in(self, i, found, error))
            return NULL;
    }
    return g_steal_pointer(&found);
}

static void feed_finders(void *by_source, Chunk *chunk)
{
    GPtrArray *finders = NULL;

    for (uint32_t i = 0; i < chunk->count; i++) {
        const Row *row = &chunk->rows[i];

        if (i == 0 || row->source != row[-1].source)
            finders = g_hash_table_lookup(by_source, GUINT_TO_POINTER(row->source));
        RunRecord record = finders ? run_record_of(chunk, row) : (RunRecord){0};

        for (guint k = 0; finders && k < finders->len; k++)
            run_finder_feed(finders->pdata[k], record);
    }
}

static RunFinder *add_finder(Work *work, const json_t *repeat, GHashTable *by_source, Error **error)
{
    const json_t *load = load_of(json_object_get(repeat, "earlier"));
    void *source = GSIZE_TO_POINTER((size_t)context_long(repeat, "source", 0));
    g_autoptr(json_t) runs = work->ledger->files(work->ledger, work->lease, FILES_RUNS,
                                                 json_pack("{sO sO}", "load", json_object_get(load, "load"),
                                                           "source", json_object_get(load, "source")),
                                                 error);
    RunFinder *finder = runs ? run_finder_new(runs) : NULL;

    if (!g_hash_table_contains(by_source, source))
        g_hash_table_insert(by_source, source,
                            g_ptr_array_new_with_free_func((GDestroyNotify)run_finder_free));
    if (finder)
        g_ptr_array_add(g_hash_table_lookup(by_source, source), finder);
    return finder;
}

json_t *repeats_locate(Work *work, const json_t *plan, const json_t *found, char **doubt, Error **error)
{
    g_autoptr(GHashTable) by_source =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) finders = g_ptr_array_new();
    g_autoptr(json_t) intervals = json_array();
    size_t index;
    json_t *repeat;

    json_array_foreach (found, index, repeat) {
        if (!load_of(json_object_get(repeat, "earlier"))) {
            *doubt = g_strdup("Which records those are is not known");
            return json_array();
        }
        g_ptr_array_add(finders, add_finder(work, repeat, by_source, error));
        if (!finders->pdata[index])
            return NULL;
    }
    if (!input_scan(work, plan, feed_finders, by_source, error))
        return NULL;
    json_array_foreach (found, index, repeat) {
        const json_t *missing = run_finder_missing(finders->pdata[index]);

        if (missing && !*doubt)
            *doubt =
                g_strdup_printf("Lines %" PRIu64 " to %" PRIu64 " of %s are not in it as they were loaded",
                                run_number(missing, RUN_FIRST_LINE), run_number(missing, RUN_LAST_LINE),
                                context_string(json_object_get(repeat, "earlier"), "name"));
        json_array_extend(intervals, run_finder_loaded(finders->pdata[index]));
    }
    return loaded_union(intervals);
}
