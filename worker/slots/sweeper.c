#include "worker/slots/sweeper.h"

#include "core/log.h"
#include "core/loop.h"
#include "core/metrics.h"
#include "core/outage.h"
#include "engine/manager/advance.h"
#include "engine/manager/control.h"

#include <inttypes.h>

/* As many as can be decided before they are overdue again. */
#define OVERDUE_MOST 50

struct Sweeper {
    Ledger *ledger;
    Pool *pool;
    Relay *relay;
    json_t *watch;
    Loop loop;
};

static void warn_of_loss(const json_t *id, const char *loss)
{
    LogScope outer = log_enter((LogScope){.execution_id = json_integer_value(id)});

    log_warn("execution %" PRId64 " has lost %s", (int64_t)json_integer_value(id), loss);
    log_enter(outer);
}

static bool sweep(Sweeper *sweeper, Error **error)
{
    g_autoptr(json_t) found =
        presence_sweep(sweeper->ledger->repo, OVERDUE_MS, OVERDUE_MOST, &sweeper->watch, error);
    g_autoptr(Error) cause = NULL;
    size_t index;
    json_t *id;

    metrics_count_takeovers(json_array_size(json_object_get(found, "taken")));
    json_array_foreach (json_object_get(found, "taken"), index, id)
        warn_of_loss(id, "a worker; its work goes to another");
    json_array_foreach (json_object_get(found, "orphaned"), index, id) {
        if (control_recover(sweeper->ledger, json_integer_value(id), NULL))
            warn_of_loss(id, "its `run`, and is marked FAILED");
    }
    /* One execution that cannot be decided must not hold up the others. */
    json_array_foreach (json_object_get(found, "overdue"), index, id)
        advance(sweeper->ledger, json_integer_value(id), NULL, cause ? NULL : &cause);

    if (context_long(found, "waiting", 0) > 0 || json_array_size(json_object_get(found, "overdue")) > 0) {
        pool_nudge(sweeper->pool);
        relay_wake(sweeper->relay);
    }
    if (json_array_size(json_object_get(found, "overdue")) == OVERDUE_MOST && !cause)
        bell_ring(&sweeper->loop.bell);
    return found && (!cause || error_pass(error, &cause));
}

static void *sweep_until_closed(void *data)
{
    Sweeper *sweeper = data;
    Outage outage = {"the sweeper"};

    do {
        g_autoptr(Error) cause = NULL;

        if (sweep(sweeper, &cause))
            outage_over(&outage);
        else
            outage_failed(&outage, cause);
    } while (bell_wait(&sweeper->loop.bell, SWEEP_MS));
    return NULL;
}

Sweeper *sweeper_open(Ledger *ledger, Pool *pool, Relay *relay)
{
    Sweeper *sweeper = g_new(Sweeper, 1);

    *sweeper = (Sweeper){ledger, pool, relay};
    loop_start(&sweeper->loop, "sweeper", sweep_until_closed, sweeper);
    return sweeper;
}

void sweeper_close(Sweeper *sweeper)
{
    loop_stop(&sweeper->loop);
    ledger_free(sweeper->ledger);
    json_decref(sweeper->watch);
    g_free(sweeper);
}
