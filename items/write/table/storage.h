/* Which table a name stands for, and where its rows are kept: an object as sql/table/storage.sql gives it. */
#pragma once

#include "core/json.h"
#include "repo/db.h"

/* The object is empty if there is no such table. */
json_t *storage_read(Db *db, const char *name, Error **error);

bool storage_exists(const json_t *storage);
bool storage_same_database(const json_t *was, const json_t *now);

/* Under the same name or, in the same database, under a new one. */
bool storage_same_table(const json_t *was, const json_t *now);

/* Whether the table or a partition has been truncated, rewritten, restored, detached or dropped. */
bool storage_replaced(const json_t *was, const json_t *now);

/* Whether some of it is unlogged, and the server has recovered from a crash in between. */
bool storage_crashed(const json_t *was, const json_t *now);
