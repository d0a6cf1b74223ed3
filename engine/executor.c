#include "engine/executor.h"

#include "core/backoff.h"
#include "core/log.h"
#include "core/outage.h"
#include "engine/sight.h"
#include "engine/work.h"

#include <inttypes.h>

/* Work that loses this many owners without progress is taken to be what kills them. */
#define MOST_LOSSES 10
/* The same for connections to servers that are up. */
#define MOST_BREAKS 5
/* Work waits for a server a quarter as long as it already has, within these bounds. */
#define LEAST_WAIT_MS 100
#define MOST_WAIT_MS 5000

static const Backoff RETRY_BACKOFF = {20, 5000};
static const Backoff BREAK_BACKOFF = {50, 1000};

struct Executor {
    Ledger *ledger;
    int local_slots;

    /* Of the work in hand, over the claims that it takes to finish it. */
    int64_t work_id, serial;
    int64_t retries, retry_limit;
    int64_t breaks, patience_ms;
    bool was_served; /* its servers have answered, so the wait that the lease tells of is over */
    Outage outage;   /* of the repository */
    WorkResult result;
    Context *exported;
};

Executor *executor_new(Ledger *ledger, int local_slots)
{
    Executor *executor = g_new(Executor, 1);

    *executor = (Executor){ledger, local_slots};
    return executor;
}

static void forget_work(Executor *executor)
{
    ending_clear(&executor->result.ending);
    json_decref(executor->exported);
    *executor = (Executor){executor->ledger, executor->local_slots};
}

void executor_free(Executor *executor)
{
    forget_work(executor);
    g_free(executor);
}

Env work_env(const Work *work, const Context *settings, Context *plan)
{
    const Lease *lease = work->lease;

    return (Env){
        .settings = settings,
        .plan = plan,
        .values = work->scope->values,
        .instance_id = lease->instance_id,
        .execution_id = lease->execution_id,
        .load_id = lease->load_id,
        .part = lease->part,
        .epoch = lease->epoch,
        .skipping = work->settings->skip_limit > 0,
        .host = work->host,
    };
}

bool work_may_continue(const Work *work, Error **error)
{
    return (!work->lease->stopping && *work->halt == HALT_NONE && !work->host->stopping) ||
           error_set(error, ERROR_STOPPED, "stopped");
}

static bool run_phase(Work *work, Error **error)
{
    if (!work->settings)
        return identify_run(work, error);
    return work->settings->task ? task_run(work, error) : load_run(work, error);
}

static bool carry_out(Work *work, Error **error)
{
    g_autoptr(Error) cause = NULL;
    const char *unseen = sight_missing(work);
    bool left = false;

    if (unseen && !sight_leave(work, unseen, &left, error))
        return false;
    if (left || run_phase(work, &cause))
        return true;
    g_autofree char *message = definition_rename(work->scope->definition, cause->message);
    bool looked_everywhere = unseen && error_is(cause, ERROR_NOT_FOUND);

    error_raise(error, error_kind(cause), "%s%s", message, looked_everywhere ? "; no worker can see it" : "");
    if (error_is_break(cause))
        error_mark_break(error);
    return false;
}

static bool perform(Executor *executor, Work *work, Error **error)
{
    const Lease *lease = work->lease;
    g_autoptr(Definition) definition = definition_parse(lease->definition, error);

    if (!definition || !work_may_continue(work, error))
        return false;
    if (lease->losses >= MOST_LOSSES)
        return error_set(error, ERROR_FAILED,
                         "%d workers in a row were lost while on this step, which made no progress; look in "
                         "their logs for what ends them",
                         MOST_LOSSES);
    if (!job_load_plugins(definition->job, error))
        return false;
    g_autoptr(Scope) scope =
        scope_new(definition, lease->parameters, lease->job_context, lease->instance_id, lease->execution_id);

    work->scope = scope;
    host_name_file(work->host, definition->arrival.location, definition->arrival.path);
    if (lease->phase == PHASE_IDENTIFY)
        return carry_out(work, error);
    const Step *step = job_step(definition->job, lease->step_name);
    g_autoptr(StepSettings) settings = step_settings_new(step, scope_binding(scope, step), error);

    if (!settings)
        return false;
    settings->skip_limit = MAX(settings->skip_limit, definition->least_skip_limit);
    work->settings = settings;
    work->host->one_partition = settings->partitions == 1;
    executor->retry_limit = settings->retry_limit;
    return carry_out(work, error);
}

/* After the ledger has failed to end the lease. */
static Executed keep_lease(Executor *executor, const Error *cause)
{
    executor->ledger->reset(executor->ledger);
    if (error_is(cause, ERROR_FENCED))
        return (Executed){true};
    int64_t wait_ms = outage_failed(&executor->outage, cause);

    return (Executed){.wait_ms = wait_ms,
                      .fault = outage_is_fault(&executor->outage) ? g_error_copy(cause) : NULL};
}

