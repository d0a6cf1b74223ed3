/* The SQL that moves rows into the target, from parameters or from a table that holds them for a while. Such
 * a table has the fed columns and ORDINAL. In statements it is `s`, and the target is `t`. All text belongs
 * to the load. */
#pragma once

#include "items/write/table/load.h"

/* The column that keeps the order of the input. */
#define ORDINAL "tranche_ordinal"

/* `pattern` for each column, with the column's quoted name for every @, joined by `separator`. */
const char *merge_each(Load *load, const GPtrArray *columns, const char *pattern, const char *separator);

/* "a = b" for each pair of two JSON lists of names, in the tables with these aliases. The last pair is
 * compared by `last_operator`. */
const char *merge_join(Load *load, const char *left, const json_t *left_names, const char *right,
                       const json_t *right_names, const char *last_operator);

/* The rows that the load is about. For replace and sync, these are all that a query of the target gives; the
 * other modes rest on its unique indexes, which do not cover the tables that inherit from it. */
const char *merge_scope(Load *load);

const char *merge_definition(Load *load, const Column *column);
const char *merge_copy(Load *load, const char *table, bool ordinals);

/* The statements that write say what they did, as send_tally reads it. */

/* Writes one row of parameters as the mode says. */
const char *merge_row(Load *load);

/* The same statement, for no rows. */
const char *merge_nothing(Load *load);

/* Deletes from `source` each row that has a later one with its key. It gives as "updated" how many more
 * records would update a row if they were applied one by one. */
const char *merge_keep_last(Load *load, const char *source);

/* Writes the rows of `source` as the mode says; for sync, those whose keys are new. In an upsert, `source`
 * must hold each key once. */
const char *merge_write(Load *load, const char *source);

/* Updates the rows that differ from those of `source`, and does not say so. NULL if only the key is fed. */
const char *merge_update(Load *load, const char *source);

/* Gives as "updated" the rows of `source` for which merge_update would change a row, or several. */
const char *merge_count_changes(Load *load, const char *source);

/* An upsert without the cost of ON CONFLICT. `source` must hold each key once. It breaks the key's index if
 * someone else adds a key meanwhile. NULL as for merge_update. */
const char *merge_update_or_insert(Load *load, const char *source);

/* Gives a row for each that merge_drop_unchanged would delete, of one in so many. */
const char *merge_sample_unchanged(Load *load, const char *source, int one_in);

/* Deletes from `source`, which holds each key once, the rows that the target already has just so. */
const char *merge_drop_unchanged(Load *load, const char *source);
