#include "repo/db.h"

#include <inttypes.h>

struct Db {
    PGconn *conn;
    PGcancel *cancel;
};

/* The server must notice a vanished client, or its locks would outlive it by hours. Other databases, files
 * and Kafka's offsets follow a commit, so it must be durable whatever the role's default. */
static const char SESSION_SETUP[] =
    "SET DateStyle = ISO; SET IntervalStyle = postgres; SET extra_float_digits = 3; "
    "SET standard_conforming_strings = on; SET default_transaction_isolation = 'read committed'; "
    "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3; "
    "SELECT set_config('synchronous_commit', 'on', false) "
    "WHERE current_setting('synchronous_commit') IN ('off', 'local'); "
    "SET client_connection_check_interval = 1000";

static const struct {
    const char *prefix;
    ErrorKind kind;
} SQLSTATE_KINDS[] = {
    {"08P01", ERROR_FAILED},       /* protocol violation */
    {"08", ERROR_DISCONNECTED},    /* connection exception */
    {"57P0", ERROR_DISCONNECTED},  /* shutting down, starting up, terminated */
    {"25P03", ERROR_DISCONNECTED}, /* idle in a transaction for too long */
    {"25006", ERROR_DISCONNECTED}, /* a demoted primary */
    {"40001", ERROR_TRANSIENT},    /* serialization failure */
    {"40P01", ERROR_TRANSIENT},    /* deadlock */
    {"55P03", ERROR_TRANSIENT},    /* lock time-out */
    {"TR001", ERROR_FENCED},       /* raised by the repository's fence */
    {"TR002", ERROR_TRANSIENT},    /* a decision was made on a state that has since changed */
};

/* libpq's message on one line. */
static char *connection_message(const PGconn *conn)
{
    g_auto(GStrv) lines = g_strsplit(PQerrorMessage(conn), "\n", 2);

    return g_strdup(lines[0] ? g_strstrip(lines[0]) : "the connection was lost");
}

static void ignore_notice(void *unused G_GNUC_UNUSED, const char *message G_GNUC_UNUSED)
{
}

/* libpq quotes the parts of a string that it cannot parse, and those may be a password. */
static bool check_conninfo(const char *conninfo, Error **error)
{
    if (!strchr(conninfo, '=') && !strstr(conninfo, "://") && !g_pattern_match_simple("*:*@*", conninfo))
        return true;
    PQconninfoOption *options = PQconninfoParse(conninfo, NULL);
    bool valid = options != NULL;

    for (const PQconninfoOption *option = options; valid && option->keyword; option++) {
        /* Without a space before it, the password is part of a value that errors quote. */
        if (option->val && !strstr(option->keyword, "password") &&
            g_regex_match_simple("[;,&]password=", option->val, G_REGEX_CASELESS | G_REGEX_RAW, 0))
            valid = false;
        /* A raw "@" or "/" in a URL's password moves the rest of it into one of these. */
        else if (option->val && strcmp(option->keyword, "host") == 0)
            valid = !strchr(option->val + (option->val[0] == '@'), '@');
        else if (option->val && strcmp(option->keyword, "port") == 0)
            valid = option->val[strspn(option->val, "0123456789,")] == '\0';
    }
    PQconninfoFree(options);
    return valid || error_set(error, ERROR_USAGE,
                              "the connection string is not valid; write postgresql://USER@HOST/NAME, with "
                              "special characters percent-encoded, or \"host=HOST dbname=NAME\"");
}

Db *db_open(const char *conninfo, Error **error)
{
    /* What stands before dbname is a default that the string may override; what follows it is fixed. */
    static const char *const keys[] = {
        "fallback_application_name", "connect_timeout", "keepalives_idle", "keepalives_interval",
        "keepalives_count",          "dbname",          "client_encoding", NULL};
    const char *const values[] = {"tranche", "10", "10", "5", "3", conninfo, "UTF8", NULL};

    if (!check_conninfo(conninfo, error))
        return NULL;
    g_autoptr(Db) db = g_new0(Db, 1);

    db->conn = PQconnectdbParams(keys, values, 1);
    if (PQstatus(db->conn) != CONNECTION_OK) {
        g_autofree char *message = connection_message(db->conn);
        /* A failed connection has no SQLSTATE. The server may have come up since, so its word counts only
         * if it named one of the lasting reasons. */
        bool lasting = PQconnectionNeedsPassword(db->conn) || strstr(message, "authentication") ||
                       strstr(message, "does not exist") || strstr(message, "pg_hba.conf") ||
                       strstr(message, "permission denied") || strstr(message, "not permitted");

        error_raise(error, lasting ? ERROR_FAILED : ERROR_DISCONNECTED, "cannot connect to PostgreSQL: %s",
                    message);
        return NULL;
    }
    db->cancel = PQgetCancel(db->conn);
    PQsetNoticeProcessor(db->conn, ignore_notice, NULL);
    return db_exec(db, SESSION_SETUP, error) ? g_steal_pointer(&db) : NULL;
}

void db_close(Db *db)
{
    PQfreeCancel(db->cancel);
    PQfinish(db->conn);
    g_free(db);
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

bool db_check(Db *db, const PGresult *result, Error **error)
{
    ExecStatusType status = PQresultStatus(result);

    if (status != PGRES_FATAL_ERROR && status != PGRES_BAD_RESPONSE && status != PGRES_PIPELINE_ABORTED)
        return true;

    const char *sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const char *detail = PQresultErrorField(result, PG_DIAG_MESSAGE_DETAIL);

    /* Without a SQLSTATE it is libpq that speaks, and it may not have marked the connection as bad yet. */
    if (!sqlstate || PQstatus(db->conn) == CONNECTION_BAD) {
        g_autofree char *message = connection_message(db->conn);
        bool alive = PQconsumeInput(db->conn) && PQstatus(db->conn) == CONNECTION_OK;

        return error_set(error, alive ? ERROR_FAILED : ERROR_DISCONNECTED, "PostgreSQL: %s", message);
    }
    return error_set(error, kind_of(sqlstate), "%s%s%s (SQLSTATE %s)",
                     PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY), detail ? ": " : "",
                     detail ? detail : "", sqlstate);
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
    if (PQpipelineStatus(db->conn) != PQ_PIPELINE_OFF)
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
    g_autofree char *sql = g_strconcat("RESET SESSION AUTHORIZATION; RESET ALL; CLOSE ALL; DISCARD TEMP; "
                                       "SELECT pg_advisory_unlock_all(); ",
                                       SESSION_SETUP, NULL);

    return db_exec(db, sql, error);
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
    char ignored[256];

    PQcancel(db->cancel, ignored, sizeof ignored);
}
