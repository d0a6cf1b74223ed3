/* The checkpoints that a range keeps in another database form a chain: each is numbered and names the one
 * that it follows, and the first names the input. So it can be told which of them the repository lacks, and
 * whether they fit its plan. */
#pragma once

#include "engine/target.h"

/* Gives a range's next checkpoint its place, before it is recorded. Without another database it does nothing.
 */
void chain_link(const Target *target, Checkpoint *checkpoint);

/* The last number of a range that the repository has, or that belongs to an earlier plan. */
int64_t chain_known(const json_t *plan, const Context *context);

/* Whether an entry is the next of a range with this context, which may be NULL. */
bool chain_follows(const json_t *entry, const json_t *plan, const Context *context);

/* ERROR_REFUSED, since the other database has committed `what`. They return false. */
bool chain_refuse(const Target *target, const char *what, const char *ways_on, Error **error);
bool chain_refuse_rows(const Target *target, const char *what, bool resumable, Error **error);
bool chain_refuse_misfit(const Target *target, Error **error);
