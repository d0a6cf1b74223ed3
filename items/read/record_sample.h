/* Short hashes of a file's first records, by which an edited file can be told from an unrelated one. Only
 * letters and digits count, so quoting, delimiters and line ends do not change them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define SAMPLED_RECORDS 100
#define SAMPLE_HASH_DIGITS 6

/* Starts as {0}. */
typedef struct {
    char text[SAMPLED_RECORDS * SAMPLE_HASH_DIGITS + 1]; /* in hex */
    size_t len;
} RecordSample;

static inline bool record_sample_is_full(const RecordSample *sample)
{
    return sample->len + 1 == sizeof sample->text;
}

/* The sample must not be full. */
void record_sample_add(RecordSample *sample, const char *text, size_t len);
