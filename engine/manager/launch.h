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
    const char *skip_limit; /* what job_with_skip_limit gave the job, if anything: later restarts keep it */
} Launch;

/* The answers to a refusal, which every request to launch or restart may hold. */
extern const Setting ANSWER_SETTINGS[];

/* Copies them from settings that have been checked against that table. */
void launch_take_answers(Launch *request, const Context *settings);

/* What has become of a request. The first three are final, and only after them may its sender forget it. */
typedef enum {
    LAUNCH_ACCEPTED,
    LAUNCH_REFUSED,     /* for a reason of its own or its job's, which is recorded under its id */
    LAUNCH_DEAD_LETTER, /* a healthy repository keeps failing on it; only a worker's desk concludes that */
    LAUNCH_WAIT,        /* try again: something that it needs is busy, such as an arrival's instance */
    LAUNCH_FAULT,       /* try again: the repository failed, perhaps after it had recorded the answer */
} LaunchOutcome;

static inline bool launch_is_final(LaunchOutcome outcome)
{
    return outcome <= LAUNCH_DEAD_LETTER;
}

typedef struct {
    int64_t execution_id; /* the new one; after a refusal the one that is in the way, or 0 */
    bool duplicate;       /* the request was answered before, and this is that answer */
    LaunchOutcome outcome;
} Launched;

/* Starts an instance, or resumes one that failed or stopped, and makes the first decision on it.
 * Returns whether it was accepted; any other outcome comes with an error. */
bool launch(Ledger *ledger, const Launch *request, Launched *launched, Error **error);

/* Resumes the instance of an execution, with that execution's parameters and reach. */
bool launch_restart(Ledger *ledger, int64_t execution_id, const Launch *request, Launched *launched,
                    Error **error);

/* The definition of the state's execution. Fails for one that a Spring application wrote. */
Definition *launch_stored_definition(const JobState *state, Error **error);

/* Records that a request is refused for the reason in *error, which stays set. If it was answered before,
 * gives that answer instead, which may be a success; if the ledger fails, gives that error. Sets the
 * outcome. */
bool launch_refuse(Ledger *ledger, const Launch *request, const char *job_name, Launched *launched,
                   Error **error);

/* The word that stands for a refusal in events: invalid, unknown_job, complete, running, refused or failed.
 */
const char *refusal_code(ErrorKind kind);
ErrorKind refusal_kind(const char *code);
