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
    int64_t beaten_us;
    atomic_bool misdefined;
    bool over, stop_sent;
    Progress progress;
} Foreground;

static void on_lease_ended(void *data, Ledger *ledger G_GNUC_UNUSED, const Lease *lease G_GNUC_UNUSED,
                           const Executed *executed)
{
    Foreground *run = data;

    if (executed->misdefined)
        run->misdefined = true;
    bell_ring(signals_bell());
}

static void show_progress(Foreground *run)
{
    g_autoptr(json_t) summary = summary_load(run->ledger, run->execution_id, NULL);
    g_autofree char *line = progress_line(&run->progress, summary, g_get_monotonic_time());

    log_set_footer(line);
}

/* Does nothing if it is called soon again, as it is when leases end quickly. */
static bool beat(Foreground *run, Error **error)
{
    int64_t now_us = g_get_monotonic_time();

    if (now_us - run->beaten_us < HEARTBEAT_MS * G_TIME_SPAN_MILLISECOND / 2)
        return true;
    if (run->ledger->repo && !pool_beat(run->pool, run->ledger->repo, &run->presence, error))
        return false;
    /* In memory nobody else can stop the work or take it, so a heartbeat would have nothing more to say. */
    if (!run->ledger->repo && run->stop_sent)
        pool_stop_work(run->pool);
    if (log_is_watched())
        show_progress(run);
    run->beaten_us = now_us;
    return true;
}

static bool tend(Foreground *run, Error **error)
{
    if (!beat(run, error))
        return false;
    if (signals_received() && !run->stop_sent) {
        g_autoptr(Error) cause = NULL;

        log_info("stopping at the next commit; a second signal ends at once");
        if (!control_stop(run->ledger, run->execution_id, &cause) && error_is(cause, ERROR_DISCONNECTED))
            return error_pass(error, &cause);
        run->stop_sent = true;
    }
    if (!advance(run->ledger, run->execution_id, &run->over, error))
        return false;
    if (!run->over)
        pool_nudge(run->pool);
    return true;
}

static bool await_end(Foreground *run, Error **error)
{
    Outage outage = {"the run"};

    pool_nudge(run->pool);
    /* This connection is idle while the slot works, so it plans now what the first decision will ask. */
    g_autoptr(JobState) unused = decision_load(run->ledger, &(JobKey){run->execution_id}, NULL);

    while (!run->over && bell_wait(signals_bell(), HEARTBEAT_MS)) {
        g_autoptr(Error) cause = NULL;

        if (tend(run, &cause) && (run->over || pool_check(run->pool, &cause))) {
            outage_over(&outage);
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

static bool carry_out(Foreground *run, const Launch *request, int64_t restarted_id, Error **error)
{
    const Config *config = run->config;
    int cores = (int)MIN(g_get_num_processors(), AUTO_PARTITIONS_MAX);
    Launched launched = {0};

    run->pool = pool_open(&(PoolSettings){run->ledger, config->repo.conninfo, config->repo.schema,
                                          &run->presence, true, config->given.slots ? config->slots : cores,
                                          config->patience_ms, on_lease_ended, run});
    /* The first slot connects while the launch is made. */
    pool_nudge(run->pool);
    bool accepted = restarted_id ? launch_restart(run->ledger, restarted_id, request, &launched, error)
                                 : launch(run->ledger, request, &launched, error);

    run->execution_id = launched.execution_id;
    bool ended = accepted && await_end(run, error);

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

    if (!arrive(&run, error))
        return false;
    run.beaten_us = g_get_monotonic_time();
    request.runner = run.presence.worker_id;
    bool succeeded = carry_out(&run, &request, restarted_id, error);

    *ran = (Ran){run.execution_id, run.misdefined};
    if (ledger->repo)
        presence_leave(ledger->repo, &run.presence);
    else
        discard_leftovers(&run);
    return succeeded;
}
