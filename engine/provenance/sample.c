#include "engine/provenance/sample.h"

#include <glib.h>
#include <math.h>

#define TELLING_RECORDS 3
#define HASH_COUNT ((double)(1 << 4 * SAMPLE_HASH_DIGITS))

Sample sample_parse(const char *text)
{
    Sample sample = {0};
    size_t records = text ? MIN(strlen(text) / SAMPLE_HASH_DIGITS, SAMPLED_RECORDS) : 0;

    for (size_t i = 0; i < records; i++) {
        uint32_t hash = 0;
        size_t place = 0;

        for (size_t digit = 0; digit < SAMPLE_HASH_DIGITS; digit++)
            hash = hash * 16 + (uint32_t)g_ascii_xdigit_value(*text++);
        while (place < sample.count && sample.hashes[place] < hash)
            place++;
        if (place < sample.count && sample.hashes[place] == hash)
            continue;
        memmove(sample.hashes + place + 1, sample.hashes + place, (sample.count++ - place) * sizeof hash);
        sample.hashes[place] = hash;
    }
    return sample;
}

bool samples_alike(const Sample *one, const Sample *other)
{
    size_t common = 0;

    for (size_t i = 0, j = 0; i < one->count && j < other->count;) {
        uint32_t left = one->hashes[i];
        uint32_t right = other->hashes[j];

        common += left == right;
        i += left <= right;
        j += right <= left;
    }
    return common > 0 && 2 * common >= MIN(one->count, other->count);
}

static int compare_hashes(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) - (*(const uint32_t *)a < *(const uint32_t *)b);
}

void sample_search_add(SampleSearch *search, uint32_t hash)
{
    const Sample *sample = search->sample;
    const uint32_t *found = bsearch(&hash, sample->hashes, sample->count, sizeof hash, compare_hashes);

    search->records++;
    if (found)
        search->found[found - sample->hashes] = true;
}

bool sample_search_succeeded(const SampleSearch *search)
{
    double by_chance = 1 - exp(-(double)search->records / HASH_COUNT);
    double count = (double)search->sample->count;
    size_t found = 0;

    for (size_t i = 0; i < search->sample->count; i++)
        found += search->found[i];
    /* In a file of many millions, a few hashes say nothing. */
    return found > 0 && by_chance < 0.5 && pow(by_chance, count / 2) < 1e-4 &&
           (double)found >= count * (1 + by_chance) / 2;
}

bool sample_is_telling(const char *text)
{
    return text && strlen(text) >= (size_t)TELLING_RECORDS * SAMPLE_HASH_DIGITS;
}
