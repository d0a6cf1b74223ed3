#include "items/source/digester.h"

#include <inttypes.h>
#include <xxhash.h>
/* Where the library has it, this picks the processor's widest instructions. */
#if __has_include(<xxh_x86dispatch.h>) && defined(__x86_64__)
#include <xxh_x86dispatch.h>
#endif

#define HEAD_BYTES ((size_t)64 * 1024)
#define HEAD_LINES 100

struct Digester {
    XXH3_state_t *stored; /* NULL unless the file is compressed */
    XXH3_state_t *decoded;
    int64_t length;

    GString *start;     /* the decoded bytes up to the head's end */
    size_t second_line; /* where it starts, or 0 */
    int lines;          /* that have ended in `start` */
};

static XXH3_state_t *state_new(void)
{
    XXH3_state_t *state = XXH3_createState();

    if (XXH3_128bits_reset(state) != XXH_OK)
        g_error("out of memory");
    return state;
}

static void format(XXH128_hash_t hash, char text[33])
{
    g_snprintf(text, 33, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
}

Digester *digester_new(void)
{
    return g_memdup2(&(Digester){.decoded = state_new(), .start = g_string_new(NULL)}, sizeof(Digester));
}

void digester_free(Digester *digester)
{
    XXH3_freeState(digester->stored);
    XXH3_freeState(digester->decoded);
    g_string_free(digester->start, TRUE);
    g_free(digester);
}

void digester_add_stored(Digester *digester, const void *bytes, size_t size)
{
    if (!digester->stored)
        digester->stored = state_new();
    XXH3_128bits_update(digester->stored, bytes, size);
}

bool digester_has_head(const Digester *digester)
{
    return digester->lines == HEAD_LINES || digester->start->len == HEAD_BYTES;
}

static void add_to_start(Digester *self, const char *bytes, size_t size)
{
    GString *start = self->start;
    size_t taken = 0;

    for (size = MIN(size, HEAD_BYTES - start->len); taken < size; taken++) {
        if (bytes[taken] != '\n' && bytes[taken] != '\r')
            continue;
        const char *before = taken ? &bytes[taken - 1] : start->len ? &start->str[start->len - 1] : "";

        self->lines += bytes[taken] == '\r' || *before != '\r';
        if (self->lines == HEAD_LINES)
            break;
        if (self->lines == 1)
            self->second_line = start->len + taken + 1;
    }
    g_string_append_len(start, bytes, (gssize)taken);
}

void digester_add_decoded(Digester *digester, const char *bytes, size_t size)
{
    if (!digester_has_head(digester))
        add_to_start(digester, bytes, size);
    XXH3_128bits_update(digester->decoded, bytes, size);
    digester->length += (int64_t)size;
}

void digester_head(const Digester *digester, char head[33])
{
    size_t from = digester->second_line < digester->start->len ? digester->second_line : 0;

    format(XXH3_128bits(digester->start->str + from, digester->start->len - from), head);
}

SourceDigest digester_result(const Digester *digester)
{
    SourceDigest result = {.length = digester->length};

    format(XXH3_128bits_digest(digester->stored ? digester->stored : digester->decoded), result.stored);
    format(XXH3_128bits_digest(digester->decoded), result.digest);
    return result;
}
