#include "engine/manager/launch.h"

#include "engine/job/arguments.h"
#include "engine/job/scope.h"
#include "engine/job/step_settings.h"
#include "engine/manager/advance.h"
#include "engine/manager/launch_rules.h"
#include "engine/provenance/inputs.h"
#include "items/source/stamp.h"

#include <inttypes.h>

/* How long a restart waits for a file that is on its way to another folder. */
#define MOVE_ROUNDS 100
#define MOVE_ROUND_US (20 * G_TIME_SPAN_MILLISECOND)

static const char *const REFUSAL_CODES[] = {
    [ERROR_FAILED] = "failed",     [ERROR_USAGE] = "invalid",   [ERROR_NOT_FOUND] = "unknown_job",
    [ERROR_COMPLETE] = "complete", [ERROR_RUNNING] = "running", [ERROR_REFUSED] = "refused",
};

const Setting ANSWER_SETTINGS[] = {
    {"from_start", SETTING_BOOL, "Forget the checkpoints and rejects of unfinished steps, and load all."},
    {"resume", SETTING_BOOL, "Go on from the checkpoints, though the table or the job has changed."},
    {"duplicates", SETTING_LITERAL,
     "Whether to `load` or `skip` the records that an earlier file has loaded.", .choices = "load|skip"},
    {0},
};

void launch_take_answers(Launch *request, const Context *settings)
{
    request->from_start = context_bool(settings, "from_start");
    request->resume = context_bool(settings, "resume");
    request->duplicates = duplicates_parse(context_string(settings, "duplicates"));
}

const char *refusal_code(ErrorKind kind)
{
    return kind < G_N_ELEMENTS(REFUSAL_CODES) ? REFUSAL_CODES[kind] : NULL;
}

ErrorKind refusal_kind(const char *code)
{
    for (size_t kind = 0; code && kind < G_N_ELEMENTS(REFUSAL_CODES); kind++) {
        if (g_strcmp0(code, REFUSAL_CODES[kind]) == 0)
            return (ErrorKind)kind;
    }
    return ERROR_FAILED;
}

/* The outcome of an error that is not the ledger's. An arrival whose instance is running waits its turn. */
static LaunchOutcome outcome_of(const Launch *request, const Error *error)
{
    bool waits =
        !refusal_code(error_kind(error)) || (error_is(error, ERROR_RUNNING) && request->arrival.path);

    return waits ? LAUNCH_WAIT : LAUNCH_REFUSED;
}

static JobState *load_state(Ledger *ledger, const JobKey *key, Launched *launched, Error **error)
{
    g_autoptr(Error) cause = NULL;
    JobState *state = decision_load(ledger, key, &cause);

    if (!state && !error_is(cause, ERROR_NOT_FOUND))
        launched->outcome = LAUNCH_FAULT;
    if (!state)
        error_pass(error, &cause);
    return state;
}

static bool may_export(const Job *job)
{
    for (guint i = 0; i < job->steps->len; i++) {
        const Step *step = job->steps->pdata[i];

        if ((item_traits(ROLE_READER, step_item(step, "read")) |
             item_traits(ROLE_TASK, step_item(step, "task"))) &
            TRAIT_EXPORTS)
            return true;
    }
    return false;
}

/* Fills in every step once, so that a wrong parameter is refused now rather than halfway
 * through the night. */
static bool rehearse(const Definition *definition, const Parameters *parameters, Error **error)
{
    const Job *job = definition->job;
    g_autoptr(Scope) scope = scope_new(definition, parameters, NULL, 1, 1);

    for (guint i = 0; i < job->steps->len; i++) {
        g_autoptr(Error) cause = NULL;
        g_autoptr(StepSettings) settings =
            step_settings_new(job->steps->pdata[i], scope_binding(scope, job->steps->pdata[i]), &cause);

        if (!settings && !(error_is(cause, ERROR_NOT_FOUND) && may_export(job))) {
            error_reclassify(&cause, ERROR_USAGE);
            return error_pass(error, &cause);
        }
    }
    return true;
}

/* Sets *missing to the reason why one of the files cannot be read, if any. */
static Context *stamp_files(const Definition *definition, const Parameters *parameters, char **missing)
{
    Context *stamps = json_object();

    for (guint i = 0; i < parameters->len; i++) {
        const Parameter *parameter = parameters->pdata[i];
        g_autoptr(Error) cause = NULL;
        g_autofree char *stamp = job_identifies_file(definition->job, parameter)
                                     ? source_stamp(definition_locate(definition, parameter->value), &cause)
                                     : NULL;

        /* A store that is away is for a slot to wait for. Until then its object looks changed. */
        bool away = error_is(cause, ERROR_DISCONNECTED);

        context_set_string(stamps, parameter->name, away ? "" : stamp);
        if (cause && !away && !*missing)
            *missing = g_strdup(cause->message);
    }
    return stamps;
}

