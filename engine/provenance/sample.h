/* Comparing files by the samples of their first records: see items/read/record_sample.h. */
#pragma once

#include "items/read/record_sample.h"

#include <stdint.h>

typedef struct {
    uint32_t hashes[SAMPLED_RECORDS]; /* ascending, and each once */
    size_t count;
} Sample;

/* `text` may be NULL. */
Sample sample_parse(const char *text);

/* Whether one file is likely to be the other, edited: it has at least half the records of the smaller sample.
 */
bool samples_alike(const Sample *one, const Sample *other);

/* Whether a sample is long enough that no other file of a job has the same by chance. */
bool sample_is_telling(const char *text);
