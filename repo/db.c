#include "repo/db.h"

#include "repo/backend.h"
#include "repo/cancel.h"
#include "repo/session.h"
#include "repo/watchdog.h"

#include <inttypes.h>
#include <sys/socket.h>

struct Db {
    PGconn *conn;
    DbUse use;
    Session session;
    Canceller *canceller;
    Watch *watch;
    char *conninfo;
    bool spent; /* it may still answer, but a new connection must take its place */
};

static const struct {
    const char *prefix;
    ErrorKind kind;
} SQLSTATE_KINDS[] = {
    {"08P01", ERROR_FAILED},      /* protocol violation */
    {"08", ERROR_DISCONNECTED},   /* connection exception */
    {"57P0", ERROR_DISCONNECTED}, /* shutting down, starting up, terminated */
    {"40001", ERROR_TRANSIENT},   /* serialization failure */
    {"40P01", ERROR_TRANSIENT},   /* deadlock */
    {"55P03", ERROR_TRANSIENT},   /* lock time-out */
    {"TR001", ERROR_FENCED},      /* raised by the repository's fence */
    {"TR002", ERROR_TRANSIENT},   /* a decision was made on a state that has since changed */
};

Db *db_open_for(const char *conninfo, DbUse use, Error **error)
{
    g_autoptr(PGconn) conn = connect_open(conninfo, use == DB_WRITING, error);
    Session session;

    if (!conn || !session_start(&session, conn, conninfo, use == DB_WRITING, error))
        return NULL;
    Db *db = g_new(Db, 1);

    *db = (Db){conn, use, session, canceller_new(conn), watch_open(PQsocket(conn)), g_strdup(conninfo)};
    conn = NULL;
    return db;
}

Db *db_open(const char *conninfo, Error **error)
{
    return db_open_for(conninfo, DB_WRITING, error);
}

void db_close(Db *db)
{
    canceller_free(db->canceller);
    PQfinish(db->conn);
    watch_close(db->watch);
    g_free(db->conninfo);
    g_free(db);
}

Backend *db_backend(const Db *db)
{
    return g_memdup2(&(Backend){g_strdup(db->conninfo), db->use, db->session.pid}, sizeof(Backend));
}

PGconn *db_conn(Db *db)
{
    return db->conn;
}

static ErrorKind kind_of(const char *sqlstate)
{
    for (size_t i = 0; i < G_N_ELEMENTS(SQLSTATE_KINDS); i++) {
        if (g_str_has_prefix(sqlstate, SQLSTATE_KINDS[i].prefix))
            return SQLSTATE_KINDS[i].kind;
    }
    return ERROR_FAILED;
}

static bool server_says(const Db *db, const char *setting)
{
    return g_strcmp0(PQparameterStatus(db->conn, setting), "on") == 0;
}

/* As opposed to a transaction that was begun READ ONLY. */
static bool refuses_writes(const Db *db)
{
    return db->use == DB_WRITING &&
           (server_says(db, "in_hot_standby") || server_says(db, "default_transaction_read_only"));
}

/* A pooler reports a lost server as a protocol violation, but names no place in the server's source. */
static bool ends_session(const PGresult *result, const char *sqlstate)
{
    const char *severity = PQresultErrorField(result, PG_DIAG_SEVERITY_NONLOCALIZED);

    return (severity && strcmp(severity, "ERROR") != 0) ||
           (strcmp(sqlstate, "08P01") == 0 && !PQresultErrorField(result, PG_DIAG_SOURCE_FILE));
}

/* Without a SQLSTATE it is libpq that speaks, and it may not have marked the connection as bad yet. */
static bool raise_client_error(Db *db, Error **error)
{
    g_autofree char *message = connect_message(db->conn);

    if (watch_has_struck(db->watch))
        error_raise(error, ERROR_FAILED, "PostgreSQL: %s:%s has been silent for %d s", PQhost(db->conn),
                    PQport(db->conn), WATCHDOG_SILENCE_S);
    else
        error_raise(error, ERROR_FAILED, "PostgreSQL: %s", message);
    db->spent |= !PQconsumeInput(db->conn) || PQstatus(db->conn) != CONNECTION_OK;
    if (db->spent)
        error_mark_break(error);
    return false;
}