/* Gives a request's first answer, whichever that was. */
static bool take_answer(const json_t *answer, Launched *launched, Error **error)
{
    const json_t *refusal = json_object_get(answer, "refusal");

    launched->duplicate = context_bool(answer, "duplicate");
    launched->outcome = json_is_object(refusal) ? LAUNCH_REFUSED : LAUNCH_ACCEPTED;
    launched->execution_id = context_long(refusal, "execution_id", context_long(answer, "created", 0));
    return !json_is_object(refusal) || error_set(error, refusal_kind(context_string(refusal, "code")), "%s",
                                                 context_string(refusal, "reason"));
}

bool launch_refuse(Ledger *ledger, const Launch *request, const char *job_name, Launched *launched,
                   Error **error)
{
    g_assert(*error);
    const char *code = refusal_code(error_kind(*error));

    launched->outcome = outcome_of(request, *error);
    if (!request->request_id || launched->outcome != LAUNCH_REFUSED)
        return false;
    g_autoptr(Changes) changes = json_object();
    g_autoptr(Error) cause = NULL;
    json_t *facts =
        json_pack("{so ss ss}", "job", json_text(job_name), "code", code, "reason", (*error)->message);

    if (launched->execution_id)
        context_set_long(facts, "execution_id", launched->execution_id);
    changes_answer(changes, request->request_id, request->origin);
    changes_refuse(changes, facts);
    g_autoptr(json_t) answer = ledger->apply(ledger, NULL, changes, &cause);

    if (answer && !context_bool(answer, "duplicate"))
        return false;
    g_clear_error(error);
    if (answer)
        return take_answer(answer, launched, error);
    ledger->reset(ledger);
    launched->outcome = LAUNCH_FAULT;
    return error_pass(error, &cause);
}

typedef struct {
    Decide *decide;
    Candidate candidate;
} Attempt;

/* The skip limit that holds until someone asks for another. */
static int64_t least_skip_limit(const JobState *state, const Launch *request)
{
    if (request->skip_limit)
        return g_ascii_isdigit(*request->skip_limit) ? g_ascii_strtoll(request->skip_limit, NULL, 10)
                                                     : INT64_MAX;
    g_autoptr(Definition) earlier = state->outcome ? NULL : launch_stored_definition(state, NULL);

    return earlier ? earlier->least_skip_limit : 0;
}

/* Adds what the asker chose to the definition, and decides. */
static bool decide_attempt(const JobState *state, const void *data, Changes *changes, Error **error)
{
    const Attempt *attempt = data;
    Candidate candidate = attempt->candidate;
    Definition definition = *candidate.definition;
    const Launch *request = candidate.request;

    if (request->from_start && request->resume)
        return error_set(error, ERROR_USAGE, "give either --from-start or --resume");
    definition.from_start = request->from_start;
    definition.resume = request->resume;
    definition.duplicates = request->duplicates;
    definition.created = request->created;
    definition.least_skip_limit = least_skip_limit(state, request);
    candidate.definition = &definition;
    return attempt->decide(state, &candidate, changes, error);
}

static bool attempt(Ledger *ledger, JobKey key, Decide *decide, Candidate candidate, Launched *launched,
                    Error **error)
{
    g_autofree char *missing = NULL;
    g_autoptr(Context) stamps = stamp_files(candidate.definition, candidate.parameters, &missing);
    g_autoptr(Scope) scope = scope_new(candidate.definition, candidate.parameters, NULL, 0, 0);
    g_autoptr(json_t) file = candidate.definition->restart ? NULL : inputs_at_launch(scope);
    g_auto(Decision) decision = {0};

    candidate.file = file;
    candidate.stamps = stamps;
    candidate.missing = missing;
    key.views = missing != NULL;
    if (!decision_make(ledger, &key, decide_attempt, &(Attempt){decide, candidate}, &decision, error)) {
        launched->execution_id = decision.state ? decision.state->execution.id : 0;
        if (!decision.refused)
            launched->outcome = LAUNCH_FAULT;
        return false;
    }
    if (!take_answer(decision.answer, launched, error))
        return false;
    /* Should this fail, a sweeper does it, or the next heartbeat of a `run`. */
    if (!launched->duplicate && !json_object_get(json_object_get(decision.changes, "create"), "opening"))
        advance(ledger, launched->execution_id, NULL, NULL);
    return true;
}

