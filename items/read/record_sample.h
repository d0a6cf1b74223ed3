/* Short hashes of a file's first records, by which an edited file can be told from an unrelated one. Only
 * a record's words and numbers count, in any order and letter case and without needless zeros, so saving it
 * through a spreadsheet mostly leaves its hash as it was. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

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

/* The number that its digits spell. */
uint32_t record_sample_hash(const char *text, size_t len);

/* The sample must not be full. */
void record_sample_add(RecordSample *sample, const char *text, size_t len);
