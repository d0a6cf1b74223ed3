/* Makes the logged table in which a load waits until it is whole, and plans how it is published. That table
 * repeats the target's constraints, so that a bad row is refused in its own chunk. */
#pragma once

#include "items/write/table/load.h"

/* Fills env->plan's "staging":
 *     table, copy      where rows go
 *     target           where they are published
 *     spared           sync: the table for the keys of skipped records, with spared_copy and spared_slots
 *     probe            if any: finds the rows from ordinal $1 to before $2 that the target would refuse, each
 *                      with an index into `probes` and the values for that entry's reason
 *     aliases          the target's names for those of the staging table and its indexes
 *     publish          see publish_plan */
bool staging_plan(Load *load, Error **error);
