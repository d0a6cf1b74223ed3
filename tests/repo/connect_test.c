/* How failures to connect are told apart, and what a new session is given. */
#include "repo/breaker.h"
#include "tests/support/managed.h"
#include "tests/support/proxy.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

TestSuite(connect, .init = database_up, .fini = database_down);

typedef struct {
    int listener;
    GString *reply;
} Refuser;

static void *refuse_all(void *data)
{
    const Refuser *refuser = data;
    char startup[1024];

    for (int client; (client = accept(refuser->listener, NULL, NULL)) >= 0; close(client)) {
        if (recv(client, startup, sizeof startup, 0) > 0)
            send(client, refuser->reply->str, refuser->reply->len, MSG_NOSIGNAL);
    }
    return NULL;
}

static const Error *failure_of(const char *conninfo)
{
    Error *error = NULL;

    cr_assert_null(db_open(conninfo, &error));
    return kept(error, (GDestroyNotify)g_error_free);
}

/* From a server that turns everyone away with this error. */
static ErrorKind kind_of(const char *sqlstate, const char *message)
{
    struct sockaddr_un address = {AF_UNIX, ".s.PGSQL.5432"};
    g_autoptr(GString) reply =
        g_string_new(text_of("E||||SSCHWERWIEGEND|VFATAL|C%s|M%s||", sqlstate, message));
    Refuser refuser = {socket(AF_UNIX, SOCK_STREAM, 0), reply};

    g_strdelimit(reply->str, "|", '\0');
    reply->str[4] = (char)(reply->len - 1);
    unlink(address.sun_path);
    cr_assert(bind(refuser.listener, (struct sockaddr *)&address, sizeof address) == 0 &&
              listen(refuser.listener, 4) == 0);
    GThread *thread = g_thread_new("refuser", refuse_all, &refuser);
    const Error *error = failure_of(text_of("host=%s port=5432", (char *)kept(g_get_current_dir(), g_free)));

    shutdown(refuser.listener, SHUT_RDWR);
    g_thread_join(thread);
    close(refuser.listener);
    assert_contains(error->message, message);
    return error_kind(error);
}

Test(connect, a_refusal_is_judged_by_its_sqlstate_in_any_language)
{
    cr_assert_eq(kind_of("28P01", "Passwort-Authentifizierung fehlgeschlagen"), ERROR_FAILED);
    cr_assert_eq(kind_of("3D000", "Datenbank existiert nicht"), ERROR_FAILED);
    cr_assert_eq(kind_of("57P03", "das Datenbanksystem startet"), ERROR_DISCONNECTED);
    cr_assert_not(connect_is_crowded());
    cr_assert_eq(kind_of("53300", "too many connections for role \"authentication\""), ERROR_DISCONNECTED);
    cr_assert(connect_is_crowded());
    cr_assert_eq(kind_of("08P01", "SASL authentication failed"), ERROR_FAILED);
    cr_assert_eq(kind_of("08P01", "no such database: crm"), ERROR_FAILED);
    cr_assert_eq(kind_of("08P01", "server login has been failing, try again later"), ERROR_DISCONNECTED);
}

Test(connect, options_that_can_never_work_are_no_outage)
{
    for (const char *const *option =
             (const char *const[]){"sslmode=requier", "dbname=missing", "service=missing",
                                   "options='-c work_mem=lots'", "port=1,2,3", NULL};
         *option; option++) {
        const Error *error = failure_of(text_of("%s %s", g_getenv("TRANCHE_DB"), *option));

        cr_assert(error_is(error, ERROR_FAILED), "%s: %s", *option, error->message);
    }
}

Test(connect, a_server_may_refuse_to_check_its_clients_as_on_windows)
{
    const char *conninfo = proxy_start();

    proxy_replace("interval', '1000'", 1, "interval', '-100'");
    g_autoptr(Db) db = db_open(conninfo, NULL);

    cr_assert(db && proxy_struck());
    g_autoptr(PGresult) digits = db_query(db, "SHOW extra_float_digits", DB_NO_ARGS, NULL);

    cr_assert_str_eq(db_text(digits, 0, 0), "3");
    cr_assert(db_restore_session(db, NULL));
    g_autoptr(PGresult) check = db_query(db, "SHOW client_connection_check_interval", DB_NO_ARGS, NULL);

    cr_assert_str_eq(db_text(check, 0, 0), "0");
    assert_query("SHOW client_connection_check_interval", "1s");
}

static int port_of(Db *db)
{
    cr_assert(db);
    int port = (int)g_ascii_strtoll(PQport(db_conn(db)), NULL, 10);

    db_close(db);
    return port;
}

Test(connect, a_silent_host_is_waited_for_only_once)
{
    const PGconn *direct = db_conn(test_db());
    int silent = proxy_start_for(PQhost(direct), PQport(direct));
    const char *one = text_of("%s host=127.0.0.1 port=%d connect_timeout=2", login_conninfo(), silent);
    const char *both =
        text_of("%s host=127.0.0.1,%s port=%d,%s", one, PQhost(direct), silent, PQport(direct));
    Db *db;

    cr_assert_eq(port_of(db_open(both, NULL)), silent);
    proxy_drop_packets(true);
    cr_assert_neq(port_of(db_open(both, NULL)), silent);
    cr_assert_null(breaker_open(one, DB_WRITING, NULL));

    proxy_drop_packets(false);
    cr_assert_neq(port_of(db_open(both, NULL)), silent);
    cr_assert_null(breaker_open(one, DB_WRITING, NULL));
    await((db = breaker_open(one, DB_WRITING, NULL)));
    db_close(db);
}

Test(connect, a_pooler_in_transaction_mode_is_refused_before_a_setting_leaks)
{
    for (const char *const *mode =
             (const char *const[]){"transaction", "transaction\nserver_round_robin = 1", "statement", NULL};
         *mode; mode++) {
        const char *pooled = given_pooler(text_of("pool_mode = %s", *mode));
        g_autoptr(PGconn) first = PQconnectdb(pooled);
        g_autoptr(PGconn) second = PQconnectdb(pooled);

        /* So that the pool has two sessions to choose from. */
        PQclear(PQexec(first, "BEGIN"));
        PQclear(PQexec(second, "SELECT"));
        PQclear(PQexec(first, "COMMIT"));
        assert_contains(assert_exit(1, tranche("migrate", "--db", pooled))->err, "pool_mode=session");
        assert_contains(assert_exit(1, tranche("doctor", "--db", pooled))->out, "pool_mode=session");
        for (int turn = 0; turn < 3; turn++) {
            g_autoptr(PGresult) digits = PQexec(second, "SHOW extra_float_digits");

            cr_assert_str_eq(db_text(digits, 0, 0), "1");
        }
    }
    assert_exit(0, tranche("migrate", "--db", given_pooler("pool_mode = session\ndefault_pool_size = 1")));
}
