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
