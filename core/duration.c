#include "core/duration.h"

bool duration_parse(const char *text, int64_t *duration_ms, Error **error)
{
    static const struct {
        const char *name;
        int64_t ms;
    } UNITS[] = {{"ms", 1}, {"s", 1000}, {"m", 60000}, {"h", 3600000}, {"d", 86400000}};
    const size_t most_digits = 8;
    size_t digits = strspn(text, G_CSET_DIGITS);

    for (size_t i = 0; digits > 0 && digits <= most_digits && i < G_N_ELEMENTS(UNITS); i++) {
        *duration_ms = g_ascii_strtoll(text, NULL, 10) * UNITS[i].ms;
        if (*duration_ms > 0 && strcmp(text + digits, UNITS[i].name) == 0)
            return true;
    }
    return error_set(error, ERROR_USAGE, "\"%s\" is not a length of time, such as 500ms, 10s, 5m, 2h or 30d",
                     text);
}
