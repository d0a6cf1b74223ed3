#include "worker/foreground.h"

#include "core/log.h"
#include "core/outage.h"
#include "engine/discard.h"
#include "engine/manager/advance.h"
#include "engine/manager/control.h"
#include "engine/manager/summary.h"
#include "repo/memory/memory.h"
#include "worker/progress.h"
#include "worker/signals.h"
#include "worker/slots/pool.h"

#include <inttypes.h>

#define HEARTBEAT_MS 200
/* More connections than this load no faster than their memory is worth. */
#define AUTO_PARTITIONS_MAX 4

typedef struct {
    const Config *config;
    Ledger *ledger;
    Presence presence;
    Pool *pool;
    int64_t execution_id;
    atomic_bool over, misdefined;
    bool stop_sent;
    Progress progress;
} Foreground;

static void on_lease_ended(void *data, Ledger *ledger, const Lease *lease, const Executed *executed)
{
    Foreground *run = data;
    bool over = false;

    if (executed->misdefined)
        run->misdefined = true;
    /* Should this fail, the next heartbeat does it. */
    if (advance(ledger, lease->execution_id, &over, NULL) && over) {
        run->over = true;
        pool_drain(run->pool, HALT_STOP);
        bell_ring(signals_bell());
    }
}

static bool tend(Foreground *run, Error **error)
{
    bool over = false;

    if (run->ledger->repo && !pool_beat(run->pool, run->ledger->repo, &run->presence, error))
        return false;
    /* In memory nobody else can stop the work or take it, so a heartbeat would have nothing more to say. */
    if (!run->ledger->repo && run->stop_sent)
        pool_stop_work(run->pool);
    if (signals_received() && !run->stop_sent) {
        g_autoptr(Error) cause = NULL;

        log_info("stopping at the next commit; a second signal ends at once");
        if (!control_stop(run->ledger, run->execution_id, &cause) && error_is(cause, ERROR_DISCONNECTED))
            return error_pass(error, &cause);
        run->stop_sent = true;
    }
    if (!advance(run->ledger, run->execution_id, &over, error))
        return false;
    if (over)
        run->over = true;
    else
        pool_offer(run->pool, 0);
    return true;
}

static void show_progress(Foreground *run)
{
    g_autoptr(json_t) summary = summary_load(run->ledger, run->execution_id, NULL);
    g_autofree char *line = progress_line(&run->progress, summary, g_get_monotonic_time());

    log_set_footer(line);
}

static bool await_end(Foreground *run, Error **error)
{
    Outage outage = {"the run"};

    pool_offer(run->pool, 0);
    while (bell_wait(signals_bell(), HEARTBEAT_MS) && !run->over) {
        g_autoptr(Error) cause = NULL;

        if (tend(run, &cause) && (run->over || pool_check(run->pool, &cause))) {
            outage_over(&outage);
            if (log_is_watched())
                show_progress(run);
            continue;
        }
        outage_failed(&outage, cause);
        if (signals_received() || outage_is_fault(&outage) ||
            outage_outlasts(&outage, run->config->patience_ms)) {
            pool_interrupt(run->pool);
            return error_set(error, signals_received() ? ERROR_STOPPED : ERROR_FAILED,
                             "gave up on execution %" PRId64 ", which the same command resumes: %s",
                             run->execution_id, cause->message);
        }
    }
    return true;
}

static bool carry_out(Foreground *run, Error **error)
{
    const Config *config = run->config;
    int cores = (int)MIN(g_get_num_processors(), AUTO_PARTITIONS_MAX);

    /* Should this fail, the next heartbeat does it. */
    advance(run->ledger, run->execution_id, NULL, NULL);
    run->pool = pool_open(&(PoolSettings){run->ledger, config->repo.conninfo, config->repo.schema,
                                          &run->presence, true, config->given.slots ? config->slots : cores,
                                          config->patience_ms, on_lease_ended, run});
    bool ended = await_end(run, error);

    log_set_footer(NULL);
    pool_close(run->pool);
    return ended;
}

static bool arrive(Foreground *run, Error **error)
{
    if (run->ledger->repo) {
        g_autoptr(json_t) claims = presence_beat(run->ledger->repo, &run->presence, error);

        return claims != NULL;
    }
    log_warn("the repository is in memory: nothing is remembered, so this run cannot be resumed, and another "
             "would do it all again");
    run->presence.worker_id = 1;
    return true;
}

/* What a run in memory has staged, no later one could publish or remove. */
static void discard_leftovers(const Foreground *run)
{
    g_autoptr(Host) host = host_new(run->config->repo.conninfo, run->config->repo.schema);
    g_autoptr(json_t) plans = memory_unpublished_loads(run->ledger);
    const char *load_id;
    json_t *plan;

    json_object_foreach (plans, load_id, plan) {
        g_autoptr(Error) cause = NULL;

        if (!discard_load(host, load_id, plan, &cause))
            log_warn("what the run staged could not be removed: %s", cause->message);
    }
}

bool foreground_run(const Config *config, Ledger *ledger, Launch request, int64_t restarted_id, Ran *ran,
                    Error **error)
{
    Foreground run = {config, ledger, {0, config->process_name, config->slots, false, config->lease_ms}};
    Launched launched = {0};

    if (!arrive(&run, error))
        return false;
    request.runner = run.presence.worker_id;
    bool succeeded = restarted_id ? launch_restart(ledger, restarted_id, &request, &launched, error)
                                  : launch(ledger, &request, &launched, error);

    run.execution_id = launched.execution_id;
    succeeded = succeeded && carry_out(&run, error);
    *ran = (Ran){launched.execution_id, run.misdefined};
    if (ledger->repo)
        presence_leave(ledger->repo, &run.presence);
    else
        discard_leftovers(&run);
    return succeeded;
}
