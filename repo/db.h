/* One PostgreSQL connection, with failures sorted into error kinds. One thread at a time, but for db_cancel.
 * Sessions use UTF-8, print dates as ISO and commit synchronously. */
#pragma once

#include "repo/connect.h"

typedef struct Db Db;

typedef enum {
    DB_WRITING, /* of several hosts it takes the primary, and a read-only server counts as away */
    DB_READING,
} DbUse;

/* `conninfo` is any libpq string. An unreachable server is ERROR_DISCONNECTED; one that turns us away is
 * ERROR_FAILED. No error repeats the string. */
Db *db_open_for(const char *conninfo, DbUse use, Error **error);
/* For writing. */
Db *db_open(const char *conninfo, Error **error);
void db_close(Db *db);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Db, db_close)

/* For COPY, pipelines and row-by-row results. Pass what they return through db_check. */
PGconn *db_conn(Db *db);

/* Whether `result` is a success. Otherwise, and for NULL, sets the error that it stands for. A lost
 * connection is a break (see error_is_break), since the server may well be up. */
bool db_check(Db *db, const PGresult *result, Error **error);

/* Runs statements that have no parameters. */
bool db_exec(Db *db, const char *sql, Error **error);

/* Text parameters; NULL is SQL's NULL. */
typedef struct {
    const char *const *values;
    int count;
} DbArgs;

#define DB_ARGS(...)                                                                                         \
    ((DbArgs){(const char *const[]){__VA_ARGS__}, sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *)})
#define DB_NO_ARGS ((DbArgs){NULL, 0})

/* A number as a parameter. It lasts to the end of the enclosing block. */
#define DB_LONG(value) db_format_long((char[24]){0}, value)
const char *db_format_long(char text[24], int64_t value);

/* Runs one statement. The caller clears the result. */
PGresult *db_query(Db *db, const char *sql, DbArgs args, Error **error);

/* Cells of a result. NULL reads as NULL, 0 and false. */
const char *db_text(const PGresult *result, int row, int column);
int64_t db_long(const PGresult *result, int row, int column);
bool db_bool(const PGresult *result, int row, int column);

/* Commits, and fails if the server rolled back instead. */
bool db_commit(Db *db, Error **error);

/* Rolls back whatever is open. False if the connection is of no further use. */
bool db_reset(Db *db);

/* Undoes what a user's script did to the session: settings, role, temporary tables and locks. */
bool db_restore_session(Db *db, Error **error);

/* Sessions have no time-outs but `lock_timeout`. This brings back the role's `statement_timeout` for a user's
 * script, until db_restore_session or a rollback. */
bool db_limit_statements(Db *db, Error **error);

/* A name quoted for SQL. Free it with g_free. */
char *db_quote_name(const char *name);

/* Asks the server to end the statement that is running, if any, and does not wait. Any thread. */
void db_cancel(Db *db);

/* Makes sure that no db_cancel so far can hit a later statement. */
void db_await_cancel(Db *db);
