/* A chunk step, through whichever of its phases fall to this lease: planning, a range, publishing. */
#include "core/log.h"
#include "engine/planner.h"
#include "engine/provenance/basis.h"
#include "engine/range.h"
#include "engine/replay.h"
#include "partition/ranges.h"

static bool complete(Target *target, int64_t skipped, Error **error)
{
    g_auto(Ending) ending = {0};

    ending_set(&ending, STATUS_COMPLETED, skipped > 0 ? EXIT_WITH_SKIPS : NULL, NULL);
    return target_finish(target, &ending, error);
}

static bool publish_states(const WriterType *writer, Env *env, const json_t *contexts, Error **error)
{
    g_autoptr(GPtrArray) states = g_ptr_array_new_with_free_func(json_release);
    size_t index;
    json_t *context;

    json_array_foreach (contexts, index, context)
        g_ptr_array_add(states, range_writer_state(context));
    return writer->publish(env, (const Context *const *)states->pdata, states->len, error);
}

static bool publish(Work *work, Target *target, Error **error)
{
    const Lease *lease = work->lease;
    const WriterType *writer = (const WriterType *)registry_find(ROLE_WRITER, work->settings->write, NULL);
    Env env = work_env(work, work->settings->write, json_object_get(lease->plan, "writer"));
    g_autoptr(json_t) contexts = work->ledger->list(work->ledger, lease, LIST_PARTS, error);
    g_autoptr(Error) cause = NULL;

    if (!contexts || !target_take(target, REMOTE_WHOLE_STEP, error))
        return false;
    const json_t *published = target_unreported(target);

    if (published ? !target_finish_again(target, published, error)
                  : !(target_begin(target, error) && publish_states(writer, &env, contexts, error) &&
                      complete(target, lease->skipped, error)))
        return false;
    if (!writer->discard(&env, &cause))
        log_warn("the step is complete, but what it staged could not be removed: %s", cause->message);
    return true;
}

bool load_run(Work *work, Error **error)
{
    Lease *lease = work->lease;
    g_auto(Target) target = {0};
    bool planned_before = lease->phase != PHASE_START;
    bool begun = lease->plan != NULL;

    if (!basis_check_earlier_steps(work, error) ||
        !target_open(&target, work, ROLE_WRITER, work->settings->write, error))
        return false;
    if (lease->phase == PHASE_START && !replay_load(&target, error))
        return false;
    if (planned_before && !basis_check_storage(work, error))
        return false;
    if (lease->phase == PHASE_START && !(basis_check_load(work, error) && planner_run(work, &target, error)))
        return false;
    if (lease->phase == PHASE_START)
        return true;
    if (lease->phase == PHASE_RANGE && !range_run(work, &target, error))
        return false;
    /* A load that is one transaction cannot have lost a part of its rows. */
    if (lease->phase == PHASE_RANGE && (begun || lease->serial > 1) && !basis_check_storage(work, error))
        return false;
    if (lease->partition)
        return complete(&target, lease->own_skipped, error);
    return context_bool(lease->plan, "publishes") ? publish(work, &target, error)
                                                  : complete(&target, lease->skipped, error);
}
