#include "core/cron.h"
#include "tests/support/sandbox.h"

TestSuite(cron, .init = folder_up, .fini = folder_down);

/* The next ticks after a local time, as "03-29 03:00+02". */
static const char *ticks(const char *schedule, const char *zone_name, const char *after, int count)
{
    g_autoptr(GTimeZone) zone = g_time_zone_new_identifier(zone_name);
    g_autoptr(GDateTime) start = g_date_time_new_from_iso8601(after, zone);
    int64_t tick = g_date_time_to_unix(start);
    const char *list = NULL;
    Cron cron;

    cr_assert(zone && cron_parse(schedule, &cron, NULL), "%s", schedule);
    while (count-- > 0) {
        tick = cron_next(&cron, zone, tick);
        g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(tick);
        g_autoptr(GDateTime) local = g_date_time_to_timezone(utc, zone);
        const char *text = kept(g_date_time_format(local, tick % 60 ? "%T" : "%m-%d %R%:::z"), g_free);

        list = list ? text_of("%s, %s", list, text) : text;
    }
    return list;
}

static const char *days(const char *schedule, int count)
{
    g_autoptr(GString) list = g_string_new(ticks(schedule, "UTC", "2026-01-01T12:00:00", count));

    g_string_replace(list, " 00:00+00", "", 0);
    return text_of("%s", list->str);
}

Test(cron, a_skipped_time_fires_once_at_the_end_of_the_gap)
{
    cr_assert_str_eq(ticks("0 10,30 2 * * *", "Europe/Berlin", "2026-03-28T02:20:00", 3),
                     "03-28 02:30+01, 03-29 03:00+02, 03-30 02:10+02");
    cr_assert_str_eq(ticks("0 2,3 * * *", "Europe/Berlin", "2026-03-29T01:59:59", 2),
                     "03-29 03:00+02, 03-30 02:00+02");
    /* Israel's clocks go forward on a Friday. */
    cr_assert_str_eq(ticks("0 30 2 * * MON-FRI", "Asia/Jerusalem", "2026-03-26T00:00:00", 3),
                     "03-26 02:30+02, 03-27 03:00+03, 03-30 02:30+03");
}

Test(cron, a_repeated_time_fires_once)
{
    cr_assert_str_eq(ticks("30 2 * * *", "Europe/Berlin", "2026-10-25T00:00:00", 2),
                     "10-25 02:30+02, 10-26 02:30+01");
    cr_assert_str_eq(ticks("30 2 * * *", "Europe/Berlin", "2026-10-25T02:10:00+01", 1), "10-26 02:30+01");
    cr_assert_str_eq(ticks("45 1 * * *", "Australia/Lord_Howe", "2026-04-05T00:00:00", 2),
                     "04-05 01:45+11, 04-06 01:45+10:30");
}

Test(cron, weekdays_keep_their_time_across_a_change_at_the_weekend)
{
    cr_assert_str_eq(ticks("0 30 2 * * MON-FRI", "America/New_York", "2026-03-06T00:00:00", 2),
                     "03-06 02:30-05, 03-09 02:30-04");
    cr_assert_str_eq(ticks("0 30 2 * * MON-FRI", "America/New_York", "2026-10-30T00:00:00", 2),
                     "10-30 02:30-04, 11-02 02:30-05");
}

Test(cron, a_schedule_for_every_hour_keeps_its_rhythm)
{
    cr_assert_str_eq(ticks("30 * * * *", "Europe/Berlin", "2026-03-29T01:00:00", 2),
                     "03-29 01:30+01, 03-29 03:30+02");
    cr_assert_str_eq(ticks("30 * * * *", "Europe/Berlin", "2026-10-25T01:45:00", 3),
                     "10-25 02:30+02, 10-25 02:30+01, 10-25 03:30+01");
}

Test(cron, lists_steps_names_and_last_days)
{
    cr_assert_str_eq(ticks(" 5/20,7  * * * * ? ", "UTC", "2026-01-01T00:00:05", 4),
                     "00:00:07, 00:00:25, 00:00:45, 00:01:05");
    cr_assert_str_eq(days("0 0 ? * sat-mon", 4), "01-03, 01-04, 01-05, 01-10");
    cr_assert_str_eq(days("0 0 * * 7", 1), days("0 0 * * 0", 1));
    cr_assert_str_eq(days("0 0 L,L-2 FEB-APR/2 ?", 4), "02-26, 02-28, 04-28, 04-30");
    cr_assert_str_eq(days("0 0 0 ? * FRIL,1#2", 4), "01-12, 01-30, 02-09, 02-27");
    cr_assert_str_eq(days("0 0 0 29 2 MON", 1), "02-29");
}

Test(cron, day_and_weekday_combine_as_in_the_notation_they_come_from)
{
    cr_assert_str_eq(days("0 0 13 * FRI", 3), "01-02, 01-09, 01-13");
    cr_assert_str_eq(days("0 0 0 13 * FRI", 3), "02-13, 03-13, 11-13");
}

Test(cron, a_wrong_schedule_is_refused_with_the_reason)
{
    static const char *const cases[][2] = {
        {"", "five fields"},
        {"0 0 0 * * * 2026", "five fields"},
        {"60 * * * *", "\"60\" is not valid for the minute, which goes from 0 to 59"},
        {"*/0 * * * *", "minute"},
        {"1, * * * *", "minute"},
        {"0 ? * * *", "hour"},
        {"0 0 15W * *", "day of the month"},
        {"0 0 * * MONDAY", "weekday"},
        {"0 0 30 FEB *", "would never fire"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Error) error = NULL;
        Cron cron;

        cr_assert(!cron_parse(cases[i][0], &cron, &error), "%s", cases[i][0]);
        assert_contains(error->message, cases[i][1]);
    }
}
