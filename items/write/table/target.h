/* What the catalogue says about the table that a load goes into. */
#pragma once

#include "core/json.h"
#include "repo/db.h"

typedef struct {
    const char *name;
    char *quoted;
    const char *type_name, *collation; /* as in SQL; the collation may be NULL */
    Oid type;
    int32_t modifier;
    bool not_null, has_default, generated;
    bool always_identity; /* GENERATED ALWAYS: takes a value only on insert */
} Column;

typedef struct {
    const char *oid, *name;
    const char *schema; /* as in SQL */
    char *qualified;    /* likewise */
    bool view, partitioned, foreign, row_security, may_use_temporary;
    bool has_triggers, has_indexes; /* if false, there are none; foreign keys count as triggers */
    Column *columns;
    int count;
    json_t *rules; /* see sql/table/rules.sql; NULL until target_read_rules */
    PGresult *result;
} Target;

/* A table's name, as a user gave it, quoted for SQL. Free it with g_free. */
char *target_sql_name(const char *name);

/* The ways to read that name, quoted for SQL, the best first: a new list of three texts. */
json_t *target_name_readings(const char *name);

/* `name` is read as in SQL, and failing that as it is spelled. No such table is ERROR_USAGE. */
Target *target_read(Db *db, const char *name, Error **error);
void target_free(Target *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Target, target_free)

/* Reads triggers, keys and constraints. `staging_prefix` starts the names of this load's staging tables. With
 * `heirs`, the tables that inherit from it count as its own, like its partitions. */
bool target_read_rules(Target *target, Db *db, const char *staging_prefix, bool heirs, Error **error);
