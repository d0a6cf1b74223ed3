#include "engine/manager/launch_rules.h"

#include "engine/manager/advance.h"
#include "engine/manager/control.h"

#include <inttypes.h>

/* Part of the key of every generation but the first, which has Spring's plain key. */
#define GENERATION "tranche.generation"

static bool create(const Candidate *candidate, int64_t instance_id, int64_t generation, Changes *changes)
{
    const Job *job = candidate->definition->job;
    const Arrival *arrival = &candidate->definition->arrival;
    g_autoptr(json_t) copy = parameters_to_json(candidate->parameters);
    g_autoptr(Parameters) parameters = parameters_from_json(copy);
    g_autofree char *base_key = parameters_key(parameters, 6);

    if (generation > 1)
        parameters_set(parameters, GENERATION, "long", DB_LONG(generation), true, NULL);
    g_autofree char *key = parameters_key(parameters, 6);
    g_autofree char *spring5_key = parameters_key(parameters, 5);
    g_autofree char *definition = definition_format(candidate->definition);

    NewExecution execution = {job->name,
                              key,
                              spring5_key,
                              base_key,
                              instance_id,
                              generation,
                              candidate->request->again,
                              parameters,
                              definition,
                              candidate->request->runner,
                              context_long(job->settings, "concurrency", candidate->request->in_order),
                              arrival->id,
                              arrival->location};

    execution.file = candidate->file;
    g_autoptr(Changes) opening = advance_opening(job, &execution);

    execution.opening = opening;
    changes_create(changes, &execution);
    if (candidate->request->request_id)
        changes_answer(changes, candidate->request->request_id, candidate->request->origin);
    return true;
}

/* A file that is not here may be on another worker's machine. Then identifying it settles the matter. */
static bool may_be_elsewhere(const JobState *state, const Candidate *candidate)
{
    return candidate->missing && state->other_views && !candidate->request->runner;
}

static bool begin_generation(const JobState *state, const Candidate *candidate, Changes *changes,
                             Error **error)
{
    if (candidate->missing && !may_be_elsewhere(state, candidate))
        return error_set(error, ERROR_USAGE, "%s", candidate->missing);
    return create(candidate, 0, state->instance_id ? state->generation + 1 : 1, changes);
}

/* By stat alone; a slot finds out whether the content differs. */
static bool files_look_changed(const JobState *state, const Candidate *candidate)
{
    const char *name;
    json_t *stamp;

    json_object_foreach ((json_t *)candidate->stamps, name, stamp) {
        if (!json_equal(stamp, json_object_get(json_object_get(state->files, name), "stamp")))
            return true;
    }
    return false;
}

static bool is_closed(const JobState *state)
{
    return state->outcome || state->execution.status == STATUS_COMPLETED ||
           state->execution.status == STATUS_ABANDONED;
}

static bool refuse_closed(const JobState *state, const Candidate *candidate, Error **error)
{
    bool abandoned =
        state->execution.status == STATUS_ABANDONED || g_strcmp0(state->outcome, "ABANDONED") == 0;
    bool files = json_object_size(state->files) > 0;

    return error_set(
        error, ERROR_COMPLETE, "job \"%s\" %s for %s (instance %" PRId64 ")%s%s; pass %s to run it anew",
        state->job, abandoned ? "was abandoned" : "is already complete",
        files ? "this file" : "these parameters", state->instance_id, candidate->missing ? ", and " : "",
        candidate->missing ? candidate->missing : "", files ? "--again" : "--next or --again");
}

/* A `run` whose process is gone is no obstacle: it is marked FAILED in the same stroke. */
static bool check_not_running(const JobState *state, Changes *changes, Error **error)
{
    const ExecutionState *execution = &state->execution;

    if (!execution_is_running(execution))
        return true;
    if (!execution->runner || state->owner)
        return error_set(error, ERROR_RUNNING,
                         "job \"%s\" is already running with these parameters, as execution %" PRId64
                         "%s; `tranche status %" PRId64 "` shows it",
                         state->job, execution->id, execution->definition ? "" : " of a Spring application",
                         execution->id);
    control_bury(STATUS_FAILED, changes);
    return true;
}

