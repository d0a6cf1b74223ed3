/* The tables that files are loaded into, as the repository knows them. */
#pragma once

#include "engine/work.h"

/* A new object with a key for each of the `tables` that a writer has: how it overwrites that table, or "".
 * `tables` is a list of objects with "table" and "mode". */
json_t *tables_manners(const json_t *tables, const Context *write);

/* Whether each of the tables, as tables_describe gives them, has the fact `key`, and there is one. A drained
 * table is never taken for "empty". */
bool tables_are_all(const json_t *tables, const char *key);

/* Whether two objects that have tables for keys name different ones, and both name some. */
bool tables_differ(const json_t *one, const json_t *other);

/* Sets *last if the instance has overwritten each of the tables in that manner, and no other load has written
 * to it since. */
bool tables_loaded_last(const Work *work, json_t *manners, int64_t instance, bool *last, Error **error);

/* What tables_describe says of all the job's writers, and in `manners` what tables_manners does. */
json_t *tables_of_job(Work *work, json_t *manners, Error **error);
