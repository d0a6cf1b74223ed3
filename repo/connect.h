/* Reaching a PostgreSQL server and logging in. Any thread. */
#pragma once

#include "core/error.h"

#include <libpq-fe.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGconn, PQfinish)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGresult, PQclear)

/* With `writes`, of several hosts it takes one that allows them. Errors are as for db_open. */
PGconn *connect_open(const char *conninfo, bool writes, Error **error);

/* The value that one of libpq's keywords has for a connection, or NULL. Free it with g_free. */
char *connect_option(PGconn *conn, const char *keyword);

/* Its `connect_timeout`; 0 if it has none. */
int64_t connect_timeout_ms(PGconn *conn);

/* libpq's latest message on one line, without its hints. Free it with g_free. */
char *connect_message(const PGconn *conn);

/* Whether a server that answers a new connection with this SQLSTATE, which may be NULL, will do so again. */
bool connect_is_lasting(const char *sqlstate);

/* Whether a server or a pooler has lately had no connection to spare for this process. */
bool connect_is_crowded(void);
void connect_note_crowded(void);
