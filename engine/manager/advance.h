/* The manager: a short decision on what an execution does next. Any process may make it, at any time and any
 * number of times. */
#pragma once

#include "engine/decision.h"
#include "engine/job/job.h"

/* Also lets the executions that wait behind it start. `over`, if not NULL, gets whether it has ended. */
bool advance(Ledger *ledger, int64_t execution_id, bool *over, Error **error);

/* The first decision on an execution that is yet to be made, so that one transaction can make and start it.
 * NULL if that depends on what is stored: it resumes an instance, or may have to wait for others. Pure. */
Changes *advance_opening(const Job *job, const NewExecution *wish);
