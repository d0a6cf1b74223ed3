#include "repo/connect.h"

#include "repo/conninfo.h"

#include <stdatomic.h>

#define CROWDED_US G_TIME_SPAN_MINUTE

/* In libpq's verbose form of a server's error, the SQLSTATE follows the severity. */
static const char SQLSTATE[] = ":  ([0-9A-Z]{5}): ";
/* A refused login, an unknown database, a missing privilege, a wrong setting, an unsupported request. */
static const char LASTING_SQLSTATES[] = "^(28|3D|42|22|0A)";
/* A server translates its messages. But these have no SQLSTATE of their own, and are always English: libpq's,
 * since the program sets no language, and PgBouncer's, which calls everything 08P01. */
static const char LASTING_WORDS[] =
    "authentication|certificate|channel binding|does not support SSL|SSL required|invalid (\\S+ "
    ")?(value|port)|"
    "definition of service|service file|could not match|does not exist|no such (database|user)|login "
    "rejected|"
    "pg_hba\\.conf|permission denied|not permitted|unsupported startup parameter";
static const char CROWDED_WORDS[] = "max_client_conn|max_(db|user)_client_connections|too many";

static _Atomic int64_t crowded_until_us;

bool connect_is_crowded(void)
{
    return g_get_monotonic_time() < crowded_until_us;
}

void connect_note_crowded(void)
{
    crowded_until_us = g_get_monotonic_time() + CROWDED_US;
}

char *connect_option(PGconn *conn, const char *keyword)
{
    g_autoptr(PQconninfoOption) options = PQconninfo(conn);

    return g_strdup(conninfo_value(options, keyword));
}

int64_t connect_timeout_ms(PGconn *conn)
{
    g_autofree char *seconds = connect_option(conn, "connect_timeout");

    return seconds ? CLAMP(g_ascii_strtoll(seconds, NULL, 10), 0, G_MAXINT / 1000) * 1000 : 0;
}

char *connect_message(const PGconn *conn)
{
    g_auto(GStrv) lines = g_strsplit(PQerrorMessage(conn), "\n", -1);
    GString *message = g_string_new(lines[0] ? g_strstrip(lines[0]) : "the connection was lost");

    /* Each host that was tried has a line. */
    for (char **line = lines; *line && line[1]; line++) {
        if (g_str_has_prefix(line[1], "connection to server") ||
            g_str_has_prefix(line[1], "could not translate"))
            g_string_append_printf(message, "; %s", line[1]);
    }
    return g_string_free(message, FALSE);
}

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

bool connect_is_lasting(const char *sqlstate)
{
    return sqlstate && matches(LASTING_SQLSTATES, sqlstate);
}

/* Of the last server that answered, or NULL. */
static char *last_sqlstate(const PGconn *conn)
{
    g_auto(GStrv) parts = g_regex_split_simple(SQLSTATE, PQerrorMessage(conn), G_REGEX_RAW, 0);
    guint count = g_strv_length(parts);

    return count >= 3 ? g_strdup(parts[count - 2]) : NULL;
}

static ErrorKind judge_failure(const PGconn *conn, const char *message)
{
    g_autofree char *sqlstate = last_sqlstate(conn);
    bool by_words = !sqlstate || strcmp(sqlstate, "08P01") == 0;

    if (by_words ? matches(CROWDED_WORDS, message) : strcmp(sqlstate, "53300") == 0)
        connect_note_crowded();
    bool lasting = PQconnectionNeedsPassword(conn) ||
                   (by_words ? matches(LASTING_WORDS, message) : connect_is_lasting(sqlstate));

    return lasting ? ERROR_FAILED : ERROR_DISCONNECTED;
}

/* libpq keeps a failed login's SQLSTATE only in a verbose message, which it cannot be asked for until it has
 * a connection object. So it tries once more, unless the first try ran out of time. */
static bool try_again(PGconn *conn, int64_t elapsed_ms, Error **error)
{
    g_autofree char *message = connect_message(conn);
    int64_t timeout_ms = connect_timeout_ms(conn);

    if (timeout_ms == 0 || elapsed_ms < MAX(timeout_ms - 1000, 1000)) {
        PQsetErrorVerbosity(conn, PQERRORS_VERBOSE);
        PQreset(conn);
        PQsetErrorVerbosity(conn, PQERRORS_DEFAULT);
    }
    return PQstatus(conn) == CONNECTION_OK ||
           error_set(error, judge_failure(conn, message), "cannot connect to PostgreSQL: %s", message);
}

static void ignore_notice(void *unused G_GNUC_UNUSED, const char *message G_GNUC_UNUSED)
{
}

PGconn *connect_open(const char *conninfo, bool writes, Error **error)
{
    if (!conninfo_check(conninfo, error))
        return NULL;
    g_auto(HostOrder) order = conninfo_host_order(conninfo, writes);
    bool choose = writes && conninfo_has_several_hosts(conninfo) && !g_getenv("PGTARGETSESSIONATTRS");
    /* What stands before dbname is a default that the string may override; what follows it is fixed. */
    const char *const options[][2] = {
        {"fallback_application_name", "tranche"},
        {"connect_timeout", "10"},
        {"keepalives_idle", "4"},
        {"keepalives_interval", "2"},
        {"keepalives_count", "3"},
        {"target_session_attrs", choose ? "read-write" : NULL},
        {"dbname", conninfo},
        {"client_encoding", "UTF8"},
        {"host", order.hosts},
        {"hostaddr", order.addresses},
        {"port", order.ports},
    };
    const char *keys[G_N_ELEMENTS(options) + 1] = {0};
    const char *values[G_N_ELEMENTS(options) + 1] = {0};

    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        keys[i] = options[i][0];
        values[i] = options[i][1];
    }
    int64_t start_us = g_get_monotonic_time();
    g_autoptr(PGconn) conn = PQconnectdbParams(keys, values, 1);
    int64_t elapsed_ms = (g_get_monotonic_time() - start_us) / G_TIME_SPAN_MILLISECOND;

    if (PQstatus(conn) != CONNECTION_OK && !try_again(conn, elapsed_ms, error))
        return NULL;
    if (elapsed_ms >= 1000)
        conninfo_prefer_host(conninfo, writes, conn);
    PQsetNoticeProcessor(conn, ignore_notice, NULL);
    return g_steal_pointer(&conn);
}
