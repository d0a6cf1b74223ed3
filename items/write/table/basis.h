/* What a table writer's checkpoints rest on. It is the object "basis" of the writer's plan:
 *
 *     storage            the table as it was when the load was last planned: see storage.h
 *     planned_by         the epoch of that plan
 *     rows, witnesses    of what was committed under earlier plans: see witness.h
 *     uncounted          rows were committed before the load had a basis
 *
 * The functions do for one table what those of items/write/tables.h do for a step's writer. */
#pragma once

#include "items/write/table/load.h"
#include "items/write/tables.h"

/* For `prepare`. */
bool table_basis_plan(Load *load, Error **error);

void table_basis_gather(Context *plan, const json_t *states);
bool table_basis_changed(const Env *env, bool *changed, Error **error);

/* Sets *holds if rows that the load has committed may be in the table. */
bool table_basis_examine(const Env *env, Look look, Finding *finding, bool *holds, Error **error);
