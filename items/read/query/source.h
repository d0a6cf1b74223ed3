/* What a `query` reader reads from: a connection in a read-only snapshot, and the table or SQL as the server
 * describes it. Statements call its columns c0, c1, ..., since their own names may repeat. */
#pragma once

#include "items/host.h"
#include "items/read/query/decode.h"
#include "items/statement.h"

/* The keys of a position. */
#define POSITION_KEY "key"     /* the primary key's column, if it stands in for the `key` setting */
#define POSITION_AFTER "after" /* only keys above this one are left */
#define POSITION_UNTIL "until" /* only keys up to this one; without it, NULL keys come last */
#define POSITION_ROWS "rows"   /* how many have been read */
#define POSITION_DONE "done"
#define POSITION_PARAMETER "parameter." /* before each column of a row of `ranges` */

typedef struct {
    const Env *env;
    Db *db;
    Statement *statement; /* NULL for a table */
    char *relation;       /* the table's quoted name, or the SQL in brackets */
    char *alias;          /* "AS q (c0, c1, ...)" */
    Schema *columns;
    const ColumnType **types;
} QuerySource;

QuerySource *query_source_open(const Env *env, Error **error);
void query_source_close(QuerySource *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QuerySource, query_source_close)

/* The index of the column that `name` means, or -1. */
int query_source_key(const QuerySource *source, const char *name, Error **error);

/* The SQL's parameters, borrowed from `values`. The caller frees args->values with g_free. */
bool query_source_bind(const QuerySource *source, const Context *values, DbArgs *args, Error **error);

/* The reader's `split`. */
bool query_split(Env *env, int wanted, bool automatic, Ranges *ranges, Error **error);
