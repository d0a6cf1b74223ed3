/* The part of replay.h for work of which the repository may have lost the plan, or the launch. */
#include "core/log.h"
#include "engine/chain.h"
#include "engine/discard.h"
#include "engine/replay.h"
#include "items/write/tables.h"
#include "partition/ranges.h"

#include <inttypes.h>

void replay_next_load_id(char load_id[33])
{
    g_autofree char *next = g_compute_checksum_for_string(G_CHECKSUM_MD5, load_id, -1);

    g_strlcpy(load_id, next, 33);
}

/* The step may have started afresh, more than once, without the repository's knowing. Moves `load_id` to the
 * last of those loads that committed anything. */
static bool find_latest_load(const Target *target, char load_id[33], Error **error)
{
    char later[33];
    bool committed;

    g_strlcpy(later, load_id, sizeof later);
    for (bool taken = true; taken;) {
        replay_next_load_id(later);
        if (!remote_knows(&target->remote, later, &taken, &committed, error))
            return false;
        if (committed)
            g_strlcpy(load_id, later, sizeof later);
    }
    return true;
}

/* Takes a load over of which the repository has no plan. Its whole step is taken too, so that it is known to
 * have been planned. */
static bool take_unplanned(Target *target, Error **error)
{
    const char *key;
    json_t *last;

    if (!target_take(target, REMOTE_WHOLE_STEP, error) || !target_take(target, REMOTE_ALL_PARTS, error))
        return false;
    json_decref(target->unreplayed);
    target->unreplayed = json_object();
    json_object_foreach (target->entries, key, last) {
        int part = (int)g_ascii_strtoll(key, NULL, 10);

        if (part != REMOTE_WHOLE_STEP &&
            json_object_set_new(target->unreplayed, key,
                                remote_next(&target->remote, part, 0, last, error)) != 0)
            return false;
    }
    return true;
}

static const json_t *first_unreplayed(const Target *target)
{
    return json_object_iter_value(json_object_iter(target->unreplayed));
}

/* --from-start is about what came before this execution. */
static bool is_disowned(const Target *target, const json_t *entry)
{
    const Work *work = target->work;

    return work->scope->definition->from_start &&
           !(target_owns(target, entry) && context_long(entry, "execution", 0) == work->lease->execution_id);
}

/* Whether a load may start afresh although the repository cannot account for this entry's rows. */
static bool may_pass_over(const Target *target, const json_t *entry)
{
    return is_disowned(target, entry) ||
           (item_traits(ROLE_WRITER, target->work->settings->write) & TRAIT_OVERWRITES);
}

bool replay_choose_load(Target *target, char load_id[33], bool goes_on, Error **error)
{
    Work *work = target->work;
    const json_t *lost = first_unreplayed(target);
    g_autoptr(Error) cause = NULL;

    if (!target->remote.db)
        return true;
    if (lost && !goes_on && !may_pass_over(target, lost))
        return chain_refuse_misfit(target, error);
    target->remote.load_id = load_id;
    if (!find_latest_load(target, load_id, error))
        return false;
    if (goes_on)
        return strcmp(load_id, work->lease->load_id) == 0 ||
               chain_refuse_rows(target, "rows of a later start of this step", false, error);
    if (!take_unplanned(target, error))
        return false;
    lost = first_unreplayed(target);
    if (!lost || !may_pass_over(target, lost))
        return true;
    if (!discard_load(work->host, load_id, json_object_get(lost, "plan"), &cause))
        log_warn("what an attempt that the repository has lost staged could not be removed: %s",
                 cause->message);
    replay_next_load_id(load_id);
    return take_unplanned(target, error);
}

static json_t *last_writer_states(const Target *target)
{
    json_t *states = json_array();
    const char *part;
    json_t *entry;

    json_object_foreach (target->entries, part, entry) {
        if (json_object_get(entry, "context"))
            json_array_append_new(states, range_writer_state(json_object_get(entry, "context")));
    }
    return states;
}

/* For a plan that was lost, and whose first entry fits the input: checks that its rows are still there. */
static bool check_lost_rows(const Target *target, const json_t *entry, Error **error)
{
    const Work *work = target->work;
    g_autoptr(json_t) lost = json_deep_copy(json_object_get(entry, "plan"));
    g_autoptr(json_t) states = last_writer_states(target);
    Env env = work_env(work, work->settings->write, json_object_get(lost, "writer"));
    g_auto(Finding) found = {0};

    if (!tables_write_alike(json_object_get(lost, "write"), work->settings->write))
        return chain_refuse_rows(target, "rows of this input with another writer", false, error);
    if (work->scope->definition->resume)
        return true;
    if (!target_owns(target, entry) && !(item_traits(ROLE_READER, work->settings->read) & TRAIT_PINNED))
        return chain_refuse_rows(target, "rows for an earlier launch with these parameters", true, error);
    tables_gather(&env, states);
    if (!tables_examine(&env, (Look){DEPTH_THOROUGH, target_unreported(target) != NULL}, &found, error))
        return false;
    if (found.presence == ROWS_INTACT)
        return true;
    g_autofree char *what = g_strconcat("rows of this input, but ", found.reason, NULL);

    return chain_refuse_rows(target, what, true, error);
}

bool replay_check_plan(Target *target, json_t *plan, const json_t *ranges, const json_t *earlier_parts,
                       Error **error)
{
    const Work *work = target->work;
    int64_t settled = 0;
    const char *key;
    size_t index;
    json_t *value;

    if (!target->remote.db)
        return true;
    target->remote.load_id = work->lease->load_id;
    json_array_foreach (earlier_parts, index, value)
        settled = MAX(settled, chain_known(work->lease->plan, value));
    context_set_long(plan, "settled", settled);
    json_object_foreach (target->unreplayed, key, value) {
        const Context *range = json_array_get(ranges, (size_t)g_ascii_strtoll(key, NULL, 10));

        if (context_long(value, "number", 0) <= settled || !chain_follows(value, plan, range))
            return chain_refuse_misfit(target, error);
    }
    return !first_unreplayed(target) || check_lost_rows(target, first_unreplayed(target), error);
}

bool replay_task(Target *target, const json_t **done, Error **error)
{
    if (!target_take(target, REMOTE_WHOLE_STEP, error))
        return false;
    *done = target_unreported(target);
    if (!*done || target_owns(target, *done) || target->work->scope->definition->resume)
        return true;
    bool run_again = is_disowned(target, *done);
    int64_t id = target->work->lease->execution_id;
    g_autofree char *ways_on =
        g_strdup_printf("`tranche restart %" PRId64 " --from-start` runs it again; `tranche restart %" PRId64
                        " --resume` takes it as done.",
                        id, id);

    *done = NULL;
    return run_again ||
           chain_refuse(target, "this task for an earlier launch with these parameters", ways_on, error);
}
