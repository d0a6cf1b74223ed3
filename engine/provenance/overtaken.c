/* A job's instances share what lies between its steps, such as a folder that it unpacks into. If another
 * instance has run since a step completed, what that step left there may be the other's. */
#include "engine/provenance/identity.h"

#include "engine/provenance/basis_loads.h"

#include <inttypes.h>

/* Whether the step reads files that are no parameter's, at a path that another instance may use too. */
static bool reads_shared_files(const Identity *identity, const Step *step)
{
    const Work *work = identity->work;

    if (!(item_traits(ROLE_READER, step_item(step, "read")) & TRAIT_FILES) ||
        step_is_given(step, &(Parameter){(char *)"job.instance_id"}))
        return false;
    for (guint i = 0; i < work->lease->parameters->len; i++) {
        const Parameter *parameter = work->lease->parameters->pdata[i];
        bool is_file = job_identifies_file(work->scope->definition->job, parameter);

        if (is_file ? step_reads(step, parameter) : parameter->identifying && step_is_given(step, parameter))
            return false;
    }
    return true;
}

/* Whether the step may leave files behind. */
static bool makes_files(const Step *step)
{
    const Context *task = step_item(step, "task");

    return !step->branches &&
           !(item_traits(task ? ROLE_TASK : ROLE_WRITER, task ? task : step_item(step, "write")) &
             TRAIT_TRANSACTION);
}

static bool has_its_file(const Identity *identity, const Step *step)
{
    for (guint i = 0; !identity->bound && i < identity->parameters->len; i++) {
        if (step_is_given(step, identity->parameters->pdata[i]))
            return true;
    }
    return false;
}

static bool review_reader(Identity *identity, guint reader, Error **error)
{
    const Definition *definition = identity->work->scope->definition;
    const Job *job = definition->job;
    int64_t id = identity->state->execution.id;
    bool again = definition->from_start;

    for (guint i = 0; i < reader; i++) {
        const Step *step = job->steps->pdata[i];
        const StepState *done = changes_completion_of(job, identity->state, step);

        if (!done || !makes_files(step) || !job_state_is_overtaken(identity->state, done))
            continue;
        /* As when that file has changed. */
        again |= has_its_file(identity, step);
        if (!again)
            return error_set(
                error, ERROR_REFUSED,
                "the job has run for other parameters since step \"%s\" completed, so the input of step "
                "\"%s\" may be that run's. `tranche restart %" PRId64 " --from-start` runs \"%s\" again, "
                "and loads all the input; `tranche restart %" PRId64 " --resume` takes the input as it is",
                step->name, ((const Step *)job->steps->pdata[reader])->name, id, step->name, id);
        mark_stale(identity->exported, done, false, id);
    }
    return true;
}

bool overtaken_review(Identity *identity, Error **error)
{
    const Definition *definition = identity->work->scope->definition;
    const GPtrArray *steps = definition->job->steps;

    for (guint i = 0; !definition->resume && i < steps->len; i++) {
        if (!changes_completion_of(definition->job, identity->state, steps->pdata[i]) &&
            reads_shared_files(identity, steps->pdata[i]) && !review_reader(identity, i, error))
            return false;
    }
    return true;
}
