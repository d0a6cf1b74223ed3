/* `restart`: goes on with an instance where it was run before, with the job's file as it is now. */
#include "worker/restart.h"
#include "core/log.h"
#include "engine/manager/summary.h"
#include "worker/cli/launching.h"
#include "worker/cli/report.h"

#include <inttypes.h>

#define POLL_US (100 * G_TIME_SPAN_MILLISECOND)

static ExitStatus run_on_workers(const Invocation *invocation, Ledger *ledger, const Launch *request,
                                 int64_t id, Error **error)
{
    Launched launched;

    if (!launch_restart(ledger, id, request, &launched, error))
        return EXIT_FAILED;
    log_info("the workers go on as execution %" PRId64, launched.execution_id);
    for (bool wait = !context_bool(invocation->flags, "no-wait"); wait; g_usleep(POLL_US)) {
        g_autoptr(JobState) state = decision_load(ledger, &(JobKey){launched.execution_id}, error);

        if (!state)
            return EXIT_FAILED;
        wait = execution_is_running(&state->execution);
    }
    g_autoptr(json_t) summary = summary_load(ledger, launched.execution_id, error);

    if (summary && !context_bool(invocation->flags, "no-wait"))
        return report_end(summary, invocation->json, false);
    if (summary && invocation->json)
        print_json(summary);
    return EXIT_COMPLETED;
}

static ExitStatus restart(const Invocation *invocation, Error **error)
{
    int64_t id;

    if (!parse_number(invocation->arguments[0], "an execution's id", &id, error))
        return EXIT_USAGE;
    g_autoptr(Ledger) ledger = config_open_ledger(invocation->config, error);
    g_autoptr(JobState) state = ledger ? decision_load(ledger, &(JobKey){id, .presence = true}, error) : NULL;
    g_autoptr(Job) current = state ? restart_job(state, invocation->config->given.jobs, error) : NULL;
    g_autoptr(Job) job = current ? adjust_job(invocation, current, error) : NULL;
    Launch request = {job};

    if (!job || !adjust_launch(invocation, &request, error))
        return EXIT_FAILED;
    return !state->execution.runner && state->owner ? run_on_workers(invocation, ledger, &request, id, error)
                                                    : run_here(invocation, ledger, request, id, error);
}

static const Flag FLAGS[] = {
    FLAG_SKIP_LIMIT,
    {"again", FLAG_SWITCH, NULL, "Go on even if that puts old data over a newer load."},
    FLAG_FROM_START,
    FLAG_RESUME,
    FLAG_DUPLICATES,
    {"no-wait", FLAG_SWITCH, NULL, "If the workers take it, return at once."},
    {0},
};

const Command restart_command = {
    "restart",
    "ID",
    "Go on with a failed or stopped execution: on the workers if it was theirs and one lives, else here.",
    1,
    1,
    FLAGS,
    restart,
};
