#include "items/write/table/shrink.h"

#include <inttypes.h>

/* Without "max_delete", a table of at least so many rows may lose half. */
#define GUARDED_ROWS 1000

/* The setting as text, or NULL. */
static char *limit_of(const Context *settings)
{
    const json_t *value = json_object_get(settings, "max_delete");

    if (!value)
        return NULL;
    return json_is_string(value) ? g_strdup(json_string_value(value)) : json_format(value);
}

bool shrink_check_settings(const Context *settings, Error **error)
{
    g_autofree char *limit = limit_of(settings);

    return !limit ||
           g_regex_match_simple("^(unlimited|\\d{1,18}|(100|\\d\\d?(\\.\\d+)?)%)$", limit,
                                G_REGEX_DOLLAR_ENDONLY, 0) ||
           error_set(
               error, ERROR_USAGE,
               "\"max_delete\" is %s; give a number of rows, a percentage such as \"80%%\", or \"unlimited\"",
               limit);
}

static bool allows(const char *limit, Shrink shrink)
{
    int64_t lost = shrink.before - shrink.after;

    if (!limit)
        return shrink.before < GUARDED_ROWS || lost <= shrink.before / 2;
    if (lost <= 0 || strcmp(limit, "unlimited") == 0)
        return true;
    if (g_str_has_suffix(limit, "%"))
        return (double)lost * 100 <= g_ascii_strtod(limit, NULL) * (double)shrink.before;
    return lost <= g_ascii_strtoll(limit, NULL, 10);
}

bool shrink_check(const Context *settings, Shrink shrink, Error **error)
{
    g_autofree char *limit = limit_of(settings);
    const char *mode = context_string(settings, "mode");
    bool empties = shrink.records == 0 && !context_bool(settings, "allow_empty");
    int64_t lost = shrink.before - shrink.after;

    if (allows(limit, shrink))
        return !empties ||
               error_set(error, ERROR_REFUSED,
                         "the input has no rows to load, so mode \"%s\" would leave it empty; if that is "
                         "meant, set \"allow_empty\" to true (for import, --allow-empty) and run it again",
                         mode);
    g_autofree char *excess =
        limit ? g_strdup_printf("more than its \"max_delete\" of %s", limit) : g_strdup("over half");

    return error_set(error, ERROR_REFUSED,
                     "%smode \"%s\" would shrink it from %" PRId64 " rows to %" PRId64
                     ", which is by %s; if the input is whole, set \"max_delete\" to %" PRId64
                     "%s (for import, --max-delete %" PRId64 "%s) and run it again",
                     shrink.records == 0 ? "the input has no rows to load, so " : "", mode, shrink.before,
                     shrink.after, excess, lost, empties ? " and \"allow_empty\" to true" : "", lost,
                     empties ? " --allow-empty" : "");
}
