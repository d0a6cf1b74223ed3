#include "repo/session.h"

#include "sql/session.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

/* Servers on Windows refuse it. */
#define CHECK_CLIENT "set_config('client_connection_check_interval', '1000', false)"
/* A pool in session mode may have no second session to give, and then makes its client wait. */
#define SECOND_SESSION_MS 2000

static GMutex lock;
static GHashTable *session_pools; /* the connection strings that lead to a pooler in session mode */

static bool await_result(PGconn *conn, int64_t timeout_ms)
{
    struct pollfd input = {PQsocket(conn), POLLIN};

    while (PQisBusy(conn)) {
        if (TEMP_FAILURE_RETRY(poll(&input, 1, timeout_ms ? (int)timeout_ms : -1)) == 0)
            return false;
        if (!PQconsumeInput(conn))
            break;
    }
    return true;
}

/* The last result of some statements, which must have columns. A pooler lets a client in before it has a
 * session for it, so these first ones are part of connecting. ERROR_FAILED is for statements that the server
 * refuses. */
static PGresult *ask(PGconn *conn, const char *sql, int64_t timeout_ms, Error **error)
{
    g_autoptr(PGresult) last = NULL;

    PQsendQuery(conn, sql);
    for (PGresult *next; await_result(conn, timeout_ms) && (next = PQgetResult(conn)); last = next)
        PQclear(last);
    if (PQisBusy(conn)) {
        error_raise(error, ERROR_DISCONNECTED,
                    "cannot connect to PostgreSQL: %s:%s has given no session in %d s; a pooler there "
                    "may have none left, or no server",
                    PQhost(conn), PQport(conn), (int)(timeout_ms / 1000));
        return NULL;
    }
    if (PQresultStatus(last) == PGRES_TUPLES_OK)
        return g_steal_pointer(&last);
    g_autofree char *message = connect_message(conn);

    error_raise(error,
                connect_is_lasting(PQresultErrorField(last, PG_DIAG_SQLSTATE)) ? ERROR_FAILED
                                                                               : ERROR_DISCONNECTED,
                "cannot connect to PostgreSQL: %s", message);
    return NULL;
}

static char *settings_list(const Session *session)
{
    return g_strconcat(SQL_SESSION_SETTINGS, session->checks_client ? ", " CHECK_CLIENT : "", NULL);
}

/* A standby runs no query as SERIALIZABLE, which may be the role's default. */
static PGresult *send_settings(const Session *session, PGconn *conn, const char *condition, Error **error)
{
    g_autofree char *settings = settings_list(session);
    g_autofree char *sql =
        g_strdup_printf("SET LOCAL transaction_isolation = 'read committed'; "
                        "SELECT current_setting('statement_timeout') <> '0', pg_backend_pid(), %s WHERE %s",
                        settings, condition);

    return ask(conn, sql, connect_timeout_ms(conn), error);
}

/* Changes nothing unless `condition` holds, and sets *applied to that. */
static bool apply_settings(Session *session, PGconn *conn, const char *condition, bool *applied,
                           Error **error)
{
    g_autoptr(Error) cause = NULL;

    session->checks_client = true;
    g_autoptr(PGresult) row = send_settings(session, conn, condition, &cause);

    if (error_is(cause, ERROR_FAILED)) {
        g_clear_error(&cause);
        session->checks_client = false;
        row = send_settings(session, conn, condition, &cause);
    }
    *applied = PQntuples(row) == 1;
    session->limits_statements = *applied && *PQgetvalue(row, 0, 0) == 't';
    session->pid = *applied ? g_ascii_strtoll(PQgetvalue(row, 0, 1), NULL, 10) : 0;
    return row || error_pass(error, &cause);
}

/* 0 if it does not tell in time. */
static int64_t backend_of(PGconn *conn, int64_t timeout_ms, Error **error)
{
    g_autoptr(PGresult) row = ask(conn, SQL_SESSION_BACKEND, timeout_ms, error);

    return PQntuples(row) == 1 ? g_ascii_strtoll(PQgetvalue(row, 0, 0), NULL, 10) : 0;
}

static bool is_session_pool(const char *conninfo)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

    return session_pools && g_hash_table_contains(session_pools, conninfo);
}

static void note_session_pool(const char *conninfo)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

    if (!session_pools)
        session_pools = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_hash_table_add(session_pools, g_strdup(conninfo));
}

/* In transaction mode, a pool that hands out its latest session gives two clients the same one, and a pool
 * that takes them in turn gives one client several. In session mode neither ever happens. */
static bool check_pool_mode(PGconn *conn, const char *conninfo, bool writes, Error **error)
{
    int64_t timeout_ms = connect_timeout_ms(conn);
    int64_t own = backend_of(conn, timeout_ms, error);
    g_autoptr(PGconn) second = own ? connect_open(conninfo, writes, NULL) : NULL;
    int64_t other = second ? backend_of(second, SECOND_SESSION_MS, NULL) : 0;
    bool shared = other == own;

    for (int turn = 0; own && !shared && turn < 2; turn++) {
        int64_t next = backend_of(conn, timeout_ms, error);

        shared = next != own;
        own = next;
    }
    if (!own)
        return false;
    if (shared)
        return error_set(
            error, ERROR_FAILED,
            "the pooler at %s:%s shares the server's sessions among its clients, and Tranche needs "
            "its own for its locks and settings; connect to the server itself, or to a pool in "
            "session mode (pool_mode=session)",
            PQhost(conn), PQport(conn));
    if (other)
        note_session_pool(conninfo);
    return true;
}

bool session_start(Session *session, PGconn *conn, const char *conninfo, bool writes, Error **error)
{
    /* A pooler gives its clients process ids of its own. */
    g_autofree char *direct = g_strdup_printf("pg_backend_pid() = %d", PQbackendPID(conn));
    bool applied = false;
    bool ready =
        apply_settings(session, conn, is_session_pool(conninfo) ? "true" : direct, &applied, error) &&
        (applied || (check_pool_mode(conn, conninfo, writes, error) &&
                     apply_settings(session, conn, "true", &applied, error)));

    if (!ready && PQisBusy(conn))
        connect_note_crowded();
    return ready;
}

char *session_restore_sql(const Session *session)
{
    g_autofree char *settings = settings_list(session);

    return g_strconcat("RESET SESSION AUTHORIZATION; RESET ALL; SELECT ", settings,
                       "; CLOSE ALL; DISCARD TEMP; SELECT pg_advisory_unlock_all()", NULL);
}
