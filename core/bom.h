/* UTF-8's byte order mark, which some editors put at the start of a file and spreadsheets expect there. */
#pragma once

#include <glib.h>

#define UTF8_BOM "\xEF\xBB\xBF"

/* How many bytes at the start of `text` are the mark. */
static inline size_t bom_len(const char *text)
{
    return g_str_has_prefix(text, UTF8_BOM) ? sizeof UTF8_BOM - 1 : 0;
}
