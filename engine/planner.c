#include "engine/planner.h"

#include "core/log.h"
#include "engine/discard.h"
#include "engine/pipeline.h"
#include "engine/provenance/inputs.h"
#include "engine/provenance/relocate.h"
#include "engine/provenance/selection.h"
#include "engine/provenance/tables.h"
#include "engine/replay.h"
#include "items/write/tables.h"
#include "partition/ranges.h"

#include <inttypes.h>

typedef struct {
    Work *work;
    const ReaderType *reader;
    const WriterType *writer;
    bool pinned;
    Schema *wanted;
    json_t *plan;
    json_t *earlier;       /* the plan of the attempt that this one continues, or NULL */
    json_t *earlier_parts; /* its ranges' contexts */
    json_t *replaced;      /* or that plan, if this one starts afresh instead */
    Selection *selection;
    json_t *skipped; /* what other loads have committed of the input, if that is to be left out */
    char load_id[33];
    WriterPlan writer_plan;
} Planner;

static void planner_clear(Planner *planner)
{
    size_t sources = json_array_size(json_object_get(planner->plan, "digests"));

    schema_free(planner->wanted);
    json_decref(planner->plan);
    json_decref(planner->earlier);
    json_decref(planner->earlier_parts);
    json_decref(planner->replaced);
    json_decref(planner->skipped);
    g_clear_pointer(&planner->selection, selection_close);
    inputs_return_memory(sources);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Planner, planner_clear)

static Env planning_env(const Planner *planner, const Context *settings, const char *key)
{
    Env env = work_env(planner->work, settings, json_object_get(planner->plan, key));

    env.wanted = planner->wanted->count ? planner->wanted : NULL;
    env.load_id = planner->load_id;
    return env;
}

static bool differs(const Planner *planner, const char *key)
{
    return !json_equal(json_object_get(planner->plan, key), json_object_get(planner->earlier, key));
}

static bool has_begun(const Planner *planner)
{
    return ranges_have_begun(planner->earlier_parts) ||
           json_array_size(json_object_get(planner->earlier, "loaded")) > 0;
}

static bool plan_reader(Planner *planner, Error **error)
{
    g_clear_pointer(&planner->selection, selection_close);
    g_clear_pointer(&planner->skipped, json_release);
    json_object_clear(json_object_get(planner->plan, "reader"));
    Env env = planning_env(planner, planner->work->settings->read, "reader");

    env.host->repo = planner->work->ledger->repo;
    planner->selection = selection_open(planner->work, has_begun(planner) ? planner->earlier : NULL, error);
    return planner->selection && (!planner->reader->plan || planner->reader->plan(&env, error)) &&
           selection_confirm(planner->selection, planner->plan, &planner->skipped, error);
}

/* Whether the earlier attempt is best forgotten: it committed nothing, or nobody has seen it and it would no
 * longer fit, or the load now supersedes whatever it wrote. */
static bool starts_afresh(const Planner *planner)
{
    bool other_writer =
        !tables_write_alike(planner->work->settings->write, json_object_get(planner->earlier, "write"));
    bool other_input = planner->pinned && differs(planner, "reader");

    if (planner->work->start_over || !has_begun(planner))
        return true;
    if (context_bool(planner->earlier, "staged"))
        return differs(planner, "read") || differs(planner, "process") || other_writer || other_input;
    /* To go on in a repaired input would put its lines after later ones, and the last of a key wins. */
    return (other_writer || other_input) &&
           (item_traits(ROLE_WRITER, planner->work->settings->write) & TRAIT_OVERWRITES);
}

static void forget_earlier(Planner *planner)
{
    planner->replaced = g_steal_pointer(&planner->earlier);
    replay_next_load_id(planner->load_id);
    if (ranges_have_begun(planner->earlier_parts) && !planner->work->start_over) {
        Env env = planning_env(planner, NULL, "writer");

        env_note(&env, "the input or the job has changed, so the step starts afresh");
    }
}

static bool survey_input(Planner *planner, Error **error)
{
    Work *work = planner->work;
    Env env = planning_env(planner, work->settings->write, "writer");

    if (planner->writer->describe && !planner->writer->describe(&env, planner->wanted, error))
        return false;
    if (!planner->earlier)
        return plan_reader(planner, error);
    planner->earlier_parts = work->ledger->list(work->ledger, work->lease, LIST_PARTS, error);
    if (!planner->earlier_parts || (planner->pinned && !plan_reader(planner, error)))
        return false;
    relocate_unchanged(planner->earlier, planner->plan);
    if (starts_afresh(planner)) {
        /* What the earlier attempt had left out of its input is forgotten with it, so that is asked anew. */
        bool unchecked = has_begun(planner) && context_bool(planner->earlier, "repeats") &&
                         writer_appends(work->settings->write);

        forget_earlier(planner);
        return (planner->pinned && !unchecked) || plan_reader(planner, error);
    }

    json_object_update_missing_new(json_object_get(planner->plan, "writer"),
                                   json_deep_copy(json_object_get(planner->earlier, "writer")));
    if (!planner->pinned)
        json_object_set(planner->plan, "reader", json_object_get(planner->earlier, "reader"));
    return true;
}

