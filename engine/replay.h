/* Brings the repository up to date with what another database has committed. It may lack the last checkpoint,
 * after a crash between the two commits, or any number of them and the plan too, after it has lost commits.
 *
 * What fits the plan, as chain.h tells, is replayed. What does not is refused with ERROR_REFUSED, since going
 * on would load its rows again. Without another database, all of these do nothing. */
#pragma once

#include "engine/target.h"

/* Takes the lease's range over, and moves the lease to the last checkpoint that was committed. */
bool replay_range(Target *target, Error **error);

/* Before a step is planned: replays what fits the stored plan, and leaves the rest in target->unreplayed. If
 * the load was published, the lease moves to PHASE_PUBLISH. */
bool replay_load(Target *target, Error **error);

/* Changes the id of a load into that of the one that starts afresh in its place. It depends on nothing else,
 * so planning again finds the same staging, and the same entries. */
void replay_next_load_id(char load_id[33]);

/* Before the writer is prepared. A load that does not go on from an earlier plan may be given another id. The
 * target refers to `load_id` until replay_check_plan. */
bool replay_choose_load(Target *target, char load_id[33], bool goes_on, Error **error);

/* Before a plan is stored: checks that its ranges can replay what is left, and adds "settled", the number
 * past which their checkpoints count. `earlier_parts` are the contexts that it goes on from, or NULL. */
bool replay_check_plan(Target *target, json_t *plan, const json_t *ranges, const json_t *earlier_parts,
                       Error **error);

/* Takes a task over. Sets *done to its entry if it has run, and else to NULL. */
bool replay_task(Target *target, const json_t **done, Error **error);
