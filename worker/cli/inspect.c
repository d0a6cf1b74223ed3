/* `status` and `history`. */
#include "core/log.h"
#include "engine/summary.h"
#include "worker/cli/report.h"

#define DEFAULT_LIMIT 20
#define MOST_RUNNING 1000

static void print_summaries(const json_t *summaries, bool json)
{
    if (json_array_size(summaries) == 0)
        log_info("There are no executions.");
    else if (!json)
        report_list(summaries);
    for (size_t i = 0; json && i < json_array_size(summaries); i++)
        print_json(json_array_get(summaries, i));
}

static void print_summary(const json_t *summary, bool json)
{
    if (json)
        print_json(summary);
    else
        report_detail(summary);
}

/* What is running or, if nothing is, what ran last. */
static bool show_current(Ledger *ledger, bool json, Error **error)
{
    g_autoptr(json_t) running =
        summary_list(ledger, &(HistoryFilter){.running = true, .most = MOST_RUNNING}, error);
    g_autoptr(json_t) shown = !running || json_array_size(running) > 0
                                  ? json_incref(running)
                                  : summary_list(ledger, &(HistoryFilter){.most = 1}, error);

    if (json_array_size(shown) == 1)
        print_summary(json_array_get(shown, 0), json);
    else if (shown)
        print_summaries(shown, json);
    return shown != NULL;
}

static ExitStatus status(const Invocation *invocation, Error **error)
{
    int64_t id = 0;

    if (invocation->arguments[0] && !parse_number(invocation->arguments[0], "an execution's id", &id, error))
        return EXIT_USAGE;
    g_autoptr(Ledger) ledger = config_open_ledger(invocation->config, error);

    if (!ledger || !id)
        return ledger && show_current(ledger, invocation->json, error) ? EXIT_COMPLETED : EXIT_FAILED;
    g_autoptr(json_t) summary = summary_load(ledger, id, error);

    if (summary)
        print_summary(summary, invocation->json);
    return EXIT_COMPLETED;
}

const Command status_command = {
    "status", "[ID]", "Show one execution with its steps, or else what is running or ran last.", 0, 1,
    NULL,     status,
};

static ExitStatus history(const Invocation *invocation, Error **error)
{
    const char *limit = context_string(invocation->flags, "limit");
    const char *before = context_string(invocation->flags, "before");
    HistoryFilter filter = {invocation->arguments[0], .most = DEFAULT_LIMIT};

    if ((limit && !parse_number(limit, "--limit", &filter.most, error)) ||
        (before && !parse_number(before, "--before", &filter.before_id, error)))
        return EXIT_USAGE;
    g_autoptr(Ledger) ledger = config_open_ledger(invocation->config, error);
    g_autoptr(json_t) summaries = ledger ? summary_list(ledger, &filter, error) : NULL;

    if (summaries)
        print_summaries(summaries, invocation->json);
    return EXIT_COMPLETED;
}

static const Flag HISTORY_FLAGS[] = {
    {"limit", FLAG_VALUE, "N", "Show N executions rather than " G_STRINGIFY(DEFAULT_LIMIT) "."},
    {"before", FLAG_VALUE, "ID", "Show only executions older than this one."},
    {0},
};

const Command history_command = {
    "history", "[JOB]", "List executions, newest first.", 0, 1, HISTORY_FLAGS, history,
};
