/* Telling the repair of a file that failed from an unrelated file. A launch cannot, since it does not read:
 * it makes a new instance for whatever looks changed, and a repair then joins the instance that it repairs.
 */
#include "engine/provenance/identity.h"

#include "engine/manager/control.h"
#include "engine/manager/launch_rules.h"
#include "engine/provenance/sample.h"

#include <inttypes.h>

/* Each is closer than the one before. */
typedef enum {
    LIKENESS_NONE,
    LIKENESS_UNKNOWN, /* no reader has sampled one of the two */
    LIKENESS_EDITED,
    LIKENESS_SAME,
} Likeness;

/* Gives the parameter's files their samples, if a step reads them. Where they cannot be read, that step will
 * say so. */
static bool add_samples(Identity *identity, const Parameter *parameter, Error **error)
{
    const Work *work = identity->work;
    const GPtrArray *steps = work->scope->definition->job->steps;
    g_autoptr(StepSettings) settings = NULL;

    for (guint i = 0; i < steps->len && !settings; i++) {
        if (step_reads(steps->pdata[i], parameter))
            settings = step_settings_new(steps->pdata[i], scope_binding(work->scope, steps->pdata[i]), NULL);
    }
    if (!settings)
        return true;
    g_autoptr(Host) host = host_new(work->host->default_db, work->host->schema);
    g_autoptr(Context) plan = json_object();
    g_autoptr(json_t) files = inputs_by_name(identity->files, parameter->name);
    g_autoptr(Error) cause = NULL;
    const ReaderType *reader = (const ReaderType *)registry_find(ROLE_READER, settings->read, NULL);
    size_t index;
    json_t *input;

    host->samples_only = true;
    if (!reader->plan(&(Env){settings->read, plan, work->scope->values, .host = host}, &cause) &&
        error_is(cause, ERROR_DISCONNECTED))
        return error_pass(error, &cause);
    json_array_foreach (host->inputs, index, input) {
        g_autofree char *name = definition_rename(work->scope->definition, context_string(input, "name"));

        json_object_set(json_object_get(files, name), "sample", json_object_get(input, "sample"));
    }
    return true;
}

static bool compare_files(const Identity *identity, json_t *file, const json_t *earlier, Likeness *likeness,
                          Error **error)
{
    bool may_be_same = inputs_agree(file, earlier, "head") || inputs_agree(file, earlier, "size");

    if (may_be_same && json_object_get(earlier, "digest") && !input_same_content(file, earlier) &&
        !input_add_digests(identity->work, file, error))
        return false;
    Sample own = sample_parse(context_string(file, "sample"));
    Sample other = sample_parse(context_string(earlier, "sample"));
    Likeness found = samples_alike(&own, &other) ? LIKENESS_EDITED : LIKENESS_NONE;

    if (input_same_content(file, earlier))
        found = LIKENESS_SAME;
    else if (!json_object_get(file, "sample") || !json_object_get(earlier, "sample"))
        found = LIKENESS_UNKNOWN;
    *likeness = MAX(*likeness, found);
    return true;
}

/* A pattern is as close as the closest of its files, but not the same if any differs. */
static bool compare_parameter(const Identity *identity, const Parameter *parameter,
                              const json_t *earlier_files, const json_t *earlier_whole, Likeness *likeness,
                              Error **error)
{
    g_autoptr(json_t) files = inputs_by_name(identity->files, parameter->name);
    const json_t *whole = json_object_get(identity->wholes, parameter->name);
    bool single = !json_object_get(whole, "pattern") && !json_object_get(earlier_whole, "pattern");
    bool sampled = false;
    size_t index;
    json_t *earlier;

    *likeness = LIKENESS_NONE;
    json_array_foreach (earlier_files, index, earlier) {
        json_t *file = json_object_get(files, single ? parameter->value : context_string(earlier, "name"));

        if (file && inputs_agree(file, earlier, "parameter") &&
            !compare_files(identity, file, earlier, likeness, error))
            return false;
        sampled |= json_object_get(file, "sample") && json_object_get(earlier, "sample");
    }
    /* A repair that was refused has no sample, and says nothing against that of the file that it replaced. */
    if (*likeness == LIKENESS_UNKNOWN && sampled)
        *likeness = LIKENESS_NONE;
    if (!single && !inputs_agree(whole, earlier_whole, "stamp"))
        *likeness = MIN(*likeness, LIKENESS_EDITED);
    return true;
}

typedef struct {
    JobState *state;
    bool same_key;
    Likeness likeness;
} Unfinished;

