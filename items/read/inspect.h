/* Finds out before anything is loaded whether a file is text in the encoding that the job expects. */
#pragma once

#include "core/json.h"
#include "items/read/cursor.h"

/* Unpacking an archive twice would cost as much as loading it, so only this much of it is inspected. */
#define ARCHIVE_INSPECTED ((int64_t)32 << 20)

typedef enum {
    /* May hold a NUL, or was not read to its end: a byte in the wrong encoding fails the step. */
    TEXT_UNCHECKED,
    TEXT_CLEAN,
    TEXT_DAMAGED, /* plainly UTF-8, with a few bad bytes: their records are rejected */
} TextQuality;

/* Refuses a newly opened file that starts like something other than text. */
bool inspect_signature(Cursor *cursor, Error **error);

/* Starts as {0}. */
typedef struct {
    int64_t size, valid, invalid;
    int64_t first_invalid; /* its offset */
    bool nul, whole;
    int64_t stored;  /* how many stored bytes gave `size`, once enough of an archive has been seen */
    GString *unseen; /* the end of the last block, if a character may continue in the next */
} Inspection;

void inspection_clear(Inspection *inspection);

/* Takes each block that the cursor reads, as its tap gets them. */
void inspection_add(Inspection *inspection, const Cursor *cursor, const char *block, size_t size);

static inline bool inspection_is_done(const Inspection *inspection)
{
    return inspection->whole || inspection->stored > 0;
}

/* Refuses the file, which has `size` stored bytes, or sets "length", "plain" and "text" in its entry. */
bool inspection_conclude(const Inspection *inspection, const Cursor *cursor, int64_t size, Context *file,
                         Error **error);

/* Marks a record as bad if it holds what no text may. Gives false if that is a byte in another encoding. */
bool inspect_record(Record *record);

/* Sets the error for a line that is not in the source's encoding. Returns false. */
bool inspect_refuse(const Source *source, int64_t line, Error **error);
