#include "worker/desk.h"

#include "core/log.h"
#include "core/metrics.h"
#include "engine/manager/probe.h"

#include <inttypes.h>

/* A launch or, without a job, the refusal that is to be recorded in its place. */
typedef struct {
    const Launch *wish;
    const char *job_name;
    const Error *refusal;
} Application;

static void announce(const Desk *desk, const Launch *wish, const Launched *launched, const Error *cause)
{
    LogScope outer = log_enter((LogScope){wish->job ? wish->job->name : NULL, launched->execution_id});

    if (launched->outcome == LAUNCH_REFUSED && !launched->duplicate) {
        const char *file = wish->arrival.path;

        log_warn("request %s%s%s is refused: %s", wish->request_id, file ? " for " : "", file ? file : "",
                 cause->message);
        metrics_count_refusal();
    } else if (launched->outcome == LAUNCH_ACCEPTED && !launched->duplicate && wish->job) {
        pool_nudge(desk->pool);
        log_info("request %s starts execution %" PRId64 " of %s", wish->request_id, launched->execution_id,
                 wish->job->name);
    }
    log_enter(outer);
    relay_wake(desk->relay);
}

/* Replaces *cause. */
static LaunchOutcome try_once(Ledger *ledger, Application application, Launched *launched, Error **cause)
{
    g_clear_error(cause);
    *launched = (Launched){0};
    if (application.refusal) {
        *cause = g_error_copy(application.refusal);
        launch_refuse(ledger, application.wish, application.job_name, launched, cause);
    } else {
        launch(ledger, application.wish, launched, cause);
    }
    return launched->outcome;
}

/* A fault counts against the request only if it comes right after the repository has shown that it can
 * launch something else. */
static void settle(const Desk *desk, Ledger *ledger, Application application, Launched *launched,
                   Error **cause)
{
    const char *id = application.wish->request_id;
    bool counts = try_once(ledger, application, launched, cause) == LAUNCH_FAULT && probe_launch(ledger) &&
                  try_once(ledger, application, launched, cause) == LAUNCH_FAULT;

    if (counts && faults_add(desk->faults, id, *cause, g_get_monotonic_time())) {
        launched->outcome = LAUNCH_DEAD_LETTER;
        error_prefix(cause, "the repository takes other requests, but keeps failing on this one: ");
    } else if (!counts) {
        faults_forget(desk->faults, id);
    }
}

static LaunchOutcome conclude(const Desk *desk, const Launch *wish, const Launched *launched, Error **cause,
                              Error **error)
{
    announce(desk, wish, launched, *cause);
    if (launched->outcome == LAUNCH_FAULT)
        error_prefix(cause, "request %s: ", wish->request_id);
    if (*cause)
        error_pass(error, cause);
    return launched->outcome;
}

LaunchOutcome desk_admit(const Desk *desk, Ledger *ledger, const Launch *wish, Launched *launched,
                         Error **error)
{
    g_autoptr(Error) cause = NULL;

    settle(desk, ledger, (Application){wish}, launched, &cause);
    if (launched->outcome == LAUNCH_DEAD_LETTER) {
        error_reclassify(&cause, ERROR_FAILED);
        launch_refuse(ledger, wish, wish->job->name, launched, &cause);
    }
    return conclude(desk, wish, launched, &cause, error);
}

LaunchOutcome desk_launch(const Desk *desk, Ledger *ledger, const Request *request, Launched *launched,
                          Error **error)
{
    const char *name = context_string(request->body, "job");
    g_autoptr(Error) refusal = NULL;
    g_autoptr(Error) cause = NULL;
    g_autoptr(json_t) body = request_check(request->body, &refusal);
    g_autoptr(Job) job = body ? catalog_find(desk->catalog, name, &refusal) : NULL;
    Launch wish = {
        .job = job,
        .arguments = json_object_get(body, "parameters"),
        .reach = {desk->data_folder, true, desk->buckets},
        .next = context_bool(body, "next"),
        .again = context_bool(body, "again"),
        .request_id = request->id,
        .origin = request->origin,
    };

    launch_take_answers(&wish, body);
    settle(desk, ledger, (Application){&wish, name, refusal}, launched, &cause);
    return conclude(desk, &wish, launched, &cause, error);
}
