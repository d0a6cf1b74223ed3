#include "core/cron.h"

#include <time.h>

#define BIT(n) ((uint64_t)1 << (n))
#define EVERY_HOUR (BIT(24) - 1)
#define SECONDS_A_DAY 86400
#define NEVER INT64_MAX
/* The longest wait for a date on a given weekday: 29 February, across a year such as 2100. */
#define LONGEST_WAIT_DAYS (41 * 366)

typedef struct {
    const char *name;
    int lowest, highest;
    const char *names; /* three letters for each value from the lowest */
} Unit;

enum {
    SECOND,
    MINUTE,
    HOUR,
    DAY,
    MONTH,
    WEEKDAY,
    FIELD_COUNT,
};

static const Unit UNITS[FIELD_COUNT] = {
    {"second", 0, 59, ""},
    {"minute", 0, 59, ""},
    {"hour", 0, 23, ""},
    {"day of the month", 1, 31, ""},
    {"month", 1, 12, "JANFEBMARAPRMAYJUNJULAUGSEPOCTNOVDEC"},
    {"weekday", 0, 7, "SUNMONTUEWEDTHUFRISAT"},
};

static bool take(const char **at, char c)
{
    bool found = **at == c;

    *at += found;
    return found;
}

static bool take_number(const char **at, int lowest, int highest, int *value)
{
    size_t digits = strspn(*at, G_CSET_DIGITS);

    *value = digits == 1 || digits == 2 ? (int)g_ascii_strtoll(*at, NULL, 10) : -1;
    *at += digits;
    return *value >= lowest && *value <= highest;
}

static bool take_value(const char **at, const Unit *unit, int *value)
{
    *value = unit->lowest;
    for (const char *name = unit->names; *name; name += 3, ++*value) {
        if (strncmp(*at, name, 3) == 0) {
            *at += 3;
            return true;
        }
    }
    return take_number(at, unit->lowest, unit->highest, value);
}

/* A range may wrap around, as FRI-MON and 22-2 do. */
static bool add_range(const char *at, int field, uint64_t *set)
{
    const Unit *unit = &UNITS[field];
    int cycle = field == WEEKDAY ? 7 : unit->highest - unit->lowest + 1;
    int first = unit->lowest;
    int last = unit->highest;
    int step = 1;

    if (!take(&at, '*') && !((field == DAY || field == WEEKDAY) && take(&at, '?'))) {
        if (!take_value(&at, unit, &first))
            return false;
        if (*at == '\0')
            last = first;
        else if (take(&at, '-') && !take_value(&at, unit, &last))
            return false;
    }
    if ((take(&at, '/') && !take_number(&at, 1, cycle, &step)) || *at)
        return false;
    for (int value = first; value <= last + (last < first ? cycle : 0); value += step)
        *set |= BIT(unit->lowest + (value - unit->lowest) % cycle);
    return true;
}

static bool add_counted_day(const char *at, int field, Cron *cron)
{
    int count = 0;
    int weekday;

    if (field == DAY && take(&at, 'L') && (!take(&at, '-') || take_number(&at, 1, 30, &count)))
        cron->days_from_end |= BIT(count);
    else if (field == WEEKDAY && take_value(&at, &UNITS[WEEKDAY], &weekday) &&
             (take(&at, 'L') || (take(&at, '#') && take_number(&at, 1, 5, &count))))
        cron->counted_weekdays |= BIT(7 * count + weekday % 7);
    else
        return false;
    return *at == '\0';
}

static bool parse_field(const char *text, int field, Cron *cron, Error **error)
{
    uint64_t *const sets[] = {&cron->seconds, &cron->minutes, &cron->hours,
                              &cron->days,    &cron->months,  &cron->weekdays};
    g_autofree char *upper = g_ascii_strup(text, -1);
    g_auto(GStrv) items = g_strsplit(upper, ",", -1);

    for (char **item = items; *item; item++) {
        if (!add_range(*item, field, sets[field]) && !add_counted_day(*item, field, cron))
            return error_set(error, ERROR_USAGE, "\"%s\" is not valid for the %s, which goes from %d to %d",
                             text, UNITS[field].name, UNITS[field].lowest, UNITS[field].highest);
    }
    return true;
}

