#include "worker/desk.h"

#include "core/log.h"
#include "core/metrics.h"

#include <inttypes.h>

static void announce(const Desk *desk, const Launch *wish, const Launched *launched, const Error *refusal)
{
    bool is_news = !launched->duplicate && launch_is_answered(wish, refusal);
    LogScope outer = log_enter((LogScope){wish->job ? wish->job->name : NULL, launched->execution_id});

    if (is_news && refusal) {
        log_warn("request %s is refused: %s", wish->request_id, refusal->message);
        metrics_count_refusal();
    } else if (is_news && wish->job) {
        log_info("request %s starts execution %" PRId64 " of %s", wish->request_id, launched->execution_id,
                 wish->job->name);
    }
    log_enter(outer);
    relay_wake(desk->relay);
}

bool desk_admit(const Desk *desk, Ledger *ledger, const Launch *wish, Launched *launched, Error **error)
{
    g_autoptr(Error) cause = NULL;
    bool accepted = launch(ledger, wish, launched, &cause);

    if (accepted && !launched->duplicate)
        pool_nudge(desk->pool);
    announce(desk, wish, launched, cause);
    return accepted || error_pass(error, &cause);
}

bool desk_launch(const Desk *desk, Ledger *ledger, const Request *request, Launched *launched, Error **error)
{
    const char *name = context_string(request->body, "job");
    g_autoptr(Error) cause = NULL;
    g_autoptr(json_t) body = request_check(request->body, &cause);
    g_autoptr(Job) job = body ? catalog_find(desk->catalog, name, &cause) : NULL;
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
    *launched = (Launched){0};
    if (job)
        return desk_admit(desk, ledger, &wish, launched, error);
    bool accepted = launch_refuse(ledger, &wish, name, launched, &cause);

    announce(desk, &wish, launched, cause);
    return accepted || error_pass(error, &cause);
}
