/* A checkpoint is good only in the world that it was made in: the same step, the same kind of writing, and a
 * table that still has the committed rows. These checks compare that with the present. They fail with
 * ERROR_REFUSED, unless the execution was launched with an answer.
 *
 * Rows are judged only while no range of their load runs. So a claim that finds a table changed writes
 * nothing: it sets the work's ending to EXIT_REPLAN and fails, and the flow starts the step again. */
#pragma once

#include "engine/work.h"

/* Whether the execution needs basis_check_job. The answer does not change while it runs. Pure. */
bool basis_job_needs_check(const JobState *state);

/* In PHASE_IDENTIFY, before any hook or step has run again: checks every load of the instance. */
bool basis_check_job(Work *work, const JobState *state, Error **error);

/* First in any claim of a step: checks that no crash, and nothing that this restart ran again, has taken away
 * the rows of the completed steps before it. If so, the flow goes back to them. */
bool basis_check_earlier_steps(Work *work, Error **error);

/* Before a step is planned, with its target open: decides whether it goes on from its checkpoint. Sets
 * work->start_over if not, and otherwise gives the lease the plan to continue. If the step has completed
 * before and its rows are there, it sets the work's ending and fails. */
bool basis_check_load(Work *work, Error **error);

/* With the target open, when a planned step is claimed and before it completes. */
bool basis_check_storage(Work *work, Error **error);

/* The end of a refusal's message: the commands that go on with --from-start and, unless `resume` is NULL,
 * with
 * --resume. `resume` completes the sentence "... --resume` ", such as "goes on after them". Free it with
 * g_free. */
char *basis_ways_on(const Work *work, const char *resume);
