/* `stop`, `abandon`, `recover` and `migrate`. */
#include "engine/manager/control.h"
#include "engine/manager/summary.h"
#include "repo/history.h"
#include "worker/cli/report.h"

#include <inttypes.h>

static Ledger *open_for_execution(const Invocation *invocation, int64_t *id, Error **error)
{
    return !invocation->arguments[0] || parse_number(invocation->arguments[0], "an execution's id", id, error)
               ? config_open_ledger(invocation->config, error)
               : NULL;
}

/* Prints the summary with `extra`, which it takes over, or else one line that ends in `remark`. */
static bool confirm(const Invocation *invocation, Ledger *ledger, int64_t id, json_t *extra,
                    const char *remark, Error **error)
{
    g_autoptr(json_t) summary = summary_load(ledger, id, error);

    json_object_update_new(summary, extra);
    if (summary && invocation->json)
        print_json(summary);
    else if (summary)
        print_line("Execution %" PRId64 " of %s is %s%s", id, context_string(summary, "job"),
                   context_string(summary, "status"), remark);
    return summary != NULL;
}

static ExitStatus stop(const Invocation *invocation, Error **error)
{
    int64_t id = 0;
    g_autoptr(Ledger) ledger = open_for_execution(invocation, &id, error);

    return ledger && control_stop(ledger, id, error) && confirm(invocation, ledger, id, NULL, ".", error)
               ? EXIT_COMPLETED
               : EXIT_FAILED;
}

const Command stop_command = {"stop", "ID", "Stop an execution at its next commit.", 1, 1, NULL, stop};

static ExitStatus abandon(const Invocation *invocation, Error **error)
{
    int64_t id = 0;
    int64_t rows = 0;
    g_autoptr(Ledger) ledger = open_for_execution(invocation, &id, error);

    if (!ledger || !control_abandon(ledger, id, &rows, error))
        return EXIT_FAILED;
    g_autofree char *remark = g_strdup_printf(
        "; %" PRId64 " %s behind.", rows, rows == 1 ? "row that it wrote stays" : "rows that it wrote stay");

    confirm(invocation, ledger, id, json_pack("{sI}", "rows_left", (json_int_t)rows), remark, error);
    return EXIT_COMPLETED;
}

const Command abandon_command = {"abandon", "ID",   "Give up a failed or stopped execution for good.", 1, 1,
                                 NULL,      abandon};

static bool recover_all(const Invocation *invocation, Ledger *ledger, Error **error)
{
    g_autoptr(GArray) ids =
        history_executions(ledger->repo, &(HistoryFilter){.running = true, .most = INT32_MAX}, error);
    int recovered = 0;

    for (guint i = 0; ids && i < ids->len; i++) {
        int64_t id = g_array_index(ids, int64_t, i);
        g_autoptr(Error) cause = NULL;

        if (control_recover(ledger, id, &cause) && confirm(invocation, ledger, id, NULL, ".", &cause))
            recovered++;
        else if (error_is(cause, ERROR_DISCONNECTED))
            return error_pass(error, &cause);
    }
    if (ids && recovered == 0 && !invocation->json)
        print_line("No execution needs recovery.");
    return ids != NULL;
}

static ExitStatus recover(const Invocation *invocation, Error **error)
{
    int64_t id = 0;
    g_autoptr(Ledger) ledger = open_for_execution(invocation, &id, error);

    if (ledger && !id)
        recover_all(invocation, ledger, error);
    else if (ledger && control_recover(ledger, id, error))
        confirm(invocation, ledger, id, NULL, ".", error);
    return EXIT_COMPLETED;
}

const Command recover_command = {
    "recover", "[ID]", "Mark as FAILED the executions that nobody is left to run.", 0, 1, NULL, recover,
};

static ExitStatus migrate_repository(const Invocation *invocation, Error **error)
{
    const RepoSettings *settings = &invocation->config->repo;
    g_autoptr(Repo) repo = repo_new(settings);
    int before = 0;

    if (!config_need_database(invocation->config, error) || !migrate(repo, MIGRATE_EXPLICIT, &before, error))
        return EXIT_FAILED;
    g_autoptr(json_t) result =
        json_pack("{ss si si}", "schema", settings->schema, "before", before, "version", migrate_latest());

    if (invocation->json)
        print_json(result);
    else
        print_line("The repository in schema \"%s\" is %s at version %d.", settings->schema,
                   before == migrate_latest() ? "already" : "now", migrate_latest());
    return EXIT_COMPLETED;
}

const Command migrate_command = {
    "migrate", "", "Create the job repository, or bring it up to date.", 0, 0, NULL, migrate_repository};
