/* `files`: the files that jobs have loaded. */
#include "core/log.h"
#include "repo/history.h"
#include "worker/cli/report.h"
#include "worker/cli/table.h"

#include <inttypes.h>

#define DEFAULT_LIMIT 50

static void print_files(const json_t *files)
{
    g_autoptr(Table) table = table_new("JOB|>EXECUTION|LOADED|>BYTES|DIGEST|STATE|NAME");
    size_t index;
    json_t *file;

    json_array_foreach (files, index, file) {
        g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(context_string(file, "time"), NULL);
        g_autoptr(GDateTime) local = g_date_time_to_local(time);
        g_autofree char *when = g_date_time_format(local, "%F %T");
        int64_t execution_id = context_long(file, "execution_id", 0);
        int64_t size = context_long(file, "size", -1);

        table_add(table, "%s", context_string(file, "job"));
        table_add(table, "%s", execution_id ? DB_LONG(execution_id) : "-");
        table_add(table, "%s", when);
        table_add(table, "%s", size >= 0 ? DB_LONG(size) : "-");
        table_add(table, "%.12s", context_string_or(file, "digest", "-"));
        table_add(table, "%s", context_string(file, "state"));
        table_add(table, "%s", context_string_or(file, "name", "-"));
    }
    table_print(table);
}

static ExitStatus adopt(const Invocation *invocation, Repo *repo, const char *name, Error **error)
{
    const char *job = invocation->arguments[0];
    g_autoptr(json_t) answer = repo_ask(
        repo, "adopt_files", json_pack("{so so}", "job", json_text(job), "name", json_text(name)), error);
    int64_t adopted = context_long(answer, "adopted", 0);

    if (answer && adopted == 0)
        error_raise(error, ERROR_USAGE, "no refused launch of job \"%s\" asks about such a file", job);
    else if (answer && invocation->json)
        print_json(answer);
    else if (answer)
        print_line("Files that now count as loaded: %" PRId64 ".", adopted);
    return EXIT_COMPLETED;
}

static ExitStatus files(const Invocation *invocation, Error **error)
{
    const char *job = invocation->arguments[0];
    const char *name = context_string(invocation->flags, "name");
    const char *limit = context_string(invocation->flags, "limit");
    bool adopts = context_bool(invocation->flags, "adopt");
    int64_t most = DEFAULT_LIMIT;

    if (adopts && !job)
        error_raise(error, ERROR_USAGE, "--adopt needs the job's name");
    if (*error || (limit && !parse_number(limit, "--limit", &most, error)))
        return EXIT_USAGE;
    g_autoptr(Ledger) ledger = config_open_ledger(invocation->config, error);

    if (!ledger)
        return EXIT_FAILED;
    if (adopts)
        return adopt(invocation, ledger->repo, name, error);
    g_autoptr(json_t) found = history_files(ledger->repo, job, name, most, error);

    if (found && json_array_size(found) == 0)
        log_info("There are no such files.");
    else if (found && !invocation->json)
        print_files(found);
    for (size_t i = 0; invocation->json && i < json_array_size(found); i++)
        print_json(json_array_get(found, i));
    return EXIT_COMPLETED;
}

static const Flag FLAGS[] = {
    {"name", FLAG_VALUE, "TEXT", "Only files whose path holds this text."},
    {"limit", FLAG_VALUE, "N", "At most this many, newest first; the default is 50."},
    {"adopt", FLAG_SWITCH, NULL,
     "Count as loaded the files that a refused launch of the job has asked about."},
    {0},
};

const Command files_command = {
    "files", "[JOB]", "List the files that have been loaded, in whole or in part.", 0, 1, FLAGS, files,
};
