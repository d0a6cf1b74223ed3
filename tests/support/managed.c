#include "tests/support/managed.h"

#include <unistd.h>

static const char *role;

const char *given_login(const char *options)
{
    role = text_of("managed_%d_%08x", getpid(), g_random_int());
    sql(text_of(
        "CREATE ROLE %s LOGIN %s; GRANT CREATE ON DATABASE %s TO %s; GRANT CREATE ON SCHEMA public TO %s",
        role, options, PQdb(db_conn(test_db())), role, role));
    return role;
}

void role_down(void)
{
    if (role)
        sql(text_of("ALTER ROLE %s NOLOGIN; COMMIT; "
                    "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE usename = '%s'; "
                    "DROP OWNED BY %s CASCADE; DROP ROLE %s",
                    role, role, role, role));
}

const char *login_conninfo(void)
{
    const PGconn *direct = db_conn(test_db());

    return text_of("host=%s port=%s dbname=%s user=%s", PQhost(direct), PQport(direct), PQdb(direct),
                   role ? role : PQuser(direct));
}

const char *given_pooler(const char *settings)
{
    /* An abstract socket needs neither a free port nor a folder that another user can enter. */
    const char *socket = text_of("@tranche-test-%d-%08x", getpid(), g_random_int());
    const char *conninfo = text_of("host=%s port=6432 dbname=pooled user=anyone", socket);
    const char *file =
        given_file(text_of("%s.ini", socket + 1),
                   text_of("[databases]\npooled = %s\n[pgbouncer]\nunix_socket_dir = %s\n"
                           "auth_type = any\n%s\n%s\n",
                           login_conninfo(), socket, geteuid() == 0 ? "user = nobody" : "", settings));
    Program *pooler = start("env", text_of("PATH=%s:/usr/sbin", g_getenv("PATH")), "pgbouncer", file);

    await(!program_running(pooler) || strstr(program_log(pooler), "process up"));
    cr_assert(program_running(pooler), "PgBouncer did not start: %s", pooler->err);
    return conninfo;
}