static bool launch_instance(Ledger *ledger, const Launch *request, const json_t *arguments,
                            Launched *launched, Error **error)
{
    const Definition definition = {request->job, request->reach, arguments, .arrival = request->arrival};
    g_autoptr(Parameters) parameters = arguments_resolve(request->job, arguments, request->reach, error);

    if (!parameters || !rehearse(&definition, parameters, error))
        return false;
    g_autofree char *key = parameters_key(parameters, 6);
    g_autofree char *spring5_key = parameters_key(parameters, 5);

    return attempt(ledger, (JobKey){0, request->job->name, key, spring5_key, .presence = true}, decide_launch,
                   (Candidate){request, &definition, parameters}, launched, error);
}

static bool launch_next(Ledger *ledger, const Launch *request, Launched *launched, Error **error)
{
    if (json_object_get(request->arguments, "run.id"))
        return error_set(error, ERROR_USAGE, "give either run.id or --next, which chooses one");
    g_autoptr(JobState) state = load_state(ledger, &(JobKey){.job = request->job->name}, launched, error);
    g_autoptr(json_t) arguments = json_deep_copy(request->arguments);

    for (int64_t run_id = state ? state->last_run_id + 1 : 0; state; run_id++) {
        g_autoptr(Error) cause = NULL;

        json_object_set_new(arguments, "run.id",
                            json_pack("{sI sb}", "value", (json_int_t)run_id, "identifying", true));
        if (launch_instance(ledger, request, arguments, launched, &cause))
            return true;
        if (!error_is(cause, ERROR_TRANSIENT) || launched->outcome == LAUNCH_FAULT)
            return error_pass(error, &cause);
    }
    return false;
}

bool launch(Ledger *ledger, const Launch *request, Launched *launched, Error **error)
{
    g_autoptr(Error) cause = NULL;

    *launched = (Launched){0};
    if (request->next ? launch_next(ledger, request, launched, &cause)
                      : launch_instance(ledger, request, request->arguments, launched, &cause))
        return true;
    if (launched->duplicate || launched->outcome == LAUNCH_FAULT)
        return error_pass(error, &cause);
    return launch_refuse(ledger, request, request->job->name, launched, &cause) || error_pass(error, &cause);
}

Definition *launch_stored_definition(const JobState *state, Error **error)
{
    if (state->execution.definition)
        return definition_parse(state->execution.definition, error);
    error_raise(error, ERROR_FAILED, "execution %" PRId64 " is a Spring application's; restart it there",
                state->execution.id);
    return NULL;
}

static bool restart(Ledger *ledger, int64_t execution_id, const Launch *request, Launched *launched,
                    Error **error)
{
    const JobKey key = {execution_id, .presence = true};
    g_autoptr(JobState) state = load_state(ledger, &key, launched, error);
    g_autoptr(Definition) stored = state ? launch_stored_definition(state, error) : NULL;

    if (!stored)
        return false;
    const Definition definition = {
        request->job ? request->job : stored->job,
        stored->reach,
        stored->given,
        true,
        {stored->arrival.path, state->arrival.location ? state->arrival.location : stored->arrival.location,
         state->arrival.id}};
    Parameters *parameters = state->execution.parameters;

    arguments_add_defaults(definition.job, parameters);
    return job_load_plugins(definition.job, error) && rehearse(&definition, parameters, error) &&
           attempt(ledger, key, decide_restart, (Candidate){request, &definition, parameters}, launched,
                   error);
}

bool launch_restart(Ledger *ledger, int64_t execution_id, const Launch *request, Launched *launched,
                    Error **error)
{
    for (int round = 1;; round++) {
        g_autoptr(Error) cause = NULL;

        *launched = (Launched){.outcome = LAUNCH_REFUSED};
        if (restart(ledger, execution_id, request, launched, &cause))
            return true;
        if (!error_is(cause, ERROR_TRANSIENT) || launched->outcome == LAUNCH_FAULT)
            return error_pass(error, &cause);
        if (round == MOVE_ROUNDS)
            return error_set(error, ERROR_FAILED, "%s", cause->message);
        g_usleep(MOVE_ROUND_US);
    }
}
