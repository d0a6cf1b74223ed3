/* What the parts of the identify phase share. It runs before an execution's first hook or step, so whatever
 * it refuses has changed nothing. */
#pragma once

#include "engine/provenance/inputs.h"

typedef struct {
    Work *work;
    const JobState *state;
    GPtrArray *parameters; /* the identifying files */
    json_t *wholes;        /* for each of them, what inputs_list returned */
    json_t *files;         /* what they hold now */
    json_t *before;        /* the files that the instance had */
    json_t *kept;          /* an object whose keys are the ids of those of `before` that are among `files` */
    Context *exported;
    char *left_over; /* says what has come too late for this instance, or NULL */
    bool bound;      /* a completed step binds the instance to files that are no longer there */
    bool waits;      /* the lease has ended, and the phase will run again */
} Identity;

/* Gives each file whose content was loaded before its "twin", and the others their heads. Sets `waits` if it
 * is another execution's turn with one of them. */
bool twins_find(Identity *identity, Error **error);

/* Sets `ending` if the twins leave nothing to do, or cannot be told. Otherwise marks the files that an
 * appending load is to leave out. */
bool twins_judge(Identity *identity, Ending *ending, Error **error);

/* Compares the files with those that the instance had. What is the same keeps what is known of it. Completed
 * steps that were given other content are made to run again, or bind the instance to that content. */
bool changes_review(Identity *identity, Error **error);

/* Makes the completed steps run again whose files another instance may have replaced, or refuses. */
bool overtaken_review(Identity *identity, Error **error);

/* The step's latest execution, if that has completed and stands for the step on a restart; else NULL. */
const StepState *changes_completion_of(const Job *job, const JobState *state, const Step *step);

/* Whether a completed step has put the parameter's content, or what became of it, into a database. */
bool changes_are_too_late(const Job *job, const JobState *state, const Parameter *parameter);

/* Whether a step that reads the parameter has begun and not completed. */
bool changes_meet_half_load(const Job *job, const JobState *state, const Parameter *parameter);

/* If the files are those of an instance that waits for a restart, or their repair, makes the execution that
 * instance's next and sets `waits`. */
bool repair_join(Identity *identity, Error **error);

/* What to do with records that were loaded before: the asker's choice, or else the parameter's. */
Duplicates duplicates_of(const Work *work, const char *parameter);