/* Ends the lease with the executor's result or, if there is none, by handing the work over. */
static Executed conclude(Executor *executor, const Lease *lease)
{
    Ledger *ledger = executor->ledger;
    g_autoptr(Error) cause = NULL;

    if (executor->result.ending.exit_code ? ledger->finish(ledger, lease, &executor->result, &cause)
                                          : ledger->release(ledger, lease, &cause))
        return (Executed){true};
    return keep_lease(executor, cause);
}

G_GNUC_PRINTF(3, 4)
static Executed give_up(Executor *executor, const Lease *lease, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_autofree char *message = g_strdup_vprintf(format, args);
    va_end(args);
    executor->result.rollbacks++;
    ending_set(&executor->result.ending, STATUS_FAILED, NULL, message);
    return conclude(executor, lease);
}

/* The next try tells whether the server is away. */
static Executed handle_break(Executor *executor, const Lease *lease, const Error *cause)
{
    executor->was_served = true;
    if (++executor->breaks >= MOST_BREAKS)
        return give_up(executor, lease,
                       "%s; the connection has ended %d times with no progress in between, so look in the "
                       "server's log for what ends it",
                       cause->message, MOST_BREAKS);
    log_warn("%s; connecting again", cause->message);
    return (Executed){.wait_ms = backoff_ms(BREAK_BACKOFF, executor->breaks)};
}

static Executed handle_outage(Executor *executor, Lease *lease, const Error *cause)
{
    g_autoptr(Error) failure = NULL;

    if (executor->was_served)
        lease->wait_reason = NULL;
    int64_t waited_ms = lease_waits_for(lease, cause->message) ? lease->waited_ms : 0;
    int64_t wait_ms = CLAMP(waited_ms / 4, LEAST_WAIT_MS, MOST_WAIT_MS);

    if (executor->patience_ms > 0 && waited_ms > executor->patience_ms)
        return give_up(executor, lease, "%s; gave up after %" PRId64 " s, which --patience sets",
                       cause->message, waited_ms / 1000);
    lease->breaks = executor->breaks;
    if (!executor->ledger->postpone(executor->ledger, lease, backoff_ms((Backoff){wait_ms, wait_ms}, 1),
                                    cause->message, &failure))
        return keep_lease(executor, failure);
    return (Executed){true, .postponed = true};
}

static Executed handle_error(Executor *executor, const Work *work, const Error *cause)
{
    Lease *lease = work->lease;
    Ending *ending = &executor->result.ending;
    /* A statement that we cancelled fails in many ways. */
    ErrorKind kind =
        work->host->stopping && !error_is(cause, ERROR_FENCED) ? ERROR_STOPPED : error_kind(cause);

    executor->ledger->reset(executor->ledger);
    if (kind == ERROR_FENCED) {
        log_warn("%s; dropping it", cause->message);
        return (Executed){true};
    }
    if (ending->exit_code)
        return conclude(executor, lease);
    if (kind == ERROR_DISCONNECTED)
        return error_is_break(cause) ? handle_break(executor, lease, cause)
                                     : handle_outage(executor, lease, cause);
    if (kind == ERROR_STOPPED) {
        if (lease->stopping || *work->halt == HALT_STOP)
            ending_set(ending, STATUS_STOPPED, NULL, NULL);
        return conclude(executor, lease);
    }
    executor->result.rollbacks++;
    if (kind == ERROR_TRANSIENT && executor->retries++ < executor->retry_limit) {
        log_warn("%s; retry %" PRId64 " of %" PRId64, cause->message, executor->retries,
                 executor->retry_limit);
        return (Executed){.wait_ms = backoff_ms(RETRY_BACKOFF, executor->retries)};
    }
    ending_set(ending, STATUS_FAILED, kind == ERROR_REFUSED ? EXIT_REFUSED : NULL, cause->message);

    Executed executed = conclude(executor, lease);

    executed.misdefined = kind == ERROR_USAGE && lease->phase == PHASE_START;
    return executed;
}

static Executed attempt(Executor *executor, Lease *lease, Host *host, const _Atomic Halt *halt)
{
    Work work = {executor->ledger, lease, host, halt, executor->local_slots, .result = &executor->result};
    g_autoptr(Error) cause = NULL;

    /* Only the report is left to do, and a command must not run twice for want of it. */
    if (executor->result.ending.exit_code)
        return conclude(executor, lease);
    json_decref(executor->exported);
    executor->result.exported = executor->exported = json_incref(host->exported);
    if (perform(executor, &work, &cause))
        return (Executed){true};
    if (lease->serial != executor->serial) {
        executor->retries = executor->breaks = executor->outage.failures = executor->outage.lasting = 0;
        executor->was_served = true;
    }
    executor->serial = lease->serial;
    return handle_error(executor, &work, cause);
}

Executed executor_run(Executor *executor, Lease *lease, Host *host, const _Atomic Halt *halt,
                      int64_t patience_ms)
{
    if (lease->work_id != executor->work_id) {
        forget_work(executor);
        executor->work_id = lease->work_id;
        executor->serial = lease->serial;
        executor->breaks = lease->breaks;
        executor->outage.subject = "the step";
    }
    executor->patience_ms = patience_ms;
    Executed executed = attempt(executor, lease, host, halt);

    if (executed.over)
        forget_work(executor);
    return executed;
}
