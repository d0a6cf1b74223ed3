#include "engine/job/route.h"

#define STOP_PREFIX "$stop:"

static int count_of(const char *text, char wanted)
{
    int count = 0;

    for (; *text; text++)
        count += *text == wanted;
    return count;
}

/* Spring Batch's order: no star before any; more stars, fewer question marks, longer, alphabetical. */
static bool more_specific(const char *a, const char *b)
{
    int a_stars = count_of(a, '*');
    int b_stars = count_of(b, '*');

    if (a_stars != b_stars)
        return a_stars == 0 || (b_stars != 0 && a_stars > b_stars);
    if (count_of(a, '?') != count_of(b, '?'))
        return count_of(a, '?') < count_of(b, '?');
    if (strlen(a) != strlen(b))
        return strlen(a) > strlen(b);
    return strcmp(a, b) < 0;
}

const char *route_match(const Step *step, const char *exit_code)
{
    json_t *rules = json_object_get(step->settings, "on");
    const char *best = NULL;
    const char *pattern;
    json_t *target;

    json_object_foreach (rules, pattern, target) {
        if (g_pattern_match_simple(pattern, exit_code) && (!best || more_specific(pattern, best)))
            best = pattern;
    }
    return best ? context_string(rules, best) : NULL;
}

Route route_parse(const Flow *flow, const char *target)
{
    Route route = {ROUTE_STEP, -1};

    if (strcmp(target, "$end") == 0)
        return (Route){ROUTE_END, -1};
    if (strcmp(target, "$fail") == 0)
        return (Route){ROUTE_FAIL, -1};
    if (g_str_has_prefix(target, STOP_PREFIX)) {
        route.action = ROUTE_STOP;
        target += strlen(STOP_PREFIX);
    }
    for (guint i = 0; i < flow->len; i++) {
        if (strcmp(((const Step *)flow->pdata[i])->name, target) == 0)
            route.step = (int)i;
    }
    return route;
}
