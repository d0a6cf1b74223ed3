/* Facts about a stretch of text, which is followed by the padding that scan.h asks for. */
#pragma once

#include "core/bom.h"
#include "core/error.h"
#include "items/read/scan.h"

/* How many LF, CRLF and lone CR it holds. */
uint32_t text_count_lines(const char *at, const char *end);

/* Whether it holds only spaces and tabs, or the Ctrl-Z with which DOS programs end a file. */
bool text_is_blank(const char *at, const char *end);

/* The first NUL or byte that is not part of a whole UTF-8 character, or `end`. Adds the characters beyond
 * ASCII that come before it to *wide. */
const char *text_find_flaw(const char *at, const char *end, int64_t *wide);

static inline bool text_starts_with(const char *at, size_t len, const char *prefix)
{
    size_t prefix_len = strlen(prefix);

    return len >= prefix_len && memcmp(at, prefix, prefix_len) == 0;
}
