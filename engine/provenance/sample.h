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

/* Looks for a sample's records all over a file, which may have been sorted anew. Starts as {sample}. */
typedef struct {
    const Sample *sample;
    bool found[SAMPLED_RECORDS];
    uint64_t records;
} SampleSearch;

void sample_search_add(SampleSearch *search, uint32_t hash);

/* Whether it has found at least half of the records that chance does not explain. */
bool sample_search_succeeded(const SampleSearch *search);

/* Whether a sample is long enough that no other file of a job has the same by chance. */
bool sample_is_telling(const char *text);
