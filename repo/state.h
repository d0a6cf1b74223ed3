/* What a decision knows of one job instance, and what it asks to have changed. */
#pragma once

#include "core/effects.h"
#include "core/parameters.h"
#include "core/status.h"

typedef struct {
    int64_t id, execution_id;
    const char *name;
    Status status;
    const char *exit_code, *exit_message;
    const char *start_time, *end_time; /* ISO 8601 without a zone, or NULL */
    Counts counts;
    Effects effects; /* a manager step has only those of publishing */
    const char *worker;
    int64_t takeovers;
    bool after_failure; /* it was reached through a step that failed */

    /* Of its load, for a chunk step that was planned. */
    const char
        *load_id; /* shared with its partitions and with what goes on from it; for Spring's, the name */
    bool loads, publishes, staged, discarded;
    int64_t load_skipped;
    const json_t *notes;
    const json_t *progress; /* with JobKey.detail, a number from 0 to 1 if the reader can tell */

    /* Of a manager step that has nothing left to wait for. */
    bool partitions_ended;
    Status worst_status;
    const char *worst_exit_code, *worst_message;
} StepState;

typedef struct {
    int64_t id; /* 0: the instance has no execution */
    int64_t version;
    Status status;
    const char *exit_code, *exit_message;
    const char *create_time, *start_time, *end_time;
    Parameters *parameters;

    const char *definition; /* NULL: a Spring application wrote it, and what follows is empty */
    const Context *context;
    const char *request_id;
    int64_t runner;      /* the worker id of a `run`, or 0 */
    bool active;         /* no decision has ended it yet */
    int64_t news, heard; /* the events that call for a decision, and how many the last one knew of */
    bool identifying;    /* its files are being identified */
    const char *verdict, *verdict_message;
    const json_t
        *waiting;         /* with JobKey.detail, a list: step, reason and since, for work that is postponed */
    int64_t concurrency;  /* 0: no limit */
    int64_t ahead;        /* the job's earlier executions that are not over, counted up to the limit */
    int64_t next_in_line; /* the job's next waiting execution, or 0 */
} ExecutionState;

typedef struct {
    json_t *document; /* owns the strings */
    const char *job;
    int64_t instance_id; /* 0: there is no such instance */
    int64_t generation;
    bool again;
    const char *outcome; /* COMPLETED, NOOP, ABANDONED or NULL; known even when the history is purged */
    const json_t *files; /* for each file parameter: its stamp, and the count of its files; or NULL */
    int64_t last_run_id; /* the job's highest; only when looked up by job alone */
    int64_t latest_id;   /* of the instance's executions */
    ExecutionState execution;
    StepState *steps; /* of all the instance's executions, oldest first */
    size_t step_count;

    /* Only with JobKey.presence. */
    const char *owner;     /* a living process that runs or could run the execution, or NULL */
    int64_t last_other_id; /* the job's latest execution of another instance since this one began, or 0 */
    bool superseded;       /* a later instance of the job has written rows */
    struct {
        const char *id, *location; /* NULL unless a trigger follows the execution's file */
        bool moving;
    } arrival;

    bool other_views; /* with JobKey.views: a living worker may see files that this process does not */
} JobState;

/* Takes over a document in the shape that the routine tranche_state gives. */
JobState *job_state_new(json_t *document);
void job_state_free(JobState *state);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobState, job_state_free)

bool execution_is_running(const ExecutionState *execution);

bool job_state_has_completed_step(const JobState *state);

/* Whether another instance of the job has run since a step did. It needs JobKey.presence. */
bool job_state_is_overtaken(const JobState *state, const StepState *step);

/* The rows that the instance has written where readers see them, by the steps that have ended. */
int64_t job_state_published(const JobState *state);

typedef struct {
    const char *job, *key, *spring5_key, *base_key;
    int64_t instance_id; /* 0: make the instance too */
    int64_t generation;
    bool again;
    const Parameters *parameters;
    const char *definition;
    int64_t runner, concurrency;
    const char *arrival_id, *arrival_location; /* of the file that it takes on, or NULL */
    const json_t *file;    /* as tranche_store_files takes it, if `opening` takes it for new; or NULL */
    const json_t *opening; /* the changes of its first decision, which started it; or NULL */
} NewExecution;

/* What a decision wants. It is a document in the shape that the routine tranche_apply takes, and empty when
 * there is nothing to do. All but the last three calls are about the state's execution. */
typedef json_t Changes;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Changes, json_decref)

void changes_set_running(Changes *changes, Status status);
/* NULL parts of `ending` stay as they are. `wrote` is remembered of an instance that completes. */
void changes_end(Changes *changes, const Ending *ending, bool wrote);
/* Ends the work that nobody owns or, with `all`, every step that is not over. */
void changes_cancel(Changes *changes, const Ending *ending, bool all);
void changes_identify(Changes *changes);
void changes_export(Changes *changes, const char *key, const char *value);
/* `resumed_id` is the step execution to go on from, or 0. */
void changes_start_step(Changes *changes, const char *name, int64_t resumed_id, bool after_failure);
void changes_publish_step(Changes *changes, int64_t step_id);
void changes_end_step(Changes *changes, int64_t step_id, const Ending *ending);

void changes_create(Changes *changes, const NewExecution *execution);
/* Makes the changes the one answer to a request. `origin` says which message brought it, or is NULL. */
void changes_answer(Changes *changes, const char *request_id, const char *origin);
/* The answer is a refusal. Takes over `facts`. */
void changes_refuse(Changes *changes, json_t *facts);

/* An object with status, exit_code and exit_message. */
json_t *ending_to_json(const Ending *ending);
