/* The one description of an execution, behind --json, events and the HTTP API. */
#pragma once

#include "engine/decision.h"
#include "repo/history.h"

/* Its totals cover the instance up to that execution; its steps are that execution's own. */
json_t *summary_load(Ledger *ledger, int64_t execution_id, Error **error);

/* The same of a state that was loaded with JobKey.detail. */
json_t *summary_of(const JobState *state);

/* A list of summaries, newest first. */
json_t *summary_list(Ledger *ledger, const HistoryFilter *filter, Error **error);
