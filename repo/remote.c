#include "repo/remote.h"

#include "sql/remote.h"

/* Passes an error on, and if it is for want of a privilege, with the statements that give them all. */
static bool explain(const Remote *remote, Error **cause, Error **error)
{
    if (!g_str_has_suffix((*cause)->message, "(SQLSTATE 42501)"))
        return error_pass(error, cause);
    g_autofree char *schema = db_quote_name(remote->schema);
    g_autofree char *role = db_quote_name(PQuser(db_conn(remote->db)));

    return error_set(
        error, error_kind(*cause),
        "connection \"%s\": %s; a step keeps checkpoints in the database that it writes to, so have "
        "an administrator run there: CREATE SCHEMA IF NOT EXISTS %s; GRANT USAGE, CREATE ON SCHEMA %s "
        "TO %s; GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA %s TO %s",
        remote->connection, (*cause)->message, schema, schema, role, schema, role);
}

static PGresult *query(const Remote *remote, const char *sql, DbArgs args, Error **error)
{
    g_autofree char *statement = repo_sql(&(RepoSettings){.schema = remote->schema}, sql);
    g_autoptr(Error) cause = NULL;
    PGresult *result = db_query(remote->db, statement, args, &cause);

    if (!result)
        explain(remote, &cause, error);
    return result;
}

static bool run(const Remote *remote, const char *sql, DbArgs args, Error **error)
{
    g_autoptr(PGresult) result = query(remote, sql, args, error);

    return result != NULL;
}

static bool ensure_table(const Remote *remote, Error **error)
{
    g_autoptr(PGresult) found = query(remote, SQL_REMOTE_SURVEY, DB_NO_ARGS, error);

    if (!found || db_bool(found, 0, 0))
        return found != NULL;
    g_autofree char *tables = repo_sql(&(RepoSettings){.schema = remote->schema}, SQL_REMOTE_TABLE);
    g_autofree char *schema =
        repo_sql(&(RepoSettings){.schema = remote->schema}, "CREATE SCHEMA IF NOT EXISTS tranche");
    g_autoptr(Error) cause = NULL;

    if (db_exec(remote->db, "BEGIN; SELECT pg_advisory_xact_lock(hashtextextended('tranche remote', 0))",
                &cause) &&
        (db_bool(found, 0, 1) || db_exec(remote->db, schema, &cause)) &&
        db_exec(remote->db, tables, &cause) && db_commit(remote->db, &cause))
        return true;
    error_prefix(&cause,
                 "writing to another database needs a schema \"%s\" there in which to keep checkpoints: ",
                 remote->schema);
    return explain(remote, &cause, error);
}

json_t *remote_take(const Remote *remote, int64_t *latest, Error **error)
{
    const char *number = DB_LONG(remote->part);
    const char *part = remote->part == REMOTE_ALL_PARTS ? NULL : number;
    DbArgs args = DB_ARGS(remote->load_id, part, DB_LONG(remote->epoch));

    if (!ensure_table(remote, error) || !run(remote, SQL_REMOTE_EVICT, args, error) ||
        (part && !run(remote, SQL_REMOTE_ADD, args, error)))
        return NULL;
    g_autoptr(PGresult) rows = query(remote, SQL_REMOTE_TAKE, args, error);
    json_t *entries = rows ? json_object() : NULL;

    *latest = remote->epoch;
    for (int row = 0; row < PQntuples(rows); row++) {
        *latest = MAX(*latest, db_long(rows, row, 2));
        if (db_text(rows, row, 1))
            json_object_set_new(entries, db_text(rows, row, 0), json_loads(db_text(rows, row, 1), 0, NULL));
    }
    return entries;
}

json_t *remote_next(const Remote *remote, int part, int64_t after, json_t *last, Error **error)
{
    g_autoptr(PGresult) row =
        query(remote, SQL_REMOTE_NEXT, DB_ARGS(remote->load_id, DB_LONG(part), DB_LONG(after)), error);

    if (PQntuples(row) == 0)
        return row ? json_incref(last) : NULL;
    return json_parse(db_text(row, 0, 0), (size_t)PQgetlength(row, 0, 0), error);
}

bool remote_knows(const Remote *remote, const char *load_id, bool *taken, bool *committed, Error **error)
{
    g_autoptr(PGresult) row =
        ensure_table(remote, error) ? query(remote, SQL_REMOTE_KNOWN, DB_ARGS(load_id), error) : NULL;

    *taken = row && db_bool(row, 0, 0);
    *committed = row && db_bool(row, 0, 1);
    return row != NULL;
}

bool remote_enter(const Remote *remote, Error **error)
{
    return run(remote, SQL_REMOTE_ENTER, DB_ARGS(remote->load_id, DB_LONG(remote->epoch)), error);
}

bool remote_store(const Remote *remote, const json_t *entry, Error **error)
{
    g_autofree char *text = json_format(entry);
    g_autoptr(PGresult) result = query(remote, SQL_REMOTE_STORE,
                                       DB_ARGS(remote->load_id, DB_LONG(remote->part), DB_LONG(remote->epoch),
                                               DB_LONG(context_long(entry, "number", 0)), text),
                                       error);

    return result && (strcmp(PQcmdTuples(result), "1") == 0 ||
                      error_set(error, ERROR_FENCED, "the work has been taken over"));
}

bool remote_end(const Remote *remote, Error **error)
{
    return run(remote, SQL_REMOTE_END, DB_ARGS(remote->load_id), error);
}
