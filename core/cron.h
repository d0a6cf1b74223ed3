/* Schedules in cron's notation: [second] minute hour day-of-month month weekday. Any thread.
 *
 * A field is a list of `*`, values and ranges, each perhaps with a `/step`. Months and weekdays have
 * three-letter names; Sunday is 0 or 7. In the two fields for days, `?` is `*`. `L` is the month's last day,
 * `L-2` two days before that, `FRIL` its last Friday and `FRI#2` its second.
 *
 * When both fields for days are restricted, five fields fire on the days that either gives, as Unix cron
 * does, and six on the days that both give, as Spring does. */
#pragma once

#include "core/error.h"

#include <stdint.h>

/* Each member is a set, with a bit for each value. */
typedef struct {
    uint64_t seconds, minutes, hours, days, months, weekdays;
    uint64_t days_from_end;
    uint64_t counted_weekdays; /* bit 7 * n + weekday: its nth in the month, or its last for n = 0 */
    bool either_day;
} Cron;

/* Errors are ERROR_USAGE. A schedule that would never fire is one. */
bool cron_parse(const char *text, Cron *cron, Error **error);

/* The first tick later than `after`, both in Unix seconds. When the zone's clocks change, the times that are
 * skipped fire once, at the end of the gap, and those that are repeated fire the first time only. A schedule
 * for every hour of the day instead keeps its rhythm: it fires whenever the clock shows one of its times. */
int64_t cron_next(const Cron *cron, GTimeZone *zone, int64_t after);
