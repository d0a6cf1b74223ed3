/* Where records start, noted at intervals during the pass before a load, so that splitting need not read the
 * input again. The interval grows with the input, and memory does not. */
#pragma once

#include "items/read/cursor.h"

typedef struct RecordStarts RecordStarts;

/* For an input of at least `size` bytes. */
RecordStarts *record_starts_new(int64_t size);
void record_starts_free(RecordStarts *starts);

/* How many bytes from this offset on need not be offered. */
int64_t record_starts_gap(const RecordStarts *starts, size_t file, int64_t offset);

/* Files and marks must come in order. */
void record_starts_offer(RecordStarts *starts, size_t file, Mark mark);

/* The first that was noted in a file at or after an offset, or NULL. */
const Mark *record_starts_find(const RecordStarts *starts, size_t file, int64_t offset);
