/* Finding bytes many at a time. These functions read up to SCAN_WIDTH bytes past `end`, so the text must be
 * followed by that much of the same buffer, as a chunk's cells are. */
#pragma once

#include "tranche/chunk.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define SCAN_WIDTH CHUNK_PADDING

/* One bit for each of SCAN_WIDTH bytes: set where it is a, b, c or d. Repeating one costs nothing. */
static inline uint32_t scan_mask(const char *at, char a, char b, char c, char d)
{
    uint32_t mask = 0;

#ifdef __SSE2__
    for (int i = 0; i < SCAN_WIDTH; i += 16) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)(at + i));
        __m128i hits = _mm_cmpeq_epi8(bytes, _mm_set1_epi8(a)) | _mm_cmpeq_epi8(bytes, _mm_set1_epi8(b)) |
                       _mm_cmpeq_epi8(bytes, _mm_set1_epi8(c)) | _mm_cmpeq_epi8(bytes, _mm_set1_epi8(d));

        mask |= (uint32_t)_mm_movemask_epi8(hits) << i;
    }
#else
    for (int i = 0; i < SCAN_WIDTH; i++)
        mask |= (uint32_t)(at[i] == a || at[i] == b || at[i] == c || at[i] == d) << i;
#endif
    return mask;
}

/* The same, set where the byte is NUL or not ASCII. */
static inline uint32_t scan_unusual_mask(const char *at)
{
    uint32_t mask = 0;

#ifdef __SSE2__
    for (int i = 0; i < SCAN_WIDTH; i += 16) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)(at + i));

        mask |= (uint32_t)_mm_movemask_epi8(_mm_cmpgt_epi8(bytes, _mm_setzero_si128())) << i;
    }
#else
    for (int i = 0; i < SCAN_WIDTH; i++)
        mask |= (uint32_t)((signed char)at[i] > 0) << i;
#endif
    return ~mask;
}

static inline const char *scan_first(const char *at, uint32_t mask, const char *end)
{
    at += __builtin_ctz(mask);
    return at < end ? at : end;
}

/* The first a, b, c or d, or `end`. */
static inline const char *scan_for(const char *at, const char *end, char a, char b, char c, char d)
{
    for (; at < end; at += SCAN_WIDTH) {
        uint32_t mask = scan_mask(at, a, b, c, d);

        if (mask)
            return scan_first(at, mask, end);
    }
    return end;
}

/* The first line end, a or b, or `end`. */
static inline const char *scan_line_or(const char *at, const char *end, char a, char b)
{
    return scan_for(at, end, '\n', '\r', a, b);
}

static inline const char *scan_line_end(const char *at, const char *end)
{
    return scan_line_or(at, end, '\n', '\n');
}

/* The first byte that is NUL or not ASCII, or `end`. */
static inline const char *scan_unusual(const char *at, const char *end)
{
    for (; at < end; at += SCAN_WIDTH) {
        uint32_t mask = scan_unusual_mask(at);

        if (mask)
            return scan_first(at, mask, end);
    }
    return end;
}
