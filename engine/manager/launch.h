/* The one way in which executions come to be. */
#pragma once

#include "engine/decision.h"
#include "engine/job/definition.h"

typedef struct {
    const Job *job;          /* for a restart, NULL keeps the stored one */
    const json_t *arguments; /* see job/arguments.h */
    Reach reach;
    bool next;              /* with the next run.id */
    bool again;             /* even if it was done before */
    int64_t runner;         /* the worker id of a `run`, or 0 for the workers */
    const char *request_id; /* if not NULL, a second launch under it does nothing */
    const char *origin;     /* which message brought the request, or NULL */
    bool in_order;          /* unless the job has a "concurrency", it waits for all earlier executions */
    Arrival arrival;
    bool from_start, resume, created; /* as in Definition */
    Duplicates duplicates;
} Launch;

/* The answers to a refusal, which every request to launch or restart may hold. */
extern const Setting ANSWER_SETTINGS[];

/* Copies them from settings that have been checked against that table. */
void launch_take_answers(Launch *request, const Context *settings);

typedef struct {
    int64_t execution_id; /* the new one; after a refusal the one that is in the way, or 0 */
    bool duplicate;       /* the request was answered before, and this is that answer */
} Launched;

/* Starts an instance, or resumes one that failed or stopped, and makes the first decision on it.
 * Refusals are ERROR_USAGE, ERROR_COMPLETE, ERROR_RUNNING and ERROR_FAILED, and are recorded under the
 * request id. But an arrival whose instance is running is not answered: it should come again. */
bool launch(Ledger *ledger, const Launch *request, Launched *launched, Error **error);

/* Resumes the instance of an execution, with that execution's parameters and reach. */
bool launch_restart(Ledger *ledger, int64_t execution_id, const Launch *request, Launched *launched,
                    Error **error);

/* The definition of the state's execution. Fails for one that a Spring application wrote. */
Definition *launch_stored_definition(const JobState *state, Error **error);

/* Records that a request is refused for the reason in *error, which stays set. If it was answered before,
 * gives that answer instead, which may be a success; if the ledger fails, gives that error. */
bool launch_refuse(Ledger *ledger, const Launch *request, const char *job_name, Launched *launched,
                   Error **error);

/* Whether a launch that ended with this error, or with NULL, has its answer and need not come again. */
bool launch_is_answered(const Launch *request, const Error *error);

/* The word that stands for a refusal in events: invalid, unknown_job, complete, running, refused or failed.
 */
const char *refusal_code(ErrorKind kind);
ErrorKind refusal_kind(const char *code);
