/* The statements that bring a staging table's rows into the target. */
#pragma once

#include "items/write/table/load.h"

/* A list of steps, each with its `sql`. One that `deletes` is left out when that is unsafe, and one with a
 * `refusal` is a query that must find nothing. The rows that a step touches are those of the figure that it
 * `counts`, if any; else it is for send_tally. For sync, table `spared` holds keys that are not to be
 * deleted. */
json_t *publish_plan(Load *load, const char *table, const char *spared);