static bool fires_on(const Cron *cron, const struct tm *date)
{
    int days_left = g_date_get_days_in_month(date->tm_mon + 1, date->tm_year + 1900) - date->tm_mday;
    uint64_t counted =
        BIT(7 * ((date->tm_mday + 6) / 7) + date->tm_wday) | (days_left < 7 ? BIT(date->tm_wday) : 0);
    bool by_date = (cron->days & BIT(date->tm_mday)) || (cron->days_from_end & BIT(days_left));
    bool by_weekday = (cron->weekdays & BIT(date->tm_wday)) || (cron->counted_weekdays & counted);

    return (cron->months & BIT(date->tm_mon + 1)) &&
           (cron->either_day ? by_date || by_weekday : by_date && by_weekday);
}

/* The first matching time after `after` on a clock that never changes. */
static int64_t next_on_the_wall(const Cron *cron, int64_t after)
{
    for (time_t at = after + 1; at < after + (int64_t)LONGEST_WAIT_DAYS * SECONDS_A_DAY;) {
        struct tm now;
        int unfit = 1; /* the length of the largest unit that does not match */

        gmtime_r(&at, &now);
        if (!fires_on(cron, &now))
            unfit = SECONDS_A_DAY;
        else if (!(cron->hours & BIT(now.tm_hour)))
            unfit = 3600;
        else if (!(cron->minutes & BIT(now.tm_min)))
            unfit = 60;
        else if (cron->seconds & BIT(now.tm_sec))
            return at;
        at += unfit - at % unfit;
    }
    return NEVER;
}

bool cron_parse(const char *text, Cron *cron, Error **error)
{
    g_autofree char *stripped = g_strstrip(g_strdup(text));
    g_auto(GStrv) fields = g_regex_split_simple("\\s+", stripped, G_REGEX_DEFAULT, G_REGEX_MATCH_DEFAULT);
    int first = FIELD_COUNT - (int)g_strv_length(fields);

    if (first != SECOND && first != MINUTE)
        return error_set(error, ERROR_USAGE,
                         "a schedule has five fields (minute, hour, day, month, weekday), or six with the "
                         "second first, such as \"0 30 2 * * MON-FRI\"");
    *cron = (Cron){.seconds = first == MINUTE ? BIT(0) : 0};
    for (int field = first; field < FIELD_COUNT; field++) {
        if (!parse_field(fields[field - first], field, cron, error))
            return false;
    }
    cron->either_day =
        first == MINUTE && !strchr("*?", *fields[DAY - first]) && !strchr("*?", *fields[WEEKDAY - first]);
    return next_on_the_wall(cron, 0) != NEVER ||
           error_set(error, ERROR_USAGE, "\"%s\" would never fire", text);
}

static int period_at(GTimeZone *zone, int64_t instant)
{
    return g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, instant);
}

static int offset_at(GTimeZone *zone, int64_t instant)
{
    return g_time_zone_get_offset(zone, period_at(zone, instant));
}

/* The first instant after `from` at which the zone changes, given that it has by `to`. */
static int64_t find_change(GTimeZone *zone, int64_t from, int64_t to)
{
    while (to - from > 1) {
        int64_t middle = from + (to - from) / 2;

        *(period_at(zone, middle) == period_at(zone, from) ? &from : &to) = middle;
    }
    return to;
}

/* Whether the clock showed the same time earlier, before it was put back. */
static bool is_repeat(GTimeZone *zone, int64_t instant)
{
    int put_back = offset_at(zone, instant - SECONDS_A_DAY) - offset_at(zone, instant);

    return put_back > 0 && offset_at(zone, instant - put_back) != offset_at(zone, instant);
}

/* Whether the clock jumped over one of the schedule's times on its way to `instant`. */
static bool ends_gap(const Cron *cron, GTimeZone *zone, int64_t instant)
{
    return next_on_the_wall(cron, instant - 1 + offset_at(zone, instant - 1)) <
           instant + offset_at(zone, instant);
}

int64_t cron_next(const Cron *cron, GTimeZone *zone, int64_t after)
{
    bool hourly = cron->hours == EVERY_HOUR;

    for (int64_t from = after + 1;;) {
        int offset = offset_at(zone, from);
        int64_t tick = next_on_the_wall(cron, from - 1 + offset) - offset;

        if (!hourly && ends_gap(cron, zone, from))
            return from;
        if (period_at(zone, tick) != period_at(zone, from))
            from = find_change(zone, from, tick);
        else if (!hourly && is_repeat(zone, tick))
            from = tick + 1;
        else
            return tick;
    }
}
