#include "engine/provenance/basis_loads.h"

#include "engine/decision.h"
#include "engine/provenance/tables.h"

#define GO_ON "goes on after them"

typedef enum {
    OCCASION_TAKEOVER, /* a range found its table changed */
    OCCASION_RESTART,
    OCCASION_RERUN, /* other steps or hooks have run since the load last did */
} Occasion;

/* What is known against going on from a checkpoint. */
typedef struct {
    char *reason;   /* follows "N rows were committed, but"; NULL if there is nothing */
    bool resumable; /* --resume would work */
    bool settled;   /* there is nothing to ask: starting over loses and doubles no row */
    Presence rows;
} Objection;

static void objection_clear(Objection *objection)
{
    g_free(objection->reason);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Objection, objection_clear)

static Occasion occasion_of(const Work *work, const JobState *state, const EarlierLoad *load)
{
    bool same_execution = load->planned_in == state->execution.id;
    Occasion occasion = OCCASION_RESTART;

    for (const StepState *row = state->steps; row < state->steps + state->step_count; row++) {
        bool own = step_of_row(work, state, row) == load->step;

        /* In one execution, what counts is how the step last ended. */
        if (own && same_execution && row != load->row && row->execution_id == load->planned_in)
            occasion = g_strcmp0(row->exit_code, EXIT_REPLAN) == 0 ? OCCASION_TAKEOVER : OCCASION_RERUN;
        /* What a failure leads to is mostly an alert, and says nothing of who emptied a table. */
        else if (!own && row->execution_id > load->planned_in && !row->after_failure)
            occasion = OCCASION_RERUN;
    }
    return occasion;
}

static bool find_objection(Work *work, const JobState *state, const EarlierLoad *load,
                           const StepSettings *settings, Objection *objection, Error **error)
{
    static const Depth depths[] = {DEPTH_STORAGE, DEPTH_QUICK, DEPTH_THOROUGH};
    Occasion occasion = occasion_of(work, state, load);
    bool unseen = load->written == 0 || (context_bool(load->plan, "staged") && !load->published);
    g_auto(Finding) found = {0};

    objection->reason = settings_change(load->plan, settings, &objection->resumable);
    if (!objection->reason && !load->published &&
        !(item_traits(ROLE_READER, settings->read) & TRAIT_PINNED) &&
        has_gone_back_since(state, load->planned_step))
        objection->reason = g_strdup(
            "an earlier step has since loaded its table anew, so this one's input may be in another order");
    objection->settled = unseen;
    /* Even after --resume, a hook must not empty the table unnoticed. */
    if (unseen || (objection->reason && !(work->scope->definition->resume && objection->resumable)))
        return true;
    if (!earlier_load_examine(work, load, settings->write, depths[occasion], &found, error))
        return false;
    if (found.reason) {
        g_free(objection->reason);
        objection->reason = g_steal_pointer(&found.reason);
    }
    objection->rows = found.presence;
    objection->settled =
        found.presence == ROWS_LOST || (found.presence == ROWS_EMPTY && occasion == OCCASION_RERUN);
    return true;
}

static bool is_emptied(const JobState *state, const EarlierLoad *load)
{
    return mark_get(state->execution.context, MARK_EMPTIED, load->planned_step) != 0;
}

static bool refuse(const Work *work, const EarlierLoad *load, const Objection *objection, Error **error)
{
    return earlier_load_refuse(work, load, objection->reason, objection->resumable ? GO_ON : NULL, error);
}

bool basis_job_needs_check(const JobState *state)
{
    bool begun = false;

    for (const StepState *row = state->steps; row < state->steps + state->step_count; row++) {
        if (row->execution_id == state->execution.id)
            return state->execution.verdict != NULL;
        begun |= row->loads || row->status == STATUS_COMPLETED;
    }
    return begun;
}

static bool check_unfinished(Work *work, const JobState *state, const EarlierLoad *load, Context *marks,
                             Error **error)
{
    const Definition *definition = work->scope->definition;
    /* Settings that name what an earlier step exports are checked when the step starts. */
    g_autoptr(StepSettings) settings =
        step_settings_new(load->step, scope_binding(work->scope, load->step), NULL);
    g_auto(Objection) objection = {0};

    if (!settings || !load->begun || definition->from_start || definition->created || is_emptied(state, load))
        return true;
    if (!find_objection(work, state, load, settings, &objection, error))
        return false;
    if (!objection.reason || objection.settled)
        return true;
    if (!definition->resume || !objection.resumable)
        return refuse(work, load, &objection, error);
    if (objection.rows == ROWS_EMPTY)
        mark_set(marks, MARK_ACCEPTED, load->planned_step, state->execution.id);
    return true;
}

static bool decide_marks(const JobState *state G_GNUC_UNUSED, const void *marks, Changes *changes,
                         Error **error G_GNUC_UNUSED)
{
    const char *key;
    json_t *value;

    json_object_foreach ((Context *)marks, key, value)
        changes_export(changes, key, json_string_value(value));
    return true;
}

