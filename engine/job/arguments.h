/* From what an asker gave to a job's parameters. Errors are ERROR_USAGE.
 *
 * Arguments are a JSON object by name. A value is text, a number, true or false, or an object with "value"
 * and optionally "type" and "identifying". */
#pragma once

#include "engine/job/definition.h"

/* Adds one `name=value[,java.type[,identifying]]`. Other commas belong to the value. */
bool arguments_add(json_t *arguments, const char *text, Error **error);

/* Checks types, fills in defaults and resolves files. */
Parameters *arguments_resolve(const Job *job, const json_t *arguments, Reach reach, Error **error);

/* For a restart: adds the defaults that the job has gained and that do not change the instance's key. */
void arguments_add_defaults(const Job *job, Parameters *parameters);

bool arguments_check_defaults(const Job *job, Error **error);
