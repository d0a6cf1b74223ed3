/* The `file` task acts on an input of its job only while that holds what the job has taken in. */
#pragma once

#include "items/host.h"
#include "items/source/blob.h"

/* Takes out of a list of BlobInfo the files that arrived or changed since, with a note. */
bool files_keep_taken(const Env *env, GPtrArray *files, Error **error);
