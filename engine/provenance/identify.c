/* The identify phase: whether an execution's files are new, loaded already, or the repair of half-loaded
 * ones. */
#include "engine/provenance/identity.h"

#include "engine/decision.h"
#include "engine/provenance/basis.h"

static void identity_clear(Identity *identity)
{
    size_t count = json_array_size(identity->files);

    g_ptr_array_unref(identity->parameters);
    json_decref(identity->wholes);
    json_decref(identity->files);
    json_decref(identity->before);
    json_decref(identity->kept);
    json_decref(identity->exported);
    g_free(identity->left_over);
    inputs_return_memory(count);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Identity, identity_clear)

Duplicates duplicates_of(const Work *work, const char *parameter)
{
    const Definition *definition = work->scope->definition;

    if (definition->duplicates != DUPLICATES_ASK)
        return definition->duplicates;
    if (work->lease->again)
        return DUPLICATES_LOAD;
    return duplicates_parse(context_string(job_declaration(definition->job, parameter), "duplicates"));
}

static bool list_files(Identity *identity, Error **error)
{
    for (guint i = 0; i < identity->parameters->len; i++) {
        const Parameter *parameter = identity->parameters->pdata[i];
        g_autoptr(Error) cause = NULL;
        json_t *whole = inputs_list(identity->work->scope, parameter, identity->files, &cause);
        /* A step that has completed may have moved it away. */
        bool may_be_gone = json_object_get(identity->state->files, parameter->name) &&
                           job_state_has_completed_step(identity->state);

        if (!whole && !(may_be_gone && error_is(cause, ERROR_NOT_FOUND)))
            return error_pass(error, &cause);
        json_object_set_new(identity->wholes, parameter->name, whole ? whole : json_object());
    }
    return true;
}

static bool examine(Identity *identity, Ending *ending, Error **error)
{
    Work *work = identity->work;

    identity->before = identity->state->files
                           ? work->ledger->files(work->ledger, work->lease, FILES_OWN, json_object(), error)
                           : json_array();
    if (!identity->before || !list_files(identity, error) || !twins_find(identity, error))
        return false;
    if (identity->waits)
        return true;
    if (!changes_review(identity, error) || !twins_judge(identity, ending, error))
        return false;
    return ending->exit_code || identity->state->step_count > 0 || repair_join(identity, error);
}

/* The execution's state, once its checkpoints have been found good. */
static JobState *load_checked(Work *work, Error **error)
{
    const JobKey key = {work->lease->execution_id, .presence = true};
    g_autoptr(JobState) state = decision_load(work->ledger, &key, error);

    if (!state || !basis_job_needs_check(state))
        return g_steal_pointer(&state);
    /* The check leaves its marks in the job's context. */
    return basis_check_job(work, state, error) ? decision_load(work->ledger, &key, error) : NULL;
}

bool identify_run(Work *work, Error **error)
{
    Ledger *ledger = work->ledger;
    g_autoptr(JobState) state = load_checked(work, error);
    g_auto(Identity) identity = {work,          state,        inputs_parameters(work->scope),
                                 json_object(), json_array(), NULL,
                                 json_object(), json_object()};
    bool has_files = identity.parameters->len > 0;
    g_auto(Ending) ending = {0};

    if (!state || (has_files && !examine(&identity, &ending, error)))
        return false;
    if (identity.waits)
        return true;
    if (!ending.exit_code && !overtaken_review(&identity, error))
        return false;
    if (!ending.exit_code)
        ending_set(&ending, STATUS_COMPLETED, NULL, identity.left_over);

    g_autoptr(json_t) files = has_files ? json_pack("{sO sO sO}", "parameters", identity.wholes, "rows",
                                                    identity.files, "kept", identity.kept)
                                        : NULL;

    return ledger->finish(ledger, work->lease,
                          &(WorkResult){ending, .exported = identity.exported, .files = files}, error);
}
