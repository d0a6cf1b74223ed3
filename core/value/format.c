/* Dates and times in a format that the job states. */
#include "core/value/parts.h"

#include <limits.h>
#include <time.h>

#define MAX_FORMATTED 128

void value_set_format(ValueRules *rules, const char *format)
{
    const char *day = strstr(format, "%d") ? strstr(format, "%d") : strstr(format, "%e");
    const char *month = strstr(format, "%m");

    rules->date_format = format;
    /* A format for the whole file may also meet dates with other separators. */
    if (day && month && (day < month || g_ascii_strncasecmp(format, "%Y", 2) != 0))
        rules->order = day < month ? 'd' : 'm';
}

/* strptime has no %f, and would pass over a zone's name: that is left in `text` with
 * whatever else remains. */
static bool take_formatted(const char *format, Cursor *text, struct tm *time, Moment *moment)
{
    char copy[MAX_FORMATTED];
    char piece[MAX_FORMATTED];
    size_t len = (size_t)(text->end - text->at);

    if (len >= sizeof copy || g_strlcpy(piece, format, sizeof piece) >= sizeof piece)
        return false;
    *(char *)mempcpy(copy, text->at, len) = '\0';
    char *zone = strstr(piece, "%Z");

    if (zone)
        *zone = '\0';
    char *fraction = strstr(piece, "%f");
    size_t digits = 0;

    /* The fraction is taken out of both, because %I and %p count together only within one call. */
    if (fraction) {
        *fraction = '\0';
        char *start = strptime(copy, piece, time);
        Cursor after = {start, copy + len};

        if (!start || !clock_take_fraction(&after, moment))
            return false;
        digits = (size_t)(after.at - start);
        memmove(start, after.at, (size_t)(after.end - after.at) + 1);
        memmove(fraction, fraction + 2, strlen(fraction + 2) + 1);
    }
    const char *rest = strptime(copy, piece, time);

    /* %y must not take half of a longer year. */
    if (!rest || is_digit(*rest))
        return false;
    text->at += (size_t)(rest - copy) + digits;
    return true;
}

bool format_scan(const ValueRules *rules, Cursor *text, Moment *moment)
{
    struct tm time = {.tm_year = INT_MIN, .tm_mday = 1, .tm_hour = -1, .tm_gmtoff = LONG_MIN};
    Moment found = {0};
    Cursor rest = *text;

    if (!take_formatted(rules->date_format, &rest, &time, &found))
        return false;
    if (strstr(rules->date_format, "%s")) {
        time_t seconds = -time.tm_gmtoff;

        seconds += timegm(&time);
        gmtime_r(&seconds, &time);
    }
    /* %Y also takes 26, as the year 26. */
    found.has_date = time.tm_year >= 100 - 1900 && time.tm_year < INT_MAX - 1900;
    found.has_time = time.tm_hour >= 0;
    found.has_offset = time.tm_gmtoff != LONG_MIN;
    if (rules->type == TYPE_TIME ? !found.has_time : !found.has_date)
        return false;
    found.year = time.tm_year + 1900;
    found.month = time.tm_mon + 1;
    found.day = time.tm_mday;
    found.hour = MAX(time.tm_hour, 0);
    found.minute = time.tm_min;
    found.second = time.tm_sec;
    found.offset_s = found.has_offset ? (int)time.tm_gmtoff : 0;
    if (found.has_time && take(&rest, '.') && !clock_take_fraction(&rest, &found))
        return false;
    *moment = found;
    *text = rest;
    return true;
}
