/* Finds out before anything is loaded whether a file is text in the encoding that the job expects. */
#pragma once

#include "items/read/files.h"

typedef enum {
    /* May hold a NUL, or was not read to its end: a byte in the wrong encoding fails the step. */
    TEXT_UNCHECKED,
    TEXT_CLEAN,
    TEXT_DAMAGED, /* plainly UTF-8, with a few bad bytes: their records are rejected */
} TextQuality;

/* Reads through a newly opened file of `size` stored bytes, and sets "length", "plain" and "text" in its
 * entry. */
bool inspect_file(const Env *env, Cursor *cursor, int64_t size, Context *file, Error **error);

/* Sets the error for a line that is not in the source's encoding. Returns false. */
bool inspect_refuse(const Source *source, int64_t line, Error **error);
