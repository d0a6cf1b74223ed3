/* The SQL that moves rows into the target, from parameters or from a table that holds them for a while. Such
 * a table has the fed columns and ORDINAL. In statements it is `s`, and the target is `t`. All text belongs
 * to the load. */
#pragma once

#include "items/write/table/load.h"

/* The column that keeps the order of the input. */
#define ORDINAL "tranche_ordinal"

/* `pattern` for each column, with the column's quoted name for every @, joined by `separator`. */
const char *merge_each(Load *load, const GPtrArray *columns, const char *pattern, const char *separator);

/* "a = b" for each pair of two JSON lists of names, in the tables with these aliases. */
const char *merge_join(Load *load, const char *left, const json_t *left_names, const char *right,
                       const json_t *right_names);

/* The target without the tables that inherit from it. */
const char *merge_only(Load *load);

const char *merge_definition(Load *load, const Column *column);
const char *merge_copy(Load *load, const char *table, bool ordinals);

/* Writes one row of parameters as the mode says. */
const char *merge_row(Load *load);

/* The same statement, for no rows. */
const char *merge_nothing(Load *load);

/* Deletes from `source` each row that has a later one with its key. */
const char *merge_keep_last(Load *load, const char *source);

/* Inserts the rows of `source` that meet `condition`, with the mode's way with conflicts. */
const char *merge_insert(Load *load, const char *source, const char *condition);

/* Updates the target from `source`. NULL if only the key is fed. */
const char *merge_update(Load *load, const char *source, bool only_changed);

/* An upsert without the cost of ON CONFLICT. It breaks the key's index if a key comes twice, or if someone
 * else adds one meanwhile. NULL as for merge_update. */
const char *merge_update_or_insert(Load *load, const char *source);

/* Gives a row for each that merge_drop_unchanged would delete, of one in so many. */
const char *merge_sample_unchanged(Load *load, const char *source, int one_in);

/* Deletes from `source`, which holds each key once, the rows that the target already has just so. */
const char *merge_drop_unchanged(Load *load, const char *source);
