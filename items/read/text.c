#include "items/read/text.h"

typedef signed char Bytes __attribute__((vector_size(16), aligned(1), may_alias));

uint32_t text_count_lines(const char *at, const char *end)
{
    uint32_t lines = 0;

    while (end - at > (ptrdiff_t)sizeof(Bytes)) {
        size_t steps = MIN((size_t)(end - at - 1) / sizeof(Bytes), INT8_MAX);
        Bytes counts = {0};

        for (; steps > 0; steps--, at += sizeof(Bytes)) {
            Bytes here = *(const Bytes *)at;

            counts -= (here == '\n') | ((here == '\r') & (*(const Bytes *)(at + 1) != '\n'));
        }
        for (size_t i = 0; i < sizeof(Bytes); i++)
            lines += (uint8_t)counts[i];
    }
    for (; at < end; at++)
        lines += *at == '\n' || (*at == '\r' && (at + 1 == end || at[1] != '\n'));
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