bool db_check(Db *db, const PGresult *result, Error **error)
{
    ExecStatusType status = PQresultStatus(result);

    if (status != PGRES_FATAL_ERROR && status != PGRES_BAD_RESPONSE && status != PGRES_PIPELINE_ABORTED)
        return true;

    const char *sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const char *detail = PQresultErrorField(result, PG_DIAG_MESSAGE_DETAIL);

    if (!sqlstate || PQstatus(db->conn) == CONNECTION_BAD)
        return raise_client_error(db, error);
    bool read_only = strcmp(sqlstate, "25006") == 0 && refuses_writes(db);

    db->spent |= read_only || ends_session(result, sqlstate);
    error_raise(error, kind_of(sqlstate), "%s%s%s (SQLSTATE %s)",
                PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY), detail ? ": " : "", detail ? detail : "",
                sqlstate);
    if (read_only) {
        error_prefix(error, "%s:%s is read-only: ", PQhost(db->conn), PQport(db->conn));
        error_reclassify(error, ERROR_DISCONNECTED);
    } else if (db->spent || kind_of(sqlstate) == ERROR_DISCONNECTED) {
        error_mark_break(error);
    }
    return false;
}

bool db_exec(Db *db, const char *sql, Error **error)
{
    g_autoptr(PGresult) result = PQexec(db->conn, sql);

    return db_check(db, result, error);
}

const char *db_format_long(char text[24], int64_t value)
{
    g_snprintf(text, 24, "%" PRId64, value);
    return text;
}

PGresult *db_query(Db *db, const char *sql, DbArgs args, Error **error)
{
    g_autoptr(PGresult) result = PQexecParams(db->conn, sql, args.count, NULL, args.values, NULL, NULL, 0);

    return db_check(db, result, error) ? g_steal_pointer(&result) : NULL;
}

const char *db_text(const PGresult *result, int row, int column)
{
    return PQgetisnull(result, row, column) ? NULL : PQgetvalue(result, row, column);
}

int64_t db_long(const PGresult *result, int row, int column)
{
    return g_ascii_strtoll(PQgetvalue(result, row, column), NULL, 10);
}

bool db_bool(const PGresult *result, int row, int column)
{
    return PQgetvalue(result, row, column)[0] == 't';
}

bool db_commit(Db *db, Error **error)
{
    g_autoptr(PGresult) result = PQexec(db->conn, "COMMIT");

    return db_check(db, result, error) &&
           (strcmp(PQcmdStatus(result), "COMMIT") == 0 ||
            error_set(error, ERROR_FAILED, "the transaction had failed, and was rolled back"));
}

bool db_reset(Db *db)
{
    if (db->spent || refuses_writes(db) || PQpipelineStatus(db->conn) != PQ_PIPELINE_OFF)
        return false;
    switch (PQtransactionStatus(db->conn)) {
    case PQTRANS_IDLE:
        return true;
    case PQTRANS_INTRANS:
    case PQTRANS_INERROR:
        return db_exec(db, "ROLLBACK", NULL);
    default:
        return false;
    }
}

bool db_restore_session(Db *db, Error **error)
{
    g_autofree char *sql = session_restore_sql(&db->session);

    return db_exec(db, sql, error);
}

bool db_limit_statements(Db *db, Error **error)
{
    return !db->session.limits_statements || db_exec(db, "RESET statement_timeout", error);
}

char *db_quote_name(const char *name)
{
    GString *quoted = g_string_new(name);

    g_string_replace(quoted, "\"", "\"\"", 0);
    g_string_prepend_c(quoted, '"');
    g_string_append_c(quoted, '"');
    return g_string_free(quoted, FALSE);
}

void db_cancel(Db *db)
{
    canceller_send(db->canceller);
}

void db_await_cancel(Db *db)
{
    if (db->spent || canceller_wait(db->canceller, WATCHDOG_SILENCE_S * INT64_C(1000)))
        return;
    db->spent = true;
    shutdown(PQsocket(db->conn), SHUT_RDWR);
}
