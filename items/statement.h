/* Users' SQL with `:name` parameters, which are bound and never pasted. Errors are ERROR_USAGE. */
#pragma once

#include "core/json.h"
#include "repo/db.h"

typedef struct {
    char *text;       /* with $1, $2, ...; without the comments around it and its semicolon */
    GPtrArray *names; /* of those parameters, each once */
} Statement;

/* The statements of a script, in order. The list owns them, and may be empty. */
GPtrArray *statement_split(const char *script, Error **error);

/* Like statement_split, for SQL that must be exactly one statement. */
Statement *statement_parse(const char *sql, Error **error);
/* The same, with `marker` in place of each parameter's $. */
Statement *statement_parse_as(const char *sql, const char *marker, Error **error);
void statement_free(Statement *statement);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Statement, statement_free)

/* The values of all parameters, borrowed from `values`, for DbArgs or libpq. Free the array with g_free. */
const char **statement_bind(const Statement *statement, const Context *values, Error **error);

/* Binds and runs a statement. The caller clears the result. */
PGresult *statement_run(const Statement *statement, Db *db, const Context *values, Error **error);
