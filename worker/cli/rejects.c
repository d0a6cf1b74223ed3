/* `rejects`: the records that an instance has skipped. */
#include "core/log.h"
#include "engine/decision.h"
#include "repo/history.h"
#include "worker/cli/report.h"
#include "worker/cli/table.h"

#include <inttypes.h>
#include <stdio.h>

static void print_for_people(const StoredReject *reject, void *data G_GNUC_UNUSED)
{
    g_autofree char *raw = reject->raw ? g_utf8_make_valid(reject->raw, (gssize)reject->raw_len) : NULL;

    if (reject->column)
        print_line("%s:%" PRId64 ": column \"%s\": %s", reject->source, reject->line, reject->column,
                   reject->reason);
    else
        print_line("%s:%" PRId64 ": %s", reject->source, reject->line, reject->reason);
    if (raw)
        print_line("    %s", raw);
}

static void print_as_json(const StoredReject *reject, void *data G_GNUC_UNUSED)
{
    g_autoptr(json_t) object = stored_reject_to_json(reject);

    print_json(object);
}

/* The first failure ends the writing. */
typedef struct {
    GIOChannel *channel;
    Error *failure;
} RawFile;

static void write_raw(RawFile *file, const char *text, size_t len)
{
    gsize written;

    if (!file->failure)
        g_io_channel_write_chars(file->channel, text, (gssize)len, &written, &file->failure);
}

static void print_raw(const StoredReject *reject, void *file)
{
    if (reject->raw) {
        write_raw(file, reject->raw, reject->raw_len);
        write_raw(file, "\n", 1);
    }
}

static bool write_loadable(Repo *repo, int64_t id, const char *step, Error **error)
{
    g_autoptr(json_t) headers = history_reject_headers(repo, id, error);

    if (json_object_size(headers) == 0)
        return headers != NULL;
    if (!step && json_object_size(headers) > 1)
        return error_set(error, ERROR_USAGE,
                         "several steps have rejects, and their records differ; pass --step %s or another",
                         json_object_iter_key(json_object_iter(headers)));
    const Context *header =
        json_object_get(headers, step ? step : json_object_iter_key(json_object_iter(headers)));
    const char *text = context_string(header, "text");
    g_autoptr(GIOChannel) out = g_io_channel_unix_new(fileno(stdout));
    RawFile file = {out};

    g_io_channel_set_encoding(out, context_string(header, "encoding"), &file.failure);
    if (text && *text) {
        write_raw(&file, text, strlen(text));
        write_raw(&file, "\n", !g_str_has_suffix(text, "\n"));
    }
    bool listed = history_rejects(repo, id, step, print_raw, &file, error);

    if (!file.failure)
        g_io_channel_flush(out, &file.failure);
    return file.failure ? error_pass(listed ? error : NULL, &file.failure) : listed;
}

static bool summarize(Repo *repo, int64_t id, const char *step, bool json, Error **error)
{
    g_autoptr(json_t) groups = history_reject_groups(repo, id, step, error);
    g_autoptr(Table) table = table_new(">COUNT|KIND|SQLSTATE|COLUMN|FIRST AT|REASON");
    size_t index;
    json_t *group;

    json_array_foreach (groups, index, group) {
        if (json)
            print_json(group);
        table_add(table, "%" PRId64, context_long(group, "count", 0));
        table_add(table, "%s", context_string(group, "kind"));
        table_add(table, "%s", context_string_or(group, "sqlstate", "-"));
        table_add(table, "%s", context_string_or(group, "column", "-"));
        table_add(table, "%s:%" PRId64, context_string(group, "source"), context_long(group, "line", 0));
        table_add(table, "%s", context_string(group, "reason"));
    }
    if (!json && json_array_size(groups) > 0)
        table_print(table);
    return groups != NULL;
}

static ExitStatus rejects(const Invocation *invocation, Error **error)
{
    const char *step = context_string(invocation->flags, "step");
    int64_t id;

    if (!parse_number(invocation->arguments[0], "an execution's id", &id, error))
        return EXIT_USAGE;
    g_autoptr(Ledger) ledger = config_open_ledger(invocation->config, error);
    g_autoptr(JobState) state = ledger ? decision_load(ledger, &(JobKey){id}, error) : NULL;

    if (!state)
        return EXIT_FAILED;
    if (context_bool(invocation->flags, "raw"))
        write_loadable(ledger->repo, id, step, error);
    else if (context_bool(invocation->flags, "summary"))
        summarize(ledger->repo, id, step, invocation->json, error);
    else
        history_rejects(ledger->repo, id, step, invocation->json ? print_as_json : print_for_people, NULL,
                        error);
    return EXIT_COMPLETED;
}

static const Flag FLAGS[] = {
    {"summary", FLAG_SWITCH, NULL, "Count them by cause."},
    {"raw", FLAG_SWITCH, NULL,
     "Print the header and the records as they came, to be fixed and loaded again."},
    {"step", FLAG_VALUE, "NAME", "Only this step's."},
    {0},
};

const Command rejects_command = {
    "rejects", "ID",    "List the records that an execution and its earlier attempts have skipped.", 1, 1,
    FLAGS,     rejects,
};
