/* Identifies a first load's file on a thread of its own while the step is planned, since both read all of it.
 * See job_opening_file. */
#pragma once

#include "engine/work.h"

typedef struct Fingerprinter Fingerprinter;

/* NULL if the instance's files are known already, or if it has none. */
Fingerprinter *fingerprinter_open(const Work *work);
void fingerprinter_close(Fingerprinter *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Fingerprinter, fingerprinter_close)

/* Waits for the instance's files, which the fingerprinter owns. Fails if the file has changed since the open,
 * for then the plan may be of other content. */
const json_t *fingerprinter_await(Fingerprinter *self, Error **error);
