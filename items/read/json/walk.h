/* Steps over JSON text by its quotes and brackets alone, much faster than a parser and without judging it.
 * The text is followed by the padding that scan.h asks for. */
#pragma once

#include "items/read/scan.h"

#include <stdbool.h>

static inline bool json_is_space(char c)
{
    return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

static inline const char *json_skip_space(const char *at, const char *end)
{
    while (at < end && json_is_space(*at))
        at++;
    return at;
}

/* Just past the string whose opening quote is at `at`, or NULL if it does not end. */
static inline const char *json_string_end(const char *at, const char *end)
{
    for (at++; (at = scan_for(at, end, '"', '\\', '\\', '\\')) < end; at += 2) {
        if (*at == '"')
            return at + 1;
    }
    return NULL;
}

/* Just past the value that starts at `at`, or NULL if it may not have ended. */
static inline const char *json_value_end(const char *at, const char *end)
{
    size_t depth = 0;

    while (at && at < end) {
        char c = *at;
        bool closes = c == '}' || c == ']';

        if (depth == 0 && (closes || c == ',' || json_is_space(c)))
            return at;
        at = c == '"' ? json_string_end(at, end) : at + 1;
        depth += (c == '{' || c == '[') - closes;
        if (depth == 0 && (closes || c == '"'))
            return at;
    }
    return NULL;
}
