/* An instance's files, on a restart, against those that its earlier executions were given. */
#include "engine/provenance/identity.h"

#include "engine/provenance/basis_marks.h"

#include <inttypes.h>

static bool is_of(const Job *job, const JobState *state, const StepState *row, const Step *step)
{
    return strcmp(mark_step_name(job, state->execution.context, row->name), step->name) == 0;
}

/* The step's latest execution, or NULL. */
static const StepState *latest_of(const Job *job, const JobState *state, const Step *step)
{
    for (size_t i = state->step_count; i-- > 0;) {
        if (is_of(job, state, &state->steps[i], step))
            return &state->steps[i];
    }
    return NULL;
}

const StepState *changes_completion_of(const Job *job, const JobState *state, const Step *step)
{
    const StepState *latest = latest_of(job, state, step);

    return latest && latest->status == STATUS_COMPLETED && !step->rerun &&
                   !mark_get(state->execution.context, MARK_STALE, latest->id)
               ? latest
               : NULL;
}

/* The first step execution that was given the parameter and has completed. What came later may rest on it. */
static int64_t first_given(const Job *job, const JobState *state, const Parameter *parameter)
{
    int64_t first = INT64_MAX;

    for (guint i = 0; i < job->steps->len; i++) {
        const StepState *latest = latest_of(job, state, job->steps->pdata[i]);

        if (latest && latest->status == STATUS_COMPLETED && step_is_given(job->steps->pdata[i], parameter))
            first = MIN(first, latest->id);
    }
    return first;
}

static bool writes_database(const Step *step)
{
    return item_traits(ROLE_WRITER, step_item(step, "write")) & TRAIT_TRANSACTION;
}

static int64_t rows_written(const Job *job, const JobState *state, const Step *step)
{
    int64_t rows = 0;

    for (size_t i = 0; i < state->step_count; i++) {
        if (is_of(job, state, &state->steps[i], step) && !state->steps[i].discarded)
            rows += state->steps[i].counts.written;
    }
    return rows;
}

/* A completed load that has left rows of the parameter's content in a database, or NULL. */
static const Step *binding_load(const Job *job, const JobState *state, const Parameter *parameter)
{
    int64_t first = first_given(job, state, parameter);

    for (guint i = 0; i < job->steps->len; i++) {
        const Step *step = job->steps->pdata[i];
        const StepState *done = changes_completion_of(job, state, step);

        if (done && done->id >= first && writes_database(step) && rows_written(job, state, step) > 0)
            return step;
    }
    return NULL;
}

bool changes_are_too_late(const Job *job, const JobState *state, const Parameter *parameter)
{
    return binding_load(job, state, parameter) != NULL;
}

bool changes_meet_half_load(const Job *job, const JobState *state, const Parameter *parameter)
{
    for (guint i = 0; i < job->steps->len; i++) {
        const StepState *latest = latest_of(job, state, job->steps->pdata[i]);

        if (latest && latest->status != STATUS_COMPLETED && step_reads(job->steps->pdata[i], parameter))
            return true;
    }
    return false;
}

/* A step that has yet to run and would take the parameter's files as they are now; or NULL. Of several, one
 * that reads them. */
static const Step *later_taker(const Job *job, const JobState *state, const Parameter *parameter)
{
    const Step *taker = NULL;

    for (guint i = 0; i < job->steps->len; i++) {
        const Step *step = job->steps->pdata[i];

        if (!changes_completion_of(job, state, step) && !step_handles_files(step) &&
            step_is_given(step, parameter) && (!taker || step_reads(step, parameter)))
            taker = step;
    }
    return taker;
}

/* Whether a completed step has taken the files away, so that what is there now came later. */
static bool were_taken_away(const Job *job, const JobState *state, const Parameter *parameter)
{
    for (guint i = 0; i < job->steps->len; i++) {
        const Step *step = job->steps->pdata[i];

        if (changes_completion_of(job, state, step) && step_handles_files(step) &&
            step_is_given(step, parameter) &&
            strcmp(context_string(step_item(step, "task"), "action"), "copy") != 0)
            return true;
    }
    return false;
}

/* Unless `all` are to, the steps run again that were given the files, and those later ones that may have
 * passed on what these made of them: but no statement, which would do its work twice. */
static void run_again(Identity *identity, const Parameter *parameter, bool all)
{
    const Job *job = identity->work->scope->definition->job;
    int64_t first = first_given(job, identity->state, parameter);

    for (guint i = 0; i < job->steps->len; i++) {
        const Step *step = job->steps->pdata[i];
        const StepState *done = changes_completion_of(job, identity->state, step);
        bool is_statement = item_traits(ROLE_TASK, step_item(step, "task")) & TRAIT_TRANSACTION;

        if (done && done->id >= first && (all || !is_statement || step_is_given(step, parameter)))
            mark_stale(identity->exported, done, all, identity->state->execution.id);
    }
}

