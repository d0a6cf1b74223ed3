/* Making a decision take effect. Nothing is locked while it is made: if someone else changes the instance
 * first, it is made again on the new state. */
#pragma once

#include "repo/ledger.h"

/* Pure: adds what should happen to `changes`, or refuses. */
typedef bool Decide(const JobState *state, const void *request, Changes *changes, Error **error);

typedef struct {
    JobState *state; /* what the last decision saw, also when it refused; NULL if nothing could be read */
    Changes *changes;
    json_t *answer; /* the ledger's, or NULL if there was nothing to change */
    bool refused;   /* the error is the decision's own, and not the ledger's */
} Decision;

void decision_clear(Decision *decision);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Decision, decision_clear)

/* A key with an execution id that does not exist is ERROR_NOT_FOUND. */
JobState *decision_load(Ledger *ledger, const JobKey *key, Error **error);

bool decision_make(Ledger *ledger, const JobKey *key, Decide *decide, const void *request, Decision *decision,
                   Error **error);
