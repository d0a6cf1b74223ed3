#include "engine/decision.h"

#include "core/metrics.h"

#include <inttypes.h>

/* Every lost round means that someone else's decision went through, so this is reached only
 * through a fault. */
#define MOST_ROUNDS 1000
/* Slow rounds are lost to a lock that times out, and the caller has other things to see to. */
#define MOST_SLOW_ROUNDS 10
#define SLOW_US (5 * G_TIME_SPAN_SECOND)

void decision_clear(Decision *decision)
{
    g_clear_pointer(&decision->state, job_state_free);
    g_clear_pointer(&decision->changes, json_decref);
    g_clear_pointer(&decision->answer, json_decref);
}

JobState *decision_load(Ledger *ledger, const JobKey *key, Error **error)
{
    g_autoptr(JobState) state = ledger->load(ledger, key, error);

    if (!state) {
        ledger->reset(ledger);
    } else if (!key->job && !state->execution.id) {
        error_raise(error, ERROR_NOT_FOUND, "there is no execution %" PRId64 "; `tranche history` lists them",
                    key->execution_id);
        return NULL;
    }
    return g_steal_pointer(&state);
}

static void count_ending(const Decision *decision)
{
    const char *name = context_string(json_object_get(decision->changes, "status"), "status");

    if (name && !status_is_running(status_parse(name)))
        metrics_count_ending(decision->state->job, status_parse(name));
}

bool decision_make(Ledger *ledger, const JobKey *key, Decide *decide, const void *request, Decision *decision,
                   Error **error)
{
    int64_t slow_at_us = g_get_monotonic_time() + SLOW_US;

    for (int round = 1;; round++) {
        g_autoptr(Error) cause = NULL;

        decision_clear(decision);
        decision->changes = json_object();
        decision->state = decision_load(ledger, key, error);
        decision->refused = decision->state && !decide(decision->state, request, decision->changes, error);
        if (!decision->state || decision->refused)
            return false;
        if (json_object_size(decision->changes) == 0)
            return true;
        decision->answer = ledger->apply(ledger, decision->state, decision->changes, &cause);
        if (decision->answer) {
            count_ending(decision);
            return true;
        }
        ledger->reset(ledger);
        if (!error_is(cause, ERROR_TRANSIENT) ||
            round >= (g_get_monotonic_time() < slow_at_us ? MOST_ROUNDS : MOST_SLOW_ROUNDS))
            return error_pass(error, &cause);
    }
}
