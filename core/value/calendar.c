#include "core/value/calendar.h"

#define DAYS_PER_CYCLE 146097
/* The arithmetic starts years in March, and adds enough 400-year cycles to keep them positive. */
#define CYCLES_ADDED 20
#define DAYS_BEFORE_2000 (730425 + CYCLES_ADDED * DAYS_PER_CYCLE)

bool calendar_has(int year, int month, int day)
{
    static const uint8_t lengths[] = {31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};

    if (month < 1 || month > 12 || day < 1 || day > lengths[month - 1])
        return false;
    return month != 2 || day < 29 || (year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
}

int64_t calendar_days(int year, int month, int day)
{
    unsigned years = (unsigned)(year + CYCLES_ADDED * 400 - (month <= 2));
    unsigned months = (unsigned)(month > 2 ? month - 3 : month + 9);
    unsigned days = years * 365 + years / 4 - years / 100 + years / 400 + (153 * months + 2) / 5;

    return (int64_t)days + day - 1 - DAYS_BEFORE_2000;
}

Date calendar_date(int64_t days)
{
    uint64_t quarters = 4 * (uint64_t)(days + DAYS_BEFORE_2000) + 3;
    unsigned in_century = (unsigned)(quarters % DAYS_PER_CYCLE) | 3;
    unsigned in_year = in_century % 1461 / 4;
    unsigned months = (5 * in_year + 2) / 153;
    unsigned next_year = months >= 10;

    return (Date){(int)(quarters / DAYS_PER_CYCLE * 100 + in_century / 1461 + next_year) - CYCLES_ADDED * 400,
                  (int)(months + 3 - 12 * next_year), (int)(in_year - (153 * months + 2) / 5 + 1)};
}