static void unfinished_clear(Unfinished *unfinished)
{
    g_clear_pointer(&unfinished->state, job_state_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Unfinished, unfinished_clear)

/* Sets its likeness: that of the least like parameter, or none if a completed load rules a repair out. */
static bool compare_instance(const Identity *identity, Unfinished *other, Error **error)
{
    const Work *work = identity->work;
    const Job *job = work->scope->definition->job;
    g_autoptr(json_t) files = work->ledger->files(
        work->ledger, work->lease, FILES_OWN,
        json_pack("{sI sb}", "instance", (json_int_t)other->state->instance_id, "replaced", true), error);

    other->likeness = LIKENESS_SAME;
    for (guint i = 0; files && i < identity->parameters->len; i++) {
        const Parameter *parameter = identity->parameters->pdata[i];
        const json_t *whole = json_object_get(other->state->files, parameter->name);
        bool patterned = json_object_get(whole, "pattern") ||
                         json_object_get(json_object_get(identity->wholes, parameter->name), "pattern");
        Likeness likeness = LIKENESS_NONE;

        if ((other->same_key || !patterned) &&
            !compare_parameter(identity, parameter, files, whole, &likeness, error))
            return false;
        /* The files of a pattern that are still there have yet to be put away, by that instance. */
        if (likeness != LIKENESS_SAME && changes_are_too_late(job, other->state, parameter) &&
            !(likeness == LIKENESS_EDITED &&
              (changes_meet_half_load(job, other->state, parameter) || (patterned && job_appends(job)))))
            likeness = LIKENESS_NONE;
        other->likeness = MIN(other->likeness, likeness);
    }
    return files != NULL;
}

/* Whether it can be restarted from a copy that a trigger has kept. */
static bool has_own_copy(const JobState *state)
{
    return state->arrival.id != NULL;
}

/* How strongly the files claim to go on with that instance; 0 if they do not. */
static int claim_on(const Identity *identity, const Unfinished *other)
{
    const Definition *definition = identity->work->scope->definition;
    bool begun = job_state_published(other->state) > 0;

    if (other->likeness >= LIKENESS_EDITED && begun && (other->same_key || job_appends(definition->job)))
        return 3;
    if (!other->same_key)
        return 0;
    if (definition->resume || definition->from_start || (begun && other->likeness == LIKENESS_UNKNOWN))
        return 2;
    /* Nothing is at stake, but an instance whose file has been overwritten would stay unfinished for ever. */
    return !begun && !(other->state->superseded && job_overwrites(definition->job)) &&
           context_bool(definition->job->settings, "restartable") &&
           (other->likeness >= LIKENESS_EDITED || !has_own_copy(other->state));
}

static bool load_unfinished(const Identity *identity, const json_t *entry, Unfinished *other, Error **error)
{
    Ledger *ledger = identity->work->ledger;
    const JobKey key = {context_long(entry, "execution", 0), .presence = true};

    other->same_key = context_bool(entry, "same_key");
    other->state = decision_load(ledger, &key, error);
    if (other->state && execution_is_running(&other->state->execution) && !other->state->owner) {
        /* Its `run` has died. If someone else has dealt with that meanwhile, so much the better. */
        control_recover(ledger, key.execution_id, NULL);
        job_state_free(other->state);
        other->state = decision_load(ledger, &key, error);
    }
    return other->state && compare_instance(identity, other, error);
}

static bool join(Identity *identity, const JobState *other, Error **error)
{
    const Work *work = identity->work;
    const ExecutionState *latest = &other->execution;
    g_autoptr(Error) cause = NULL;

    if (!launch_may_resume(other, work->scope->definition->job, work->lease->again, error)) {
        error_reclassify(error, ERROR_REFUSED);
        return false;
    }
    /* An instance's latest execution is the one with the highest id. */
    if (latest->id > work->lease->execution_id)
        return error_set(error, ERROR_REFUSED,
                         "execution %" PRId64
                         " has loaded part of the same file since this one was launched; "
                         "`tranche restart %" PRId64 "` goes on with that, or launch this one again",
                         latest->id, latest->id);
    g_autoptr(json_t) answer =
        execution_is_running(latest) || other->latest_id != latest->id
            ? NULL
            : work->ledger->files(work->ledger, work->lease, FILES_JOIN,
                                  json_pack("{sI sI}", "previous", (json_int_t)latest->id, "version",
                                            (json_int_t)latest->version),
                                  &cause);

    if (cause && !error_is(cause, ERROR_TRANSIENT))
        return error_pass(error, &cause);
    /* Whether it has joined, or that instance has changed meanwhile, all is to be looked at again. */
    work->ledger->reset(work->ledger);
    identity->waits = true;
    return work->ledger->release(work->ledger, work->lease, error);
}

bool repair_join(Identity *identity, Error **error)
{
    const Work *work = identity->work;
    g_autoptr(json_t) entries = work->ledger->files(work->ledger, work->lease, FILES_UNFINISHED,
                                                    json_pack("{sO}", "parameters", identity->wholes), error);
    g_autoptr(JobState) best = NULL;
    int best_claim = 0;
    size_t index;
    json_t *entry;

    for (guint i = 0; json_array_size(entries) > 0 && i < identity->parameters->len; i++) {
        if (!add_samples(identity, identity->parameters->pdata[i], error))
            return false;
    }
    json_array_foreach (entries, index, entry) {
        g_auto(Unfinished) other = {0};

        if (!load_unfinished(identity, entry, &other, error))
            return false;
        int claim = claim_on(identity, &other);

        if (claim > best_claim) {
            best_claim = claim;
            g_clear_pointer(&best, job_state_free);
            best = g_steal_pointer(&other.state);
        }
    }
    return best ? join(identity, best, error) : entries != NULL;
}
