/* The fields of a text reader, whose names its plan lists under "fields". */
#pragma once

#include "core/json.h"
#include "tranche/item.h"

#define FIELD_LIMIT 4096

/* The plan's list of names. While planning, it is made if it is not there. */
json_t *fields_of(const Env *env);

/* Fails if `source` has more than FIELD_LIMIT fields. */
bool fields_check_count(const char *source, size_t count, Error **error);

/* Ends planning. An input that named no fields gets the wanted ones, so that it loads as nothing. The plan
 * notes which fields go to JSON columns. */
void fields_settle(const Env *env);

bool fields_is_json(const Env *env, const char *name);

/* Adds the planned fields to an empty schema, each with the spelling that SPELLING_SETTINGS give it. */
bool fields_add(const Env *env, Schema *schema, Error **error);

/* False if the field is known to feed a column that holds no numbers. */
bool fields_may_be_number(const Env *env, const char *name);
