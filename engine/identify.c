/* Whether an execution's files are new: compared with what earlier generations of the instance loaded, and
 * with what this one has loaded so far. */
#include "engine/work.h"

#include "engine/decision.h"
#include "engine/provenance/basis.h"

#include <inttypes.h>

typedef struct {
    Work *work;
    const JobState *state;
    json_t *earlier; /* the completed generations to compare with */
    json_t *files;   /* what is there now */
    char *refusal;
} Inquiry;

static const json_t *file_of(const json_t *generation, const char *name)
{
    return json_object_get(json_object_get(generation, "files"), name);
}

static bool same_content(const json_t *a, const json_t *b)
{
    return json_equal(json_object_get(a, "digest"), json_object_get(b, "digest"));
}

static int compare_sizes(const void *a, const void *b)
{
    int64_t left = ((const Fingerprint *)a)->size;
    int64_t right = ((const Fingerprint *)b)->size;

    return (left > right) - (left < right);
}

/* The lengths at which the file might turn out to begin with what was appended before. */
static GArray *appended_sizes(const Inquiry *inquiry, const char *name)
{
    GArray *prefixes = g_array_new(FALSE, FALSE, sizeof(Fingerprint));
    size_t index;
    json_t *generation;

    json_array_foreach (inquiry->earlier, index, generation) {
        Fingerprint prefix = {context_long(file_of(generation, name), "size", 0)};

        if (prefix.size > 0 && context_bool(generation, "wrote") &&
            job_appends(inquiry->work->scope->definition->job))
            g_array_append_val(prefixes, prefix);
    }
    g_array_sort(prefixes, compare_sizes);
    return prefixes;
}

static void check_extension(Inquiry *inquiry, const Parameter *file, GArray *prefixes, int64_t size)
{
    size_t index;
    json_t *generation;

    json_array_foreach (inquiry->earlier, index, generation) {
        const json_t *loaded = file_of(generation, file->name);
        Fingerprint wanted = {context_long(loaded, "size", 0)};
        guint at;

        if (!inquiry->refusal && wanted.size < size &&
            g_array_binary_search(prefixes, &wanted, compare_sizes, &at) &&
            g_strcmp0(g_array_index(prefixes, Fingerprint, at).digest, context_string(loaded, "digest")) == 0)
            inquiry->refusal =
                g_strdup_printf("%s begins with the %" PRId64 " bytes that instance %" PRId64
                                " has already appended, so their "
                                "records would load twice: the earlier upload may have been cut short. "
                                "Delete its rows and pass "
                                "--again, or load only the new records",
                                file->value, wanted.size, context_long(generation, "instance_id", 0));
    }
}

/* The completed step, if any, that has read the file and will not run again. */
static const char *finished_reader(const Inquiry *inquiry, const Parameter *file)
{
    g_autofree char *reference = g_strdup_printf("${%s}", file->name);

    for (size_t i = 0; i < inquiry->state->step_count; i++) {
        const StepState *row = &inquiry->state->steps[i];
        const Step *step = job_step(inquiry->work->scope->definition->job, row->name);
        g_autofree char *reader =
            step && step_item(step, "read") ? json_format(step_item(step, "read")) : NULL;

        if (row->status == STATUS_COMPLETED && reader && strstr(reader, reference) && !step->rerun)
            return row->name;
    }
    return NULL;
}

/* The instance is what its completed step loaded, and other content must not pass for loaded with it. */
static void check_unchanged(Inquiry *inquiry, const Parameter *file, json_t *known)
{
    const char *step = finished_reader(inquiry, file);
    int64_t id = inquiry->state->execution.id;

    if (!known || !step || same_content(known, json_object_get(inquiry->files, file->name)))
        return;
    json_object_set(inquiry->files, file->name, known);
    if (!inquiry->work->scope->definition->restart && !inquiry->refusal)
        inquiry->refusal = g_strdup_printf("%s has changed since step \"%s\" loaded it, and that job is "
                                           "unfinished; `tranche restart %" PRId64
                                           "` or `tranche abandon %" PRId64 "`, then launch the new file",
                                           file->value, step, id, id);
}

json_t *identify_describe(const char *stamp, const Fingerprint *whole)
{
    return json_pack("{ss sI ss}", "stamp", stamp, "size", (json_int_t)whole->size, "digest", whole->digest);
}

bool identify_refuse_change(const char *path, Error **error)
{
    return error_set(error, ERROR_FAILED,
                     "%s has changed since the job started; launch it again once the file is whole", path);
}

