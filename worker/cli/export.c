/* `export`: a job of one step, from a table or a query into a file. */
#include "core/path.h"
#include "worker/cli/adhoc.h"
#include "worker/cli/launching.h"

/* These names promise what an export would not give. */
static bool check_target(const char *name, Error **error)
{
    if (!name_check_no_password(name, error))
        return false;
    if (strcmp(name, "-") == 0)
        return error_set(error, ERROR_USAGE,
                         "an export cannot go to stdout, since it appears only when whole; name a file");
    return !g_regex_match_simple("\\.(xlsx?|ods|parquet|zip|bz2|xz|7z)$", name, G_REGEX_CASELESS, 0) ||
           error_set(error, ERROR_USAGE,
                     "%s: this format cannot be written; end the name with .csv, .tsv, .jsonl or .json, and "
                     "add .gz or .zst to compress",
                     name);
}

static ExitStatus export(const Invocation *invocation, Error **error)
{
    const json_t *flags = invocation->flags;
    const char *query = context_string(flags, "query");
    const char *key = context_string(flags, "key");
    const char *table = query ? NULL : invocation->arguments[0];

    if (g_strv_length(invocation->arguments) != (query ? 1 : 2)) {
        error_raise(error, ERROR_USAGE,
                    "usage: tranche export TABLE FILE, or tranche export --query SQL FILE");
        return EXIT_USAGE;
    }
    if (table && !name_check_no_password(table, error))
        return EXIT_USAGE;
    if (!check_target(invocation->arguments[query ? 0 : 1], error))
        return EXIT_USAGE;
    g_autofree char *here = g_get_current_dir();
    g_autofree char *path = path_resolve(invocation->arguments[query ? 0 : 1], here);
    g_autofree char *digest = query ? g_compute_checksum_for_string(G_CHECKSUM_MD5, query, -1) : NULL;
    Context *writer = adhoc_file_item(ROLE_WRITER, path, json_object_get(flags, "set"), error);

    if (!writer)
        return EXIT_USAGE;
    json_t *step = json_pack("{ss s{ss ss* so* so*} so sO* sO*}", "name", "export", "read", "type", "query",
                             "sql", query, "table", table ? adhoc_literal(table) : NULL, "key",
                             key ? adhoc_literal(key) : NULL, "write", writer, "partitions",
                             json_object_get(flags, "partitions"), "chunk", json_object_get(flags, "chunk"));
    g_autoptr(json_t) document =
        adhoc_document("export", table ? table : "query", json_pack("{s{} s{}}", "file", "source"), step);
    g_autoptr(json_t) arguments =
        json_pack("{so so}", "file", json_text(path), "source", json_text(table ? table : digest));
    g_autoptr(Job) job = job_new(document, NULL, here, error);
    g_autoptr(Ledger) ledger = job ? config_open_ledger(invocation->config, error) : NULL;

    return ledger ? run_here(invocation, ledger, (Launch){job, arguments, .again = true}, 0, error)
                  : EXIT_FAILED;
}

static const Flag FLAGS[] = {
    {"query", FLAG_VALUE, "SQL", "Export this query's rows instead of a table's."},
    {"key", FLAG_VALUE, "COLUMN", "Order by this column, which lets the export restart and be split."},
    {"partitions", FLAG_VALUE, "N", "Read N ranges of the key."},
    {"chunk", FLAG_VALUE, "N", "Take a checkpoint every N records."},
    FLAG_SET("Any setting of the writer, such as delimiter=; or dialect=spreadsheet."),
    FLAG_NEXT,
    FLAG_AGAIN,
    FLAG_FROM_START,
    FLAG_RESUME,
    {0},
};

const Command export_command = {
    "export",
    "TABLE FILE | --query SQL FILE",
    "Write a table or a query to a CSV, JSON Lines or JSON file.",
    1,
    2,
    FLAGS,
    export,
    .takes_memory = true,
};
