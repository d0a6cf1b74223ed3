/* A job that loads the files that arrive in ./inbox into the table `trees`. */
#pragma once

#include "tests/support/barrier.h"
#include "tests/support/cluster.h"

/* `trigger` and `step` are further keys, in the form that json_of takes and each with a comma before it. */
void given_inbox_job(const char *trigger, const char *step);

/* Writes a file elsewhere and renames it into the inbox. */
void drop(const char *name, const char *content);

/* Writes a file under its own name from the start, and returns that. */
const char *write_in_place(const char *path, const char *content);

bool exists(const char *path);

/* Waits until every file that was taken has been put away, and there have been this many. */
void await_put_away(int count);

#define assert_trees(ids) assert_query("SELECT string_agg(id::text, ',' ORDER BY id) FROM public.trees", ids)

/* Makes an insert of this id wait at the barrier "gate". */
void given_gate(int id);