bool basis_check_job(Work *work, const JobState *state, Error **error)
{
    if (!basis_job_needs_check(state))
        return true;
    g_autoptr(GArray) loads = earlier_loads(work, state, error);
    g_autoptr(Context) marks = json_object();
    g_auto(Decision) decision = {0};

    for (guint i = 0; loads && i < loads->len; i++) {
        EarlierLoad *load = &g_array_index(loads, EarlierLoad, i);
        bool complete = load->row->status == STATUS_COMPLETED;

        if (!load->step && !check_renamed(work, state, load, marks, error))
            return false;
        if (load->step && !(complete && load->step->rerun) &&
            !(complete ? check_completed : check_unfinished)(work, state, load, marks, error))
            return false;
    }
    if (work->scope->definition->from_start)
        mark_leading_tasks(work, state, marks);
    return loads && mark_renamed_tasks(work, state, marks, error) &&
           (json_object_size(marks) == 0 || decision_make(work->ledger, &(JobKey){state->execution.id},
                                                          decide_marks, marks, &decision, error));
}

static bool start_over(Work *work, const char *reason)
{
    Env env = work_env(work, NULL, NULL);

    env_note(&env, "%s, so the step starts over", reason);
    work->start_over = true;
    return true;
}

static void note_other_settings(const Work *work, const EarlierLoad *load)
{
    g_autoptr(Context) before = json_copy(json_object_get(load->plan, "read"));
    Env env = work_env(work, NULL, NULL);

    context_set_string(before, "path", context_string(work->settings->read, "path"));
    if (!context_bool(load->plan, "staged") &&
        !(json_equal(before, work->settings->read) &&
          json_equal(json_object_get(load->plan, "process"), work->settings->process)))
        env_note(&env, "the reader's settings or the processors have changed; rows that were committed stay "
                       "as they are");
}

/* An upsert that went on after another load would leave some keys as that load had them, and the others as
 * its own file has. It can read the file again without harm. */
static bool check_overtaken(Work *work, const EarlierLoad *load, bool *overtaken, Error **error)
{
    const Context *write = work->settings->write;
    bool last = false;

    if (load->planned_in == work->lease->execution_id || !json_object_get(load->plan, "parameter") ||
        context_bool(load->plan, "staged") || g_strcmp0(context_string(write, "mode"), "upsert") != 0)
        return true;
    g_autoptr(json_t) tables = tables_describe(work->host, write, error);
    g_autoptr(json_t) manners = tables_manners(tables, write);

    if (!tables || !tables_loaded_last(work, manners, work->lease->instance_id, &last, error))
        return false;
    *overtaken = !last;
    return true;
}

static bool go_on(Work *work, const EarlierLoad *load, Error **error)
{
    bool overtaken = false;

    if (load->published) {
        ending_set(&work->result->ending, STATUS_COMPLETED, work->lease->skipped > 0 ? EXIT_WITH_SKIPS : NULL,
                   NULL);
        return error_set(error, ERROR_STOPPED, "the step is complete");
    }
    if (!check_overtaken(work, load, &overtaken, error))
        return false;
    if (overtaken)
        return start_over(work, "another load has written to the table since");
    note_other_settings(work, load);
    json_decref(work->lease->plan);
    work->lease->plan = json_incref(load->plan);
    return true;
}

static bool judge(Work *work, const JobState *state, const EarlierLoad *load, Error **error)
{
    const Definition *definition = work->scope->definition;
    /* An answer is about what earlier executions left. */
    bool answerable = load->planned_in != state->execution.id;
    Env env = earlier_load_env(work, load, json_object_get(load->plan, "write"));
    g_auto(Objection) objection = {0};

    if (answerable && (definition->from_start || definition->created))
        return start_over(work,
                          definition->created ? "the table has just been made" : "--from-start was given");
    if (is_emptied(state, load))
        return start_over(work, "its table was emptied");
    if (!find_objection(work, state, load, work->settings, &objection, error))
        return false;
    if (!objection.reason)
        return go_on(work, load, error);
    if (objection.settled && (objection.rows == ROWS_LOST || !earlier_load_is_accepted(state, load)))
        return start_over(work, objection.reason);
    if (!(answerable && definition->resume && objection.resumable))
        return refuse(work, load, &objection, error);
    tables_forget(&env);
    return go_on(work, load, error);
}

/* Records that it left out, as loaded by others, are its only basis, and it has no row of its own by which to
 * tell whether they are still there. */
static bool rests_on_other_loads(const JobState *state, const EarlierLoad *load)
{
    return load->planned_in != state->execution.id && !load->published &&
           (load->written == 0 || context_bool(load->plan, "staged")) &&
           context_bool(load->plan, "repeats") && json_array_size(json_object_get(load->plan, "loaded")) > 0;
}

bool basis_check_load(Work *work, Error **error)
{
    if (!work->lease->plan)
        return true;
    g_autoptr(JobState) state = decision_load(work->ledger, &(JobKey){work->lease->execution_id}, error);
    g_autoptr(GArray) loads = state ? earlier_loads(work, state, error) : NULL;

    for (guint i = 0; loads && i < loads->len; i++) {
        const EarlierLoad *load = &g_array_index(loads, EarlierLoad, i);

        if (load->row->id == work->lease->step_id && rests_on_other_loads(state, load))
            return start_over(work, "the rows of the records that it left out may have gone");
        if (load->row->id == work->lease->step_id && load->begun)
            return judge(work, state, load, error);
    }
    return loads != NULL;
}

bool basis_check_storage(Work *work, Error **error)
{
    Env env = work_env(work, work->settings->write, json_object_get(work->lease->plan, "writer"));
    bool changed;

    return tables_have_changed(&env, &changed, error) &&
           (!changed ||
            work_replan(work, "the table is not stored as it was, so its rows are checked", error));
}
