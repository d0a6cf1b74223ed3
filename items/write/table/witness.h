/* Witnesses: a few of a load's committed rows, by which it can be told later whether the table still has
 * them.
 *
 * A witness is the text KEY:ROW[:VALUE]. KEY and ROW are hashes, of the columns of a unique key and of the
 * first few columns, that survive the widening of a column. VALUE is there if the key starts with an integer
 * or a uuid, and lets an index find the row. No other value is kept.
 *
 * A range keeps its witnesses and the number of its rows in its state. Before a load is planned again, they
 * are gathered into "witnesses" and "rows" of its basis (see basis.h). */
#pragma once

#include "items/write/table/load.h"
#include "items/write/table/send.h"

/* Chooses the columns, unless an earlier plan has. `keys` lists the columns of each unique key. */
void witness_plan(Load *load, json_t *basis, const json_t *keys);

/* Notes a chunk's rows in `state`. The server makes the hashes, in the round trip of another `query`, which
 * has one parameter and gives at least one row. Returns its result. */
PGresult *witness_take(const Env *env, Batch batch, Context *state, const char *query, const char *parameter,
                       Error **error);

/* `states` is a list of the ranges' states. */
void witness_gather(json_t *basis, const json_t *states);

/* Whether looking for them needs no scan of the table. */
bool witness_has_index(const json_t *basis);

typedef struct {
    size_t sought;
    size_t keys; /* how many were found by their key */
    size_t rows; /* and of those, with the same values */
} Witnessed;

bool witness_find(Db *db, const char *table, const json_t *basis, Witnessed *found, Error **error);