static void keep(Identity *identity, const json_t *earlier)
{
    json_object_set_new(identity->kept, DB_LONG(context_long(earlier, "file_id", 0)), json_true());
}

/* The instance keeps the files that it had for the parameter. */
static void bind_to_earlier(Identity *identity, const Parameter *parameter, const json_t *before,
                            const json_t *now)
{
    g_autoptr(json_t) files = json_array();
    const char *name;
    size_t index;
    json_t *file;

    json_array_foreach (identity->files, index, file) {
        if (strcmp(context_string(file, "parameter"), parameter->name) != 0)
            json_array_append(files, file);
    }
    json_object_foreach ((json_t *)before, name, file) {
        const json_t *present = json_object_get(now, name);

        if (input_same_content(file, present))
            json_object_set(file, "stamp", json_object_get(present, "stamp"));
        json_array_append(files, file);
        keep(identity, file);
    }
    json_array_clear(identity->files);
    json_array_extend(identity->files, files);
    json_object_set(identity->wholes, parameter->name,
                    json_object_get(identity->state->files, parameter->name));
    identity->bound = true;
}

typedef struct {
    const char *changed; /* the name of one that has other content */
    bool added, removed;
} Difference;

static bool compare(Identity *identity, const json_t *before, const json_t *now, Difference *difference,
                    Error **error)
{
    bool single = json_object_size(before) == 1 && json_object_size(now) == 1;
    size_t matched = 0;
    const char *name;
    json_t *file;

    json_object_foreach ((json_t *)now, name, file) {
        const json_t *earlier = single ? json_object_iter_value(json_object_iter((json_t *)before))
                                       : json_object_get(before, name);

        if (json_object_get(earlier, "digest") && !input_same_content(file, earlier) &&
            !input_add_digests(identity->work, file, error))
            return false;
        matched += earlier != NULL;
        difference->added |= !earlier;
        if (earlier && !input_same_content(file, earlier)) {
            difference->changed = name;
        } else if (earlier) {
            for (const char *const *key =
                     (const char *const[]){"stored", "digest", "sample", "loads", "skips", NULL};
                 *key; key++) {
                if (!json_object_get(file, *key))
                    json_object_set(file, *key, json_object_get(earlier, *key));
            }
            keep(identity, earlier);
        }
    }
    difference->removed = matched < json_object_size(before);
    return true;
}

static bool refuse(const Identity *identity, const char *name, const Step *load, const Step *taker,
                   Error **error)
{
    int64_t id = identity->state->execution.id;

    return error_set(
        error, ERROR_REFUSED,
        "%s has changed since step \"%s\" loaded %" PRId64
        " rows from it, and step \"%s\" has yet to take it. Put it back as it was; or `tranche "
        "restart %" PRId64 " --resume` goes on with the file as it is now, and leaves those rows; or "
        "delete them, and `tranche restart %" PRId64 " --from-start` runs that step again",
        name, load->name, rows_written(identity->work->scope->definition->job, identity->state, load),
        taker->name, id, id);
}

static bool review(Identity *identity, const Parameter *parameter, Error **error)
{
    const Definition *definition = identity->work->scope->definition;
    const JobState *state = identity->state;
    g_autoptr(json_t) before = inputs_by_name(identity->before, parameter->name);
    g_autoptr(json_t) now = inputs_by_name(identity->files, parameter->name);
    Difference difference = {0};

    if (json_object_size(before) == 0)
        return true;
    if (!compare(identity, before, now, &difference, error))
        return false;
    if (!difference.changed && !difference.added && !difference.removed)
        return true;
    const Step *load = binding_load(definition->job, state, parameter);
    const Step *taker = later_taker(definition->job, state, parameter);
    bool gone = json_object_size(now) == 0 ||
                (definition->restart && were_taken_away(definition->job, state, parameter));

    if (!gone && (definition->from_start || !load)) {
        run_again(identity, parameter, load != NULL);
        return true;
    }
    /* A later reader leaves out what has been added to a pattern; any other step would take it. */
    bool misleads =
        taker && !gone && (difference.changed || (difference.added && !step_reads(taker, parameter)));

    if (misleads && !definition->resume)
        return refuse(identity, difference.changed ? difference.changed : parameter->value, load, taker,
                      error);
    if (misleads && step_reads(taker, parameter))
        return true;
    if ((difference.changed || difference.added) && !identity->left_over)
        identity->left_over = g_strdup_printf("%s holds something that came after this instance had loaded "
                                              "it; that loads with the first launch after "
                                              "the instance has completed",
                                              parameter->value);
    bind_to_earlier(identity, parameter, before, now);
    return true;
}

bool changes_review(Identity *identity, Error **error)
{
    for (guint i = 0; i < identity->parameters->len; i++) {
        if (!review(identity, identity->parameters->pdata[i], error))
            return false;
    }
    return true;
}
