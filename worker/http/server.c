#include "worker/http/server.h"

#include "core/log.h"
#include "worker/http/guard.h"
#include "worker/http/listener.h"
#include "worker/http/routes.h"

#define MOST_CONNECTIONS 128
#define IDLE_S 15
#define MOST_LEDGERS 4
/* At the default lease, longer than it takes to give up on a silent server and try several others. */
#define STUCK_LEASES 6
#define LEDGER_WAIT_US (5 * G_TIME_SPAN_SECOND)

struct Http {
    const Config *config;
    const Desk *desk;
    struct MHD_Daemon *daemon;
    GAsyncQueue *ledgers; /* those that no call is using */
    _Atomic Condition condition;
    _Atomic int64_t reported_us; /* 0 before the first report */
};

static const char *const COMMON_HEADERS[][2] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Referrer-Policy", "same-origin"},
    {"Cache-Control", "no-store"},
};

static const char *const HINDRANCES[] = {
    [CONDITION_NO_DATABASE] = "the worker is waiting for PostgreSQL",
    [CONDITION_NO_CONNECTION] = "the worker is waiting for PostgreSQL, which has too many connections",
    [CONDITION_HELD_UP] = "the worker cannot act on a message yet; its log says why",
    [CONDITION_NO_BROKER] = "the worker is waiting for Kafka",
    [CONDITION_ENDING] = "the worker is ending",
    [CONDITION_READY] = NULL,
};

void http_report(Http *http, Condition condition)
{
    http->condition = condition;
    http->reported_us = g_get_monotonic_time();
}

static bool is_unreported_for(const Http *http, int leases)
{
    return g_get_monotonic_time() - http->reported_us > leases * http->config->lease_ms * 1000;
}

static Condition condition_of(const Http *http)
{
    return is_unreported_for(http, 1) ? CONDITION_NO_DATABASE : http->condition;
}

static Ledger *borrow_ledger(Http *http, Error **error)
{
    Ledger *ledger = http->reported_us ? g_async_queue_timeout_pop(http->ledgers, LEDGER_WAIT_US) : NULL;
    Db *db = ledger ? repo_db(ledger->repo, error) : NULL;

    if (!ledger)
        error_raise(error, ERROR_DISCONNECTED, "%s; try again", HINDRANCES[CONDITION_NO_DATABASE]);
    if (ledger && !db)
        g_async_queue_push_front(http->ledgers, g_steal_pointer(&ledger));
    /* A connection that was lost while it was idle, or that leads to a read-only server, is made again. */
    if (db) {
        db_exec(db, "SELECT", NULL);
        repo_reset(ledger->repo);
    }
    return ledger;
}

static void answer(Http *http, Call *call, const char *path)
{
    const Route *route = guard_check_site(call) ? route_find(call, path) : NULL;
    g_autoptr(Error) cause = NULL;

    if (!route || (route->access != ACCESS_OPEN && !guard_check_token(call)))
        return;
    Condition condition = condition_of(http);

    call->hindrance = HINDRANCES[condition];
    call->stuck =
        http->reported_us && http->condition != CONDITION_ENDING && is_unreported_for(http, STUCK_LEASES);
    if (route->access == ACCESS_API)
        call->ledger = borrow_ledger(http, &cause);
    /* Waiting for a database that is known to be away would outlast the scrape's time-out. */
    if (route->access == ACCESS_METRICS && condition != CONDITION_NO_DATABASE)
        call->ledger = borrow_ledger(http, NULL);
    if (cause || !call_read_query(call, &cause) || !route->handle(call, &cause))
        call_fail(call, cause, 0);
    /* At the front, so that further connections are made only for calls that overlap. */
    if (call->ledger)
        g_async_queue_push_front(http->ledgers, g_steal_pointer(&call->ledger));
}

static enum MHD_Result send_reply(Call *call)
{
    for (size_t i = 0; i < G_N_ELEMENTS(COMMON_HEADERS); i++)
        MHD_add_response_header(call->reply, COMMON_HEADERS[i][0], COMMON_HEADERS[i][1]);
    return MHD_queue_response(call->connection, call->status, call->reply);
}

static enum MHD_Result begin(Call *call)
{
    const char *length = call_header(call, "Content-Length");

    if (!length || g_ascii_strtoull(length, NULL, 10) <= MESSAGE_MAX_BYTES)
        return MHD_YES;
    g_autofree char *reason = g_strdup_printf(
        "a body has at most %d KB; a request names a file, and does not carry it", MESSAGE_MAX_BYTES >> 10);

    call_refuse(call, MHD_HTTP_CONTENT_TOO_LARGE, "invalid", reason);
    return send_reply(call);
}

/* Called with the headers, then with each piece of the body, and once more at its end. */
static enum MHD_Result on_request(void *data, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version G_GNUC_UNUSED, const char *piece,
                                  size_t *piece_len, void **state)
{
    Http *http = data;
    Call *call = *state;

    if (!call) {
        *state = call = g_new(Call, 1);
        *call = (Call){http->config, http->desk, .connection = connection, .method = method,
                       .body = g_string_new(NULL)};
        return begin(call);
    }
    if (*piece_len > 0) {
        g_string_append_len(call->body, piece, (gssize)*piece_len);
        *piece_len = 0;
        /* No reply can be sent in the middle of a body, so one that had no length is cut off. */
        return call->body->len <= MESSAGE_MAX_BYTES ? MHD_YES : MHD_NO;
    }
    answer(http, call, path);
    return send_reply(call);
}

static void on_request_over(void *data G_GNUC_UNUSED, struct MHD_Connection *connection G_GNUC_UNUSED,
                            void **state, enum MHD_RequestTerminationCode reason G_GNUC_UNUSED)
{
    g_clear_pointer((Call **)state, call_free);
}

/* A path is decoded after it is split, since a job's name may hold a slash. */
static size_t keep_escapes(void *data G_GNUC_UNUSED, struct MHD_Connection *connection G_GNUC_UNUSED,
                           char *text)
{
    return strlen(text);
}

Http *http_open(const Config *config, const Desk *desk, Error **error)
{
    int listener = listener_open(config, error);

    if (listener < 0)
        return NULL;
    g_autofree char *url = listener_url(listener);
    g_autoptr(Http) http = g_new0(Http, 1);

    http->config = config;
    http->desk = desk;
    http->ledgers = g_async_queue_new_full((GDestroyNotify)ledger_free);
    for (int i = 0; i < MOST_LEDGERS; i++)
        g_async_queue_push(http->ledgers, ledger_new_postgres(&config->repo));
    http->daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, on_request,
        http, MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_LIMIT, MOST_CONNECTIONS,
        MHD_OPTION_CONNECTION_TIMEOUT, IDLE_S, MHD_OPTION_NOTIFY_COMPLETED, on_request_over, NULL,
        MHD_OPTION_UNESCAPE_CALLBACK, keep_escapes, NULL, MHD_OPTION_END);
    if (!http->daemon) {
        error_raise(error, ERROR_FAILED, "--http: the server cannot start");
        return NULL;
    }
    log_info("the console and the API are at %s", url);
    return g_steal_pointer(&http);
}

void http_close(Http *http)
{
    g_clear_pointer(&http->daemon, MHD_stop_daemon);
    g_async_queue_unref(http->ledgers);
    g_free(http);
}
