/* Writes rows straight into the target, by the fastest statement that the mode and the rows allow. */
#pragma once

#include "items/write/table/load.h"
#include "items/write/table/send.h"

/* Fills env->plan's "direct" with whichever of these statements apply:
 *     copy        takes rows whose keys are all new
 *     row         takes one row, as parameters
 *     spool       copies a large span into a temporary table, for
 *     sample      which tells whether many would change nothing,
 *     prune       which takes those out,
 *     upsert      which takes rows whose keys all differ, and fails on others,
 *     merge       which takes any rows, but in an upsert each key once, and
 *     keep_last   which sees to that
 *     trial       inserts no rows and undoes that, if the table has statement triggers */
void direct_plan(Load *load);

/* A faster statement that works only for some inputs. Each failure doubles the spans until it
 * is tried again. */
typedef struct {
    int pause, wait;
} Shortcut;

/* What one range has learned about its input. It starts as zeros. */
typedef struct {
    Shortcut all_new, no_repeats;
} Direct;

Outcome direct_write(Direct *direct, const Env *env, Batch batch, Refusal *refusal, Error **error);

/* Binary COPY would store a value as whatever type its column has by then. Call this before the commit, while
 * the write's lock keeps the table from being altered. */
bool direct_check_types(const Env *env, Error **error);
