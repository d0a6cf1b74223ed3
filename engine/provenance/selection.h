/* Which files, and which of their records, a load takes. A step that reads a file parameter takes the files
 * that were identified. If it appends, it leaves out those that were loaded before, and refuses one that
 * repeats records.
 *
 * The plan gets "digests", of its sources as they are stored; "parameter", if it reads one; and "repeats":
 * true once it is settled that its files may repeat others. */
#pragma once

#include "engine/work.h"

typedef struct Selection Selection;

/* Before the reader plans, with the step's target open. `continued` is the plan that has committed records,
 * if any. */
Selection *selection_open(Work *work, const json_t *continued, Error **error);
void selection_close(Selection *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Selection, selection_close)

/* After it has planned: fails if the files are no longer what was identified, or repeat records. Sets
 * *skipped to a new list of what is loaded already, if the asker wants that left out. */
bool selection_confirm(Selection *self, json_t *plan, json_t **skipped, Error **error);

/* Last of all, since it clears the host's inputs: LoadPlan.reads, or NULL. */
json_t *selection_reads(Selection *self, const json_t *plan, const json_t *tables);
