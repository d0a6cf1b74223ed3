#include "items/read/record_sample.h"

#include <glib.h>
#include <xxhash.h>

/* Repositories keep these hashes, so they must never change. */
void record_sample_add(RecordSample *sample, const char *text, size_t len)
{
    g_autofree char *words = g_malloc(len + 1);
    size_t used = 0;
    bool in_word = false;

    for (size_t i = 0; i < len; i++) {
        bool is_letter = g_ascii_isalnum(text[i]) | ((unsigned char)text[i] >> 7);

        words[used] = (char)(is_letter ? text[i] : ' ');
        used += is_letter | in_word;
        in_word = is_letter;
    }
    XXH64_hash_t hash = XXH3_64bits(words, used - (used > 0 && !in_word));

    for (int i = 0; i < SAMPLE_HASH_DIGITS; i++, hash >>= 4)
        sample->text[sample->len++] = "0123456789abcdef"[hash & 0xf];
}
