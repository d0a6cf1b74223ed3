/* The loads that an instance has made so far, for the checks of basis.h. */
#pragma once

#include "engine/provenance/basis.h"
#include "engine/provenance/basis_marks.h"
#include "items/write/tables.h"

typedef struct {
    const StepState *row; /* its latest step execution */
    const char *name;     /* of its step, as the job last had it */
    const Step *step;     /* NULL if the job has no chunk step of that name */
    json_t *plan;         /* a copy, with the witnesses of all ranges */
    bool begun;           /* it has a checkpoint */
    bool published;       /* a step execution has completed it */
    int64_t written;
    int64_t planned_step, planned_in; /* the step execution and the execution that last gave it a range */
} EarlierLoad;

/* The latest load of each step, as an array of EarlierLoad that borrows from `state`. */
GArray *earlier_loads(const Work *work, const JobState *state, Error **error);

Env earlier_load_env(const Work *work, const EarlierLoad *load, const Context *write);

/* Looks for its rows where the writer's settings `write` lead. It connects, unless the work has a target
 * open. */
bool earlier_load_examine(Work *work, const EarlierLoad *load, const Context *write, Depth depth,
                          Finding *finding, Error **error);

/* The step of a step execution, by its present name, or NULL. */
const Step *step_of_row(const Work *work, const JobState *state, const StepState *row);

/* Whether this execution was told to go on although the load's rows are gone. */
bool earlier_load_is_accepted(const JobState *state, const EarlierLoad *load);

/* Fails with ERROR_REFUSED. `reason` follows "N rows were committed, but", and `resume` is as for
 * basis_ways_on. */
bool earlier_load_refuse(const Work *work, const EarlierLoad *load, const char *reason, const char *resume,
                         Error **error);

/* Sets the work's ending to EXIT_REPLAN, and fails. */
bool work_replan(Work *work, const char *reason, Error **error);

/* basis_settings.c: what has changed between a plan and a step's settings that its checkpoint cannot survive,
 * or NULL. Clears *resumable if no answer but --from-start would work. Free it with g_free. */
char *settings_change(const json_t *plan, const StepSettings *settings, bool *resumable);

/* basis_renames.c: for a load whose step the job no longer has. It may give the load a step. */
bool check_renamed(const Work *work, const JobState *state, EarlierLoad *load, Context *marks, Error **error);

/* basis_completed.c: the part of basis_check_job for a step that has completed and would not run again. */
bool check_completed(Work *work, const JobState *state, const EarlierLoad *load, Context *marks,
                     Error **error);

/* For --from-start: if the job's first load is to start over, so are the tasks that prepare for it. */
void mark_leading_tasks(const Work *work, const JobState *state, Context *marks);

/* basis_renames.c: a completed task that has only been renamed does not run again. */
bool mark_renamed_tasks(const Work *work, const JobState *state, Context *marks, Error **error);

/* Whether the job has gone back to a completed step since this step execution. */
bool has_gone_back_since(const JobState *state, int64_t step_id);
