/* Writes rows straight into the target, by the fastest statement that the mode and the rows allow. */
#pragma once

#include "items/write/table/load.h"
#include "items/write/table/send.h"

/* Fills env->plan's "direct" with whichever of these statements apply:
 *     copy        takes rows whose keys are all new
 *     row         takes one row, as parameters
 *     spool       copies a large span into a temporary table, for
 *     keep_last   which in an upsert leaves one row for each key,
 *     sample      which tells whether many would change nothing,
 *     prune       which takes those out,
 *     upsert      which is fast, but fails if someone else adds one of the keys meanwhile, and
 *     merge       which takes any rows
 *     trial       inserts no rows and undoes that, if the table has statement triggers */
void direct_plan(Load *load);

/* A faster statement that works only for some inputs. Each failure doubles the spans until it
 * is tried again. */
typedef struct {
    int pause, wait;
} Shortcut;

/* What one range has learned about its input. It starts as zeros. */
typedef struct {
    Shortcut all_new, no_rivals;
} Direct;

/* Adds to the effects of env->host. */
Outcome direct_write(Direct *direct, const Env *env, Batch batch, Refusal *refusal, Error **error);

/* Takes the chunk's witnesses, and checks that no column has another type, since binary COPY would not
 * notice. Call this before the commit, while the write's lock keeps the table from being altered. */
bool direct_flush(const Env *env, Batch batch, Context *state, Error **error);
