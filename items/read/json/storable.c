#include "items/read/json/storable.h"

#include "items/read/text.h"

/* The code unit of a \uXXXX at `at`, or -1. */
static int code_unit(const char *at, const char *end)
{
    int unit = 0;

    if (end - at < 6 || at[0] != '\\' || at[1] != 'u')
        return -1;
    for (int i = 2; i < 6; i++) {
        if (!g_ascii_isxdigit(at[i]))
            return -1;
        unit = unit * 16 + g_ascii_xdigit_value(at[i]);
    }
    return unit;
}

const char *json_find_unstorable(const char *at, const char *end)
{
    int64_t wide = 0;

    if (text_find_flaw(at, end, &wide) < end)
        return "the record is not UTF-8 text";
    while ((at = scan_for(at, end, '\\', '\\', '\\', '\\')) < end) {
        int unit = code_unit(at, end);
        int next = unit >= 0xd800 && unit < 0xdc00 ? code_unit(at + 6, end) : -1;
        bool pair = next >= 0xdc00 && next <= 0xdfff;

        if (unit == 0)
            return "the record holds \\u0000, which text cannot; remove it";
        if (!pair && unit >= 0xd800 && unit <= 0xdfff)
            return "the record holds half of a surrogate pair, which is no character; remove it";
        at += pair ? 12 : 2;
    }
    return NULL;
}