static bool examine(Inquiry *inquiry, const Parameter *file, Error **error)
{
    const char *location = definition_locate(inquiry->work->scope->definition, file->value);
    json_t *known = json_object_get(inquiry->state->files, file->name);
    g_autoptr(GArray) prefixes = appended_sizes(inquiry, file->name);
    g_autoptr(Error) cause = NULL;
    g_autofree char *stamp = source_stamp(location, &cause);
    Fingerprint whole;

    /* A step that has completed may have moved it away. */
    if (known &&
        (stamp ? g_strcmp0(stamp, context_string(known, "stamp")) == 0 : error_is(cause, ERROR_NOT_FOUND)))
        return json_object_set(inquiry->files, file->name, known) == 0;
    if (!stamp)
        return error_pass(error, &cause);
    if (!source_fingerprint(location, &whole, (Fingerprint *)(void *)prefixes->data, prefixes->len,
                            &inquiry->work->host->stopping, error))
        return false;
    json_object_set_new(inquiry->files, file->name, identify_describe(stamp, &whole));
    check_extension(inquiry, file, prefixes, whole.size);
    check_unchanged(inquiry, file, known);
    return true;
}

/* The instance that loaded these very files, or 0. */
static int64_t loaded_by(const Inquiry *inquiry)
{
    size_t index;
    json_t *generation;

    json_array_foreach (inquiry->earlier, index, generation) {
        bool same = true;
        const char *name;
        json_t *file;

        json_object_foreach (inquiry->files, name, file)
            same = same && same_content(file, file_of(generation, name));
        if (same && json_object_size(inquiry->files) > 0)
            return context_long(generation, "instance_id", 0);
    }
    return 0;
}

static void judge(const Inquiry *inquiry, Ending *ending)
{
    int64_t twin = loaded_by(inquiry);
    bool begun = job_state_published(inquiry->state) > 0;
    g_autofree char *seen = g_strdup_printf(
        "already complete: instance %" PRId64 " loaded the same content from this path; %s", twin,
        begun ? "this one has loaded part of another file, so put that back, or abandon it"
              : "pass --again to load it anew");

    if (twin && !begun)
        ending_set(ending, STATUS_COMPLETED, EXIT_NOOP, seen);
    else if (twin || inquiry->refusal)
        ending_set(ending, STATUS_FAILED, NULL, twin ? seen : inquiry->refusal);
    else
        ending_set(ending, STATUS_COMPLETED, NULL, NULL);
}

bool identify_run(Work *work, Error **error)
{
    Ledger *ledger = work->ledger;
    const Lease *lease = work->lease;
    const Job *job = work->scope->definition->job;
    g_autoptr(JobState) state = decision_load(ledger, &(JobKey){lease->execution_id}, error);

    if (!state || !basis_check_job(work, state, error))
        return false;
    g_autoptr(json_t) earlier = job_state_has_forerunners(state)
                                    ? ledger->list(ledger, lease, LIST_EARLIER_FILES, error)
                                    : json_array();
    g_autoptr(json_t) files = json_object();
    Inquiry inquiry = {work, state, earlier, files};
    bool examined = earlier != NULL;

    while (job_overwrites(job) && json_array_size(earlier) > 1)
        json_array_remove(earlier, json_array_size(earlier) - 1);
    for (guint i = 0; examined && i < lease->parameters->len; i++) {
        const Parameter *parameter = lease->parameters->pdata[i];

        examined = !job_identifies_file(job, parameter) || examine(&inquiry, parameter, error);
    }
    g_auto(Ending) ending = {0};

    judge(&inquiry, &ending);
    g_free(inquiry.refusal);
    return examined &&
           ledger->finish(ledger, lease,
                          &(WorkResult){ending, .files = ending.status == STATUS_FAILED ? NULL : files},
                          error);
}

json_t *identify_input(const Work *work, const json_t *files)
{
    const char *path = context_string(work->settings->read, "path");
    const char *name;
    json_t *known;

    json_object_foreach ((json_t *)files, name, known) {
        const char *value = context_string(work->scope->values, name);

        if (path && g_strcmp0(path, definition_locate(work->scope->definition, value)) == 0)
            return json_pack("{ss sO sO}", "path", path, "stamp", json_object_get(known, "stamp"), "digest",
                             json_object_get(known, "digest"));
    }
    return NULL;
}

bool identify_confirm(const Work *work, Error **error)
{
    g_autoptr(json_t) input = identify_input(work, work->lease->files);
    const char *path = context_string(input, "path");
    g_autofree char *stamp = input ? source_stamp(path, error) : NULL;
    Fingerprint whole;

    if (g_strcmp0(stamp, context_string(input, "stamp")) == 0)
        return true;
    if (!stamp || !source_fingerprint(path, &whole, NULL, 0, &work->host->stopping, error))
        return false;
    return g_strcmp0(whole.digest, context_string(input, "digest")) == 0 ||
           identify_refuse_change(path, error);
}
