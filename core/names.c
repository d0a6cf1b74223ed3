#include "core/names.h"

/* Names are compared by this many bytes at most, which bounds the work on a huge one. */
#define COMPARED_BYTES 64

char *name_fold(const char *name)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    g_autofree char *composed = g_utf8_normalize(valid, -1, G_NORMALIZE_ALL_COMPOSE);
    g_autofree char *lower = g_utf8_casefold(composed, -1);
    GString *folded = g_string_new(NULL);

    for (const char *at = lower; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);

        if (g_unichar_isalnum(c) || g_unichar_ismark(c))
            g_string_append_unichar(folded, c);
    }
    /* A name of only punctuation must not match every other such name. */
    if (folded->len == 0)
        g_string_append(folded, g_strstrip(lower));
    return g_string_free(folded, FALSE);
}

static size_t edit_distance(const char *a, const char *b)
{
    size_t a_len = strnlen(a, COMPARED_BYTES);
    size_t b_len = strnlen(b, COMPARED_BYTES);
    size_t row[COMPARED_BYTES + 1];

    for (size_t j = 0; j <= COMPARED_BYTES; j++)
        row[j] = j;
    for (size_t i = 1; i <= a_len; i++) {
        size_t diagonal = row[0]++;

        for (size_t j = 1; j <= b_len; j++) {
            size_t replace = diagonal + (g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]));
            size_t gap = MIN(row[j], row[j - 1]) + 1;

            diagonal = row[j];
            row[j] = MIN(replace, gap);
        }
    }
    return row[b_len];
}

const char *name_nearest(const char *name, const char *const *candidates)
{
    const char *nearest = NULL;
    size_t least = G_MAXSIZE;

    for (; *candidates; candidates++) {
        size_t distance = edit_distance(name, *candidates);

        if (distance < least) {
            least = distance;
            nearest = *candidates;
        }
    }
    return nearest;
}
