#include "items/read/text.h"

uint32_t text_count_lines(const char *at, const char *end)
{
    uint32_t lines = 0;

    for (; at < end; at += SCAN_WIDTH) {
        uint32_t mask = scan_mask(at, '\n', '\r', '\r', '\r');

        if (end - at < SCAN_WIDTH)
            mask &= (1U << (end - at)) - 1;
        for (; mask; mask &= mask - 1) {
            const char *mark = at + __builtin_ctz(mask);

            lines += *mark == '\n' || mark + 1 == end || mark[1] != '\n';
        }
    }
    return lines;
}

bool text_is_blank(const char *at, const char *end)
{
    while (at < end && (*at == ' ' || *at == '\t' || *at == '\x1a'))
        at++;
    return at == end;
}

const char *text_find_flaw(const char *at, const char *end, int64_t *wide)
{
    while ((at = scan_unusual(at, end)) < end) {
        const char *run_end = at + 1;
        const char *flaw;

        while (run_end < end && (*run_end & 0x80))
            run_end++;
        g_utf8_validate_len(at, (size_t)(run_end - at), &flaw);
        for (; at < flaw; at = g_utf8_next_char(at))
            ++*wide;
        if (flaw < run_end)
            return flaw;
    }
    return end;
}
