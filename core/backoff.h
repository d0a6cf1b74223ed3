/* How long to wait before trying again. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    int64_t first_ms, most_ms;
} Backoff;

/* The wait before attempt number `failures` + 1: it doubles up to the most, and is between half and all of
 * that by chance, so that those who failed together do not come back together. */
static inline int64_t backoff_ms(Backoff backoff, int64_t failures)
{
    int64_t full_ms = MIN(backoff.most_ms, backoff.first_ms << CLAMP(failures - 1, 0, 20));

    return (int64_t)((double)full_ms * g_random_double_range(0.5, 1));
}
