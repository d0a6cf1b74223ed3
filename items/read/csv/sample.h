/* The first records of a CSV file, as they look with one delimiter. */
#pragma once

#include "items/read/csv/frame.h"

typedef struct {
    Record record;
    GPtrArray *cells; /* of strings without surrounding spaces; empty if the quoting is broken */
    guint filled;     /* how many are not empty */
    guint used;       /* how many there are without the empty ones at the end */
    guint matches;    /* how many are expected names */
    bool has_value;   /* one is a number or a date */
    guint spaced;     /* how many delimiters have a space after them */
    guint tight;      /* how many have text without quotes */
    bool after_gap;   /* a blank row comes before it */
} SampleRow;

static inline bool sample_row_is_all_names(const SampleRow *row)
{
    return row->matches > 1 && row->matches == row->filled;
}

typedef struct {
    Dialect dialect;
    GArray *rows; /* of SampleRow, without blank rows and comments */
    guint width;  /* the most frequent number of cells */
    guint votes;  /* how many rows have it */
} Sample;

/* Whether a cell is a number or a date, rather than a name. */
bool sample_is_value(const char *text);

/* Looks ahead without moving the cursor. `expected` is a set of folded names. */
Sample *sample_take(Cursor *cursor, Dialect dialect, GHashTable *expected, Error **error);
void sample_free(Sample *sample);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sample, sample_free)

static inline const SampleRow *sample_row(const Sample *sample, guint index)
{
    return &g_array_index(sample->rows, SampleRow, index);
}
