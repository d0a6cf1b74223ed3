#include "items/read/record_sample.h"

#include <glib.h>

#define FNV_PRIME 0x100000001B3ULL
#define MIXER 0x9E3779B97F4A7C15ULL

static bool is_letter(char byte)
{
    return g_ascii_isalnum(byte) || (unsigned char)byte >> 7;
}

/* A spreadsheet drops the zeros that lead a number or end its fraction. */
static uint64_t word_hash(const char *from, const char *to, bool is_fraction)
{
    uint64_t hash = 0;

    while (from < to && (is_fraction ? to[-1] : *from) == '0') {
        from += !is_fraction;
        to -= is_fraction;
    }
    for (; from < to; from++)
        hash = (hash ^ (unsigned char)g_ascii_tolower(*from)) * FNV_PRIME;
    hash = (hash ^ hash >> 32) * MIXER;
    return (hash ^ hash >> 29) * MIXER;
}

/* Repositories keep these hashes, so they must never change. */
uint32_t record_sample_hash(const char *text, size_t len)
{
    const char *end = text + len;
    uint64_t sum = 0;

    for (const char *at = text; at < end; at++) {
        const char *word = at;

        while (at < end && is_letter(*at))
            at++;
        sum += word_hash(word, at, word > text && word[-1] == '.');
        if (at == end)
            break;
    }
    return (uint32_t)(sum >> (64 - 4 * SAMPLE_HASH_DIGITS));
}

void record_sample_add(RecordSample *sample, const char *text, size_t len)
{
    uint32_t hash = record_sample_hash(text, len);

    for (int digit = SAMPLE_HASH_DIGITS; digit-- > 0;)
        sample->text[sample->len++] = "0123456789abcdef"[hash >> 4 * digit & 0xf];
}
