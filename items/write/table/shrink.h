/* How far replace and sync may shrink a table: the writer's "max_delete" and "allow_empty". */
#pragma once

#include "core/json.h"

typedef struct {
    int64_t before, after; /* the table's rows */
    int64_t records;       /* those of the input that it takes */
} Shrink;

/* ERROR_USAGE if "max_delete" is neither a number of rows, a percentage nor "unlimited". */
bool shrink_check_settings(const Context *settings, Error **error);

/* ERROR_REFUSED if the settings do not allow it, with all that would have to be set. */
bool shrink_check(const Context *settings, Shrink shrink, Error **error);
