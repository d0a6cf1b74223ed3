/* The tables that a writer loads: that of a `table` writer, or those of the table writers in a `multi`. */
#pragma once

#include "items/host.h"

/* Describes them, for a writer's filled-in settings, as a new list of objects:
 *
 *     table    the name with its schema, as in SQL; if there is no such table, the name that was given
 *     mode     the writer's
 *     exists
 *     empty    false too if the role may not see all its rows
 *     drained  the writer's
 *     keyed    a unique key whose values can only come from the input would refuse a repeated record
 *
 * It takes two round trips on host->transaction, outside a transaction, and none if there are no tables. */
json_t *tables_describe(const Host *host, const Context *write, Error **error);

/* Whether two writers' settings agree in all but what publishing is allowed to do, which has no bearing on
 * the rows that are staged or committed. */
bool tables_write_alike(const Context *write, const Context *other);

/* A key of the job's context that is set once a step has planned to load an unlogged table. */
#define TABLES_UNLOGGED "tranche.unlogged"

/* From the best to the worst. */
typedef enum {
    ROWS_INTACT,
    ROWS_LOST,     /* all of them, in a crash */
    ROWS_EMPTY,    /* the table has no rows, for whatever reason */
    ROWS_DOUBTFUL, /* it is another table, or some are missing, or that cannot be told */
} Presence;

typedef struct {
    Presence presence;
    char *reason; /* unless they are intact: what follows "N rows were committed, but" */
} Finding;

void finding_clear(Finding *finding);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Finding, finding_clear)

/* How far to look if a table's storage is the same. If it is not, the look is thorough. */
typedef enum {
    DEPTH_STORAGE,  /* no further */
    DEPTH_QUICK,    /* the table must have rows and, where that is quick to find out, one of the witnesses */
    DEPTH_THOROUGH, /* it must have all the witnesses, and as many rows as were appended */
} Depth;

typedef struct {
    Depth depth;
    bool published; /* the load has completed, so what it staged should be in the table too */
} Look;

/* What follows is about the rows that a load has committed. `env` has the writer's settings as they are now
 * and the plan that it made then. The connection is used outside a transaction. */

/* Sets *changed if a table is not stored as it was when the load was planned. One round trip a plain table.
 */
bool tables_have_changed(const Env *env, bool *changed, Error **error);

/* Moves what the ranges know of their rows into the plan. `states` is a list of their writer's states. Needed
 * once before tables_examine, and before the plan is continued. */
void tables_gather(const Env *env, const json_t *states);

/* ROWS_LOST and ROWS_EMPTY mean that loading everything again would add no row twice. */
bool tables_examine(const Env *env, Look look, Finding *finding, Error **error);

/* Makes the plan vouch for nothing that has been committed so far. */
void tables_forget(const Env *env);