bool launch_may_resume(const JobState *state, const Job *job, bool again, Error **error)
{
    int64_t id = state->execution.id;

    if (!context_bool(job->settings, "restartable"))
        return error_set(error, ERROR_FAILED,
                         "job \"%s\" is not restartable, and execution %" PRId64
                         " did not complete; pass --next, or `tranche abandon %" PRId64 "` and pass --again",
                         job->name, id, id);
    return !state->superseded || !state->files || !job_overwrites(job) || again ||
           error_set(error, ERROR_REFUSED,
                     "job \"%s\" has loaded a newer file since execution %" PRId64
                     ", and going on would put old data over new; `tranche abandon %" PRId64
                     "` gives that load up; to go on all the same, pass --again",
                     job->name, id, id);
}

static bool resume(const JobState *state, const Candidate *candidate, Changes *changes, Error **error)
{
    int64_t id = state->execution.id;

    if (!state->execution.definition)
        return error_set(
            error, ERROR_FAILED,
            "execution %" PRId64 " was left unfinished by a Spring application, whose checkpoints "
            "Tranche cannot use; restart it there, or `tranche abandon %" PRId64 "` and pass --again",
            id, id);
    /* A completed step may have moved the file away. */
    if (candidate->missing && !job_state_has_completed_step(state) && !may_be_elsewhere(state, candidate))
        return error_set(error, ERROR_USAGE, "%s", candidate->missing);
    return launch_may_resume(state, candidate->definition->job, candidate->request->again, error) &&
           create(candidate, state->instance_id, state->generation, changes);
}

/* Whether files that look as they did may yet call for a load, or for a fuller answer, because of the table.
 * That takes an execution to find out, so a schedule that merely finds its file unchanged is spared it. */
static bool depends_on_table(const JobState *state, const Candidate *candidate)
{
    const Job *job = candidate->definition->job;

    return json_object_size(candidate->stamps) > 0 && !candidate->missing &&
           g_strcmp0(state->outcome, "ABANDONED") != 0 &&
           (job_overwrites(job) || (job_appends(job) && candidate->request->runner) ||
            candidate->request->created);
}

bool decide_launch(const JobState *state, const void *request, Changes *changes, Error **error)
{
    const Candidate *candidate = request;

    if (!state->instance_id)
        return begin_generation(state, candidate, changes, error);
    if (candidate->request->next)
        return error_set(error, ERROR_TRANSIENT, "that run.id is taken");
    if (!check_not_running(state, changes, error))
        return false;
    /* Identifying it tells a repair from another file, and brings a repair back to this instance. */
    if (!is_closed(state) && state->files && !candidate->missing && files_look_changed(state, candidate))
        return begin_generation(state, candidate, changes, error);
    if (!is_closed(state))
        return resume(state, candidate, changes, error);
    /* Of what Spring completed the content is unknown, so it counts as the same, also once it is purged. */
    bool springs = state->execution.id ? !state->execution.definition
                                       : !state->files && g_strcmp0(state->outcome, "COMPLETED") == 0;
    bool comparable = state->outcome && !springs;

    if (candidate->request->again ||
        (comparable && (files_look_changed(state, candidate) || may_be_elsewhere(state, candidate) ||
                        depends_on_table(state, candidate))))
        return begin_generation(state, candidate, changes, error);
    return refuse_closed(state, candidate, error);
}

bool decide_restart(const JobState *state, const void *request, Changes *changes, Error **error)
{
    const Candidate *candidate = request;

    if (state->outcome || (state->latest_id == state->execution.id && is_closed(state)))
        return refuse_closed(state, candidate, error);
    if (state->latest_id != state->execution.id)
        return error_set(error, ERROR_FAILED,
                         "execution %" PRId64 " has been restarted before; its instance's latest is %" PRId64,
                         state->execution.id, state->latest_id);
    if (state->arrival.id &&
        (state->arrival.moving ||
         g_strcmp0(state->arrival.location, candidate->definition->arrival.location) != 0))
        return error_set(
            error, ERROR_TRANSIENT,
            "%s is being put away; try again once a worker that watches its folder has done that",
            candidate->definition->arrival.path);
    return check_not_running(state, changes, error) && resume(state, candidate, changes, error);
}
