/* Works out a CSV file's delimiter and which of its first lines is the header. */
#pragma once

#include "items/read/csv/sample.h"
#include "tranche/item.h"

typedef struct {
    Sample *sample; /* with the delimiter that was chosen; the caller frees it */
    int header;     /* its index among the sample's rows, or -1 */
} Layout;

/* Moves the cursor past a `sep=` line, but no further. */
bool layout_find(const Env *env, Cursor *cursor, Layout *layout, Error **error);
