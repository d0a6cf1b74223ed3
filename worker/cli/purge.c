/* `purge`. */
#include "repo/purge.h"

#include "core/duration.h"
#include "worker/cli/report.h"

#include <inttypes.h>

static ExitStatus purge_history(const Invocation *invocation, Error **error)
{
    const char *age = context_string(invocation->flags, "older-than");
    Purge purge = {.spring = context_bool(invocation->flags, "spring")};

    if (!age || !duration_parse(age, &purge.age_ms, NULL)) {
        error_raise(error, ERROR_USAGE, "purge needs --older-than with a duration, such as 30d or 12h");
        return EXIT_USAGE;
    }
    g_autoptr(Ledger) ledger = config_open_ledger(invocation->config, error);

    while (!purge.done) {
        if (!ledger || !purge_some(ledger->repo, &purge, error))
            return EXIT_FAILED;
    }
    g_autoptr(json_t) result = json_pack("{sI sI sI}", "instances", (json_int_t)purge.instances, "executions",
                                         (json_int_t)purge.executions, "rejects", (json_int_t)purge.rejects);

    if (invocation->json)
        print_json(result);
    else
        print_line("Removed instances: %" PRId64 ", executions: %" PRId64 ", rejects: %" PRId64 ".",
                   purge.instances, purge.executions, purge.rejects);
    return EXIT_COMPLETED;
}

static const Flag FLAGS[] = {
    {"older-than", FLAG_VALUE, "DURATION", "Remove what ended longer ago than this, such as 30d."},
    {"spring", FLAG_SWITCH, NULL, "Also remove what Spring applications ran."},
    {0},
};

const Command purge_command = {
    "purge",
    "--older-than DURATION",
    "Remove the history of instances that completed or were abandoned.",
    0,
    0,
    FLAGS,
    purge_history,
};
