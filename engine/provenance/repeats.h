/* Whether the files that a step is about to append hold records that the job has appended before: a file that
 * grew, was repaired after it completed, or was saved anew. */
#pragma once

#include "engine/work.h"

typedef struct Repeats Repeats;

/* Before the reader plans. `earlier` is what tranche_earlier_files gave, with no other load than the
 * step's own. The reader's pass then shows its records to the result. */
Repeats *repeats_open(Work *work, const json_t *earlier);
void repeats_close(Repeats *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Repeats, repeats_close)

/* After it has planned. Returns the repeats as a new list of objects:
 *
 *     source    the index of the input that has them
 *     earlier   the file that had them first, with that load if its runs are known */
json_t *repeats_find(Repeats *self, Error **error);

/* What is loaded of the plan's input if the records that those earlier files committed are left out. If that
 * cannot be told for sure, *doubt gets a sentence that says why. */
json_t *repeats_locate(Work *work, const json_t *plan, const json_t *found, char **doubt, Error **error);
