#include "worker/desk.h"

#include "core/log.h"
#include "core/metrics.h"
#include "engine/advance.h"

#include <inttypes.h>

bool desk_launch(const Desk *desk, Ledger *ledger, const Request *request, Launched *launched, Error **error)
{
    const char *name = context_string(request->body, "job");
    g_autoptr(Error) cause = NULL;
    g_autoptr(json_t) body = request_check(request->body, &cause);
    g_autoptr(Job) job = body ? catalog_find(desk->catalog, name, &cause) : NULL;
    const Launch wish = {
        .job = job,
        .arguments = json_object_get(body, "parameters"),
        .reach = {desk->data_folder, true},
        .next = context_bool(body, "next"),
        .again = context_bool(body, "again"),
        .request_id = request->id,
        .origin = request->origin,
    };

    *launched = (Launched){0};
    bool accepted =
        job ? launch(ledger, &wish, launched, &cause) : launch_refuse(ledger, &wish, name, launched, &cause);

    if (accepted && !launched->duplicate) {
        log_info("request %s starts execution %" PRId64 " of %s", request->id, launched->execution_id, name);
        /* Should this fail, the sweeper does it. */
        advance(ledger, launched->execution_id, NULL, NULL);
    } else if (!launched->duplicate && !error_is(cause, ERROR_DISCONNECTED)) {
        log_warn("request %s is refused: %s", request->id, cause->message);
        metrics_count_refusal();
    }
    relay_wake(desk->relay);
    return accepted || error_pass(error, &cause);
}