static bool prepare_writer(Planner *planner, Target *target, Error **error)
{
    g_autoptr(Pipeline) pipeline = pipeline_open(planner->work, planner->plan, NULL, true, error);

    if (!pipeline)
        return false;
    g_autoptr(Chunk) sample = chunk_new(pipeline->schema, 0);
    g_autofree char *fields = schema_list(pipeline->schema);
    Env env = planning_env(planner, planner->work->settings->write, "writer");
    WriterPlan *told = &planner->writer_plan;

    context_set_string(planner->plan, "fields", fields);
    if (!planner->writer->prepare)
        return true;
    chunk_reset(sample, SAMPLE_ROWS, SAMPLE_BYTES);
    if ((planner->pinned && !pipeline_next(pipeline, sample, error)) || !target_begin(target, error) ||
        !planner->writer->prepare(&env, sample, told, error))
        return false;
    told->publishes |= told->staged;
    context_set_bool(planner->plan, "publishes", told->publishes);
    context_set_bool(planner->plan, "staged", told->staged);
    if (planner->earlier && (differs(planner, "staged") || differs(planner, "publishes")))
        return error_set(
            error, ERROR_USAGE,
            "the step has committed records with another kind of writer; put its \"write\" back as it "
            "was, or restart with --from-start, which loads those records again");
    return target_commit_plain(target, error);
}

/* Sets *stretches if the earlier ones have moved. */
static json_t *choose_ranges(Planner *planner, json_t **stretches, Error **error)
{
    Work *work = planner->work;
    Env env = planning_env(planner, work->settings->read, "reader");
    int slots = work->lease->cluster_slots ? (int)work->lease->cluster_slots : work->local_slots;

    if (planner->earlier && !differs(planner, "reader") && !planner->skipped) {
        json_object_set(planner->plan, "loaded", json_object_get(planner->earlier, "loaded"));
        return ranges_resume(planner->earlier_parts);
    }
    if (planner->earlier) {
        *stretches = relocate(work, planner->earlier, planner->plan, error);
        if (!*stretches)
            return NULL;
    }
    if (planner->skipped) {
        json_decref(*stretches);
        *stretches = relocate_more(work, planner->plan, planner->skipped, error);
        if (!*stretches)
            return NULL;
    }
    return ranges_split(planner->reader, &env,
                        (SplitWish){work->settings->partitions, (int)MIN(slots, work->settings->max_parallel),
                                    planner->writer_plan.in_order, planner->writer_plan.uneven},
                        error);
}

static bool store(Planner *planner, const json_t *ranges, const json_t *stretches, Error **error)
{
    Work *work = planner->work;
    Lease *lease = work->lease;
    g_autoptr(json_t) tables = tables_manners(work->host->tables, work->settings->write);
    g_autoptr(json_t) reads =
        planner->selection ? selection_reads(planner->selection, planner->plan, tables) : NULL;
    g_autoptr(Error) cause = NULL;
    size_t index;
    json_t *note;

    if (!work->ledger->plan(work->ledger, lease,
                            &(LoadPlan){planner->load_id, planner->plan, work->host->notes,
                                        work->host->exported, planner->writer_plan.publishes,
                                        planner->writer_plan.staged, ranges, stretches,
                                        work->settings->max_parallel, tables, reads},
                            error))
        return false;
    json_array_foreach (work->host->notes, index, note)
        log_info("%s", json_string_value(note));
    if (planner->replaced && !discard_load(work->host, lease->load_id, planner->replaced, &cause))
        log_warn("what the earlier attempt staged could not be removed: %s", cause->message);
    if (json_array_size(ranges) > 1)
        return true;

    if (planner->replaced || stretches)
        lease->skipped = 0;
    g_strlcpy(lease->load_id, planner->load_id, sizeof lease->load_id);
    json_decref(lease->plan);
    lease->plan = json_incref(planner->plan);
    json_decref(lease->context);
    lease->context = json_incref(json_array_get(ranges, 0));
    lease->phase = PHASE_RANGE;
    return true;
}

bool planner_run(Work *work, Target *target, Error **error)
{
    const StepSettings *settings = work->settings;
    g_auto(Planner) planner = {
        .work = work,
        .reader = (const ReaderType *)registry_find(ROLE_READER, settings->read, NULL),
        .writer = (const WriterType *)registry_find(ROLE_WRITER, settings->write, NULL),
        .pinned = item_traits(ROLE_READER, settings->read) & TRAIT_PINNED,
        .wanted = schema_new(),
        .plan = json_pack("{s{} s{} sO sO sO}", "reader", "writer", "read", settings->read, "process",
                          settings->process, "write", settings->write),
    };
    g_autoptr(json_t) stretches = NULL;

    planner.earlier = json_deep_copy(work->lease->plan);
    g_strlcpy(planner.load_id, work->lease->load_id, sizeof planner.load_id);
    if (!survey_input(&planner, error) ||
        !replay_choose_load(target, planner.load_id, planner.earlier != NULL, error) ||
        !prepare_writer(&planner, target, error))
        return false;
    g_autoptr(json_t) ranges = choose_ranges(&planner, &stretches, error);

    return ranges &&
           replay_check_plan(target, planner.plan, ranges, planner.earlier ? planner.earlier_parts : NULL,
                             error) &&
           store(&planner, ranges, stretches, error);
}
