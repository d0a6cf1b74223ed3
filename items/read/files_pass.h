/* The one pass over a file while planning. It checks the encoding and the control totals, works out the
 * digests, notes where records start, and shows the records to whoever asks for them. */
#pragma once

#include "items/read/files.h"

/* Completes the entry of the plan's last file, which has been surveyed, and adds it to the host's `inputs`.
 */
bool files_pass(const Format *format, void *state, Env *env, const Source *source, const BlobInfo *info,
                Error **error);

/* Only checks the encoding of the plan's last file. */
bool files_inspect(Env *env, const Source *source, const BlobInfo *info, Error **error);
