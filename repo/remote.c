#include "repo/remote.h"

#include "sql/remote.h"

static PGresult *query(const Remote *remote, const char *sql, DbArgs args, Error **error)
{
    g_autofree char *statement = repo_sql(&(RepoSettings){.schema = remote->schema}, sql);

    return db_query(remote->db, statement, args, error);
}

static bool run(const Remote *remote, const char *sql, DbArgs args, Error **error)
{
    g_autoptr(PGresult) result = query(remote, sql, args, error);

    return result != NULL;
}

static bool ensure_table(const Remote *remote, Error **error)
{
    static const char SURVEY[] =
        "SELECT to_regclass('tranche.tranche_remote') IS NOT NULL, to_regnamespace('tranche') IS NOT NULL";
    g_autoptr(PGresult) found = query(remote, SURVEY, DB_NO_ARGS, error);

    if (!found || db_bool(found, 0, 0))
        return found != NULL;
    if (db_exec(remote->db, "BEGIN; SELECT pg_advisory_xact_lock(hashtextextended('tranche remote', 0))",
                error) &&
        (db_bool(found, 0, 1) || run(remote, "CREATE SCHEMA IF NOT EXISTS tranche", DB_NO_ARGS, error)) &&
        run(remote, SQL_REMOTE_TABLE, DB_NO_ARGS, error) && db_commit(remote->db, error))
        return true;
    error_prefix(error,
                 "writing to another database needs a schema \"%s\" there in which to keep checkpoints: ",
                 remote->schema);
    return false;
}

json_t *remote_take(const Remote *remote, Error **error)
{
    const char *number = DB_LONG(remote->part);
    const char *part = remote->part == REMOTE_ALL_PARTS ? NULL : number;
    DbArgs args = DB_ARGS(remote->load_id, part, DB_LONG(remote->epoch));

    if (!ensure_table(remote, error) || !run(remote, SQL_REMOTE_EVICT, args, error) ||
        (part && !run(remote, SQL_REMOTE_ADD, args, error)))
        return NULL;
    g_autoptr(PGresult) rows = query(remote, SQL_REMOTE_TAKE, args, error);
    json_t *entries = rows ? json_object() : NULL;

    for (int row = 0; row < PQntuples(rows); row++) {
        if (db_text(rows, row, 1))
            json_object_set_new(entries, db_text(rows, row, 0), json_loads(db_text(rows, row, 1), 0, NULL));
    }
    return entries;
}

bool remote_enter(const Remote *remote, Error **error)
{
    return run(remote, SQL_REMOTE_ENTER, DB_ARGS(remote->load_id, DB_LONG(remote->epoch)), error);
}

bool remote_store(const Remote *remote, const json_t *entry, Error **error)
{
    g_autofree char *text = json_format(entry);
    g_autoptr(PGresult) result =
        query(remote, SQL_REMOTE_STORE,
              DB_ARGS(remote->load_id, DB_LONG(remote->part), DB_LONG(remote->epoch), text), error);

    return result && (strcmp(PQcmdTuples(result), "1") == 0 ||
                      error_set(error, ERROR_FENCED, "the work has been taken over"));
}

bool remote_forget(const Remote *remote, Error **error)
{
    const char *number = DB_LONG(remote->part);

    return run(remote, SQL_REMOTE_FORGET,
               DB_ARGS(remote->load_id, remote->part == REMOTE_ALL_PARTS ? NULL : number), error);
}
