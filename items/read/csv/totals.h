/* A spreadsheet's last row of totals, which would double every sum if it were loaded as data. */
#pragma once

#include "items/read/csv/frame.h"
#include "tranche/item.h"

/* Looks at the end of a surveyed file. If it has such a row, this sets "totals" in its entry or fails, as
 * `total_row` says. */
bool totals_row_find(const Env *env, const char *name, Window tail, Dialect dialect, Context *file,
                     Error **error);
