/* `import`: a job of one step, from a file into a table. */
#include "core/log.h"
#include "core/path.h"
#include "items/write/table/target.h"
#include "sql/repo.h"
#include "worker/cli/adhoc.h"
#include "worker/cli/init.h"
#include "worker/cli/launching.h"

static json_t *load_step(const Invocation *invocation, Error **error)
{
    const json_t *flags = invocation->flags;
    const char *key = context_string(flags, "key");
    const char *ignored = context_string(flags, "ignore");
    Context *reader =
        adhoc_file_item(ROLE_READER, invocation->arguments[0], json_object_get(flags, "set"), error);

    if (!reader)
        return NULL;
    return json_pack("{ss so s{ss so sO* so* so* sO* sO* sO*} sO* sO* s{sO*}}", "name", "load", "read",
                     reader, "write", "type", "table", "table", adhoc_literal(invocation->arguments[1]),
                     "mode", json_object_get(flags, "mode"), "key", key ? adhoc_names(key) : NULL, "ignore",
                     ignored ? adhoc_names(ignored) : NULL, "atomic", json_object_get(flags, "atomic"),
                     "allow_empty", json_object_get(flags, "allow-empty"), "max_delete",
                     json_object_get(flags, "max-delete"), "partitions", json_object_get(flags, "partitions"),
                     "chunk", json_object_get(flags, "chunk"), "skip", "limit",
                     json_object_get(flags, "skip-limit"));
}

static bool create_table(const Invocation *invocation, const char *table, bool *created, Error **error)
{
    const Config *config = invocation->config;
    g_autofree char *name = target_sql_name(table);
    g_autoptr(Db) db = config_need_database(config, error) ? db_open(config->repo.conninfo, error) : NULL;
    g_autoptr(PGresult) found = db ? db_query(db, SQL_REPO_TABLE_NAME, DB_ARGS(name), error) : NULL;

    if (!found || PQntuples(found) > 0)
        return found != NULL;
    g_autofree char *statement = init_statement(invocation, invocation->arguments[0], table, error);

    if (!statement || !db_exec(db, statement, error))
        return false;
    log_info("created the table %s", name);
    *created = true;
    return true;
}

static ExitStatus import(const Invocation *invocation, Error **error)
{
    const char *table = invocation->arguments[1];
    bool named =
        name_check_no_password(invocation->arguments[0], error) && name_check_no_password(table, error);
    g_autoptr(json_t) step = named ? load_step(invocation, error) : NULL;
    bool created = false;
    bool ready = step && (!context_bool(invocation->flags, "create") ||
                          create_table(invocation, table, &created, error));
    g_autoptr(Ledger) ledger = ready ? config_open_ledger(invocation->config, error) : NULL;

    if (!ledger)
        return EXIT_FAILED;
    /* Another spelling of the table must not load the file a second time. If there is no such table, the
     * writer says so. */
    g_autoptr(PGresult) names =
        ledger->repo ? repo_query(ledger->repo, SQL_REPO_TABLE_NAME, DB_ARGS(table), NULL) : NULL;
    bool found = PQntuples(names) == 1;
    g_autoptr(json_t) document =
        adhoc_document("import", found ? db_text(names, 0, 1) : table,
                       json_pack("{s{ss} s{}}", "file", "type", "file", "table"), g_steal_pointer(&step));
    g_autoptr(json_t) arguments = json_pack("{so so}", "file", json_text(invocation->arguments[0]), "table",
                                            json_text(found ? db_text(names, 0, 0) : table));
    g_autofree char *here = g_get_current_dir();
    g_autoptr(Job) job = job_new(document, NULL, here, error);

    return job ? run_here(invocation, ledger, (Launch){job, arguments, .created = created}, 0, error)
               : EXIT_FAILED;
}

static const Flag FLAGS[] = {
    {"mode", FLAG_VALUE, "MODE", "append (the default), upsert, ignore, replace or sync."},
    {"key", FLAG_VALUE, "COLUMN,...", "What identifies a row, if not the primary key."},
    {"ignore", FLAG_VALUE, "FIELD,...", "Fields that have no column."},
    {"create", FLAG_SWITCH, NULL, "Create the table that `init` would print, if it is missing."},
    {"atomic", FLAG_SWITCH, NULL, "Show all the rows or none."},
    {"allow-empty", FLAG_SWITCH, NULL, "Let replace and sync empty the table."},
    {"max-delete", FLAG_VALUE, "N",
     "Let replace and sync shrink the table by N rows, by N%, or `unlimited`."},
    FLAG_SKIP_LIMIT,
    {"partitions", FLAG_VALUE, "N", "Split the file into N ranges."},
    {"chunk", FLAG_VALUE, "N", "Commit every N records."},
    FLAG_SET("Any setting of the reader, such as encoding=latin1 or type=fixed."),
    FLAG_NEXT,
    FLAG_AGAIN,
    FLAG_FROM_START,
    FLAG_RESUME,
    FLAG_DUPLICATES,
    {0},
};

const Command import_command = {
    "import",
    "FILE TABLE",
    "Load a CSV, JSON Lines or JSON file, or a glob of them, into a table.",
    2,
    2,
    FLAGS,
    import,
    .takes_memory = true,
};
