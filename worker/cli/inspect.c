/* `status` and `history`. */
#include "core/log.h"
#include "engine/manager/summary.h"
#include "worker/cli/report.h"
#include "worker/progress.h"

#include <stdio.h>
#include <unistd.h>

#define DEFAULT_LIMIT 20
#define MOST_RUNNING 1000
#define WATCH_US (500 * G_TIME_SPAN_MILLISECOND)
#define CLEAR_SCREEN "\033[H\033[J"

static void print_summaries(const json_t *summaries, bool json)
{
    if (json_array_size(summaries) == 0)
        log_info("There are no executions.");
    else if (!json)
        report_list(summaries);
    for (size_t i = 0; json && i < json_array_size(summaries); i++)
        print_json(json_array_get(summaries, i));
}

/* A list of the one execution, or else of what is running or, if nothing is, of what ran last. */
static json_t *look(Ledger *ledger, int64_t id, Error **error)
{
    if (id)
        return json_pack("[o]", summary_load(ledger, id, error));
    g_autoptr(json_t) running =
        summary_list(ledger, &(HistoryFilter){.running = true, .most = MOST_RUNNING}, error);

    return !running || json_array_size(running) > 0
               ? g_steal_pointer(&running)
               : summary_list(ledger, &(HistoryFilter){.most = 1}, error);
}

static void show(const json_t *summaries, bool json)
{
    if (json_array_size(summaries) == 1 && !json)
        report_detail(json_array_get(summaries, 0));
    else
        print_summaries(summaries, json);
}

/* A terminal is redrawn; anything else gets each state that differs from the one before. */
static bool watch(Ledger *ledger, int64_t id, bool json, Error **error)
{
    bool redraws = !json && log_is_watched() && isatty(STDOUT_FILENO);
    g_autoptr(json_t) shown = NULL;

    for (Progress progress = {0};; g_usleep(WATCH_US)) {
        g_autoptr(json_t) before = shown;

        shown = look(ledger, id, error);
        if (!shown)
            return false;
        const json_t *first = json_array_get(shown, 0);
        g_autofree char *line = redraws && json_array_size(shown) == 1
                                    ? progress_line(&progress, first, g_get_monotonic_time())
                                    : NULL;

        if (redraws)
            (void)fputs(CLEAR_SCREEN, stdout);
        if (redraws || !json_equal(before, shown))
            show(shown, json);
        if (line)
            printf("\n%s\n", line);
        if (fflush(stdout) != 0 || (id && !status_is_running(status_parse(context_string(first, "status")))))
            return true;
    }
}

static ExitStatus status(const Invocation *invocation, Error **error)
{
    int64_t id = 0;

    if (invocation->arguments[0] && !parse_number(invocation->arguments[0], "an execution's id", &id, error))
        return EXIT_USAGE;
    g_autoptr(Ledger) ledger = config_open_ledger(invocation->config, error);

    if (ledger && context_bool(invocation->flags, "watch"))
        return watch(ledger, id, invocation->json, error) ? EXIT_COMPLETED : EXIT_FAILED;
    g_autoptr(json_t) summaries = ledger ? look(ledger, id, error) : NULL;

    if (summaries)
        show(summaries, invocation->json);
    return EXIT_COMPLETED;
}

static const Flag STATUS_FLAGS[] = {
    {"watch", FLAG_SWITCH, NULL,
     "Keep showing it: until the execution ends or, without an ID, until a signal comes."},
    {0},
};

const Command status_command = {
    "status",
    "[ID] [--watch]",
    "Show one execution with its steps, or else what is running or ran last.",
    0,
    1,
    STATUS_FLAGS,
    status,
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
