/* Giving a new connection Tranche's settings, unless a pooler would pass them on to others. */
#pragma once

#include "repo/connect.h"

typedef struct {
    bool limits_statements; /* the role has a statement_timeout, which the session has lifted */
    bool checks_client;     /* the server can tell that a client has gone while it runs a statement */
    int64_t pid;            /* on the server */
} Session;

/* `conninfo` and `writes` are what `conn` was opened with. Errors are as for db_open. */
bool session_start(Session *session, PGconn *conn, const char *conninfo, bool writes, Error **error);

/* The statements that undo what a user's script did to the session. Free them with g_free. */
char *session_restore_sql(const Session *session);
