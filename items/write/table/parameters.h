/* For items whose `sql` setting is a statement that runs once for each row. */
#pragma once

#include "items/write/table/slots.h"

/* An ItemType's `check`. */
bool parameters_check(const Context *settings, Error **error);

/* A slot for each `:name`: the field of that name or else the job's parameter, of the type that the
 * server expects there. `described`, unless it is NULL, gets the statement's result columns. The
 * caller frees both. */
json_t *parameters_slots(const Env *env, const Schema *schema, Db *db, PGresult **described, Error **error);
