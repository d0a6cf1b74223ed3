#include "engine/replay.h"

#include "engine/chain.h"

static bool record(Target *target, const Checkpoint *entry, Error **error)
{
    Work *work = target->work;

    if (!work->ledger->record(work->ledger, work->lease, entry, RECORD_REPLAY, error))
        return false;
    if (work->lease->phase == PHASE_RANGE)
        lease_advance(work->lease, entry);
    return true;
}

/* Replays a part's entries, from the one after `context` up to `last`. Sets *misfit to the first that does
 * not follow, if any. */
static bool replay_part(Target *target, int part, const Context *context, json_t *last, json_t **misfit,
                        Error **error)
{
    const json_t *plan = target->work->lease->plan;
    g_autoptr(Context) at = json_incref((Context *)context);

    while (chain_known(plan, at) < context_long(last, "number", 0)) {
        g_autoptr(json_t) entry = remote_next(&target->remote, part, chain_known(plan, at), last, error);

        if (!entry)
            return false;
        if (!chain_follows(entry, plan, at)) {
            *misfit = g_steal_pointer(&entry);
            return true;
        }
        if (!record(target, entry, error))
            return false;
        json_decref(at);
        at = json_incref(json_object_get(entry, "context"));
    }
    return true;
}

/* The first release kept only the last checkpoint, and knew it by its step execution. */
static bool is_unnumbered(const json_t *entry)
{
    return entry && !json_object_get(entry, "number");
}

bool replay_range(Target *target, Error **error)
{
    const Lease *lease = target->work->lease;
    g_autoptr(json_t) misfit = NULL;

    if (!target_take(target, lease->part, error))
        return false;
    json_t *last = json_object_get(target->entries, DB_LONG(lease->part));
    int64_t ahead = context_long(last, "serial", 0) - lease->serial;

    if (is_unnumbered(last) && context_long(last, "step", 0) == lease->step_id && ahead > 0)
        return ahead == 1 ? record(target, last, error) : chain_refuse_misfit(target, error);
    return replay_part(target, lease->part, lease->context, last, &misfit, error) &&
           (!misfit || chain_refuse_misfit(target, error));
}

/* `contexts` are those of the load's ranges in the repository. */
static bool replay_parts(Target *target, const json_t *contexts, Error **error)
{
    const char *key;
    json_t *last;

    json_decref(target->unreplayed);
    target->unreplayed = json_object();
    json_object_foreach (target->entries, key, last) {
        int part = (int)g_ascii_strtoll(key, NULL, 10);
        json_t *misfit = NULL;

        if (part == REMOTE_WHOLE_STEP)
            continue;
        if (is_unnumbered(last)
                ? !record(target, last, error)
                : !replay_part(target, part, json_array_get(contexts, (size_t)part), last, &misfit, error))
            return false;
        if (misfit)
            json_object_set_new(target->unreplayed, key, misfit);
    }
    return true;
}

bool replay_load(Target *target, Error **error)
{
    Work *work = target->work;

    if (!target->remote.db || !work->lease->plan)
        return true;
    g_autoptr(json_t) contexts = target_take(target, REMOTE_ALL_PARTS, error)
                                     ? work->ledger->list(work->ledger, work->lease, LIST_PARTS, error)
                                     : NULL;

    if (!contexts || !replay_parts(target, contexts, error))
        return false;
    if (target_unreported(target) && json_object_size(target->unreplayed) == 0)
        work->lease->phase = PHASE_PUBLISH;
    return true;
}
