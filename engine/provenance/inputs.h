/* The files that an execution is given in its identifying file parameters, and the steps that take them.
 *
 * A file is an object with the columns of the table tranche_file, as far as they are known. */
#pragma once

#include "engine/work.h"
#include "items/source/digest.h"

/* The identifying file parameters, as const Parameter pointers. */
GPtrArray *inputs_parameters(const Scope *scope);

/* Whether the parameter is filled into the step's reader or task. */
bool step_is_given(const Step *step, const Parameter *parameter);

/* Whether the step's reader is a file reader that reads just the parameter's files. */
bool step_reads(const Step *step, const Parameter *parameter);

/* Whether it is a task that moves, copies or deletes files, and leaves those alone that have changed. */
bool step_handles_files(const Step *step);

/* Whether all who look into the parameter's files are file readers, which digest them as they go. */
bool inputs_only_read(const Job *job, const Parameter *parameter);

/* Adds the parameter's files to the list `files`. Returns what the instance keeps of them all: "stamp",
 * "count" and, if it is one, "pattern". ERROR_NOT_FOUND if there are none. */
json_t *inputs_list(const Scope *scope, const Parameter *parameter, json_t *files, Error **error);

/* What a launch can store as the instance's files, if there is one only, which is at hand and for readers.
 * Else NULL. */
json_t *inputs_at_launch(const Scope *scope);

/* Where the file is now. The result borrows from both arguments. */
BlobInfo input_blob(const Scope *scope, const json_t *file);

/* Each reads the file to add to it what it lacks: "head" and "compressed", or "stored" and "digest". */
bool input_add_head(const Scope *scope, json_t *file, Error **error);
bool input_add_digests(const Work *work, json_t *file, Error **error);

/* Whether the stamps or the digests show that two files hold the same. */
bool input_same_content(const json_t *file, const json_t *other);

bool input_has_state(const json_t *file, const char *state);

/* Whether both objects have the key, with equal values. */
bool inputs_agree(const json_t *file, const json_t *other, const char *key);

/* A new object with those of `files` that belong to a parameter, by name. */
json_t *inputs_by_name(const json_t *files, const char *parameter);

/* After the descriptions of this many files have been freed. If they were many, gives their memory back to
 * the system: neither other threads nor chunks could reuse it. */
void inputs_return_memory(size_t count);
