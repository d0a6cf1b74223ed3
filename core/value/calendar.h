/* The Gregorian calendar, as far back as PostgreSQL takes it. Days count from 1 January 2000. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int year, month, day; /* 1 BC is the year 0 */
} Date;

bool calendar_has(int year, int month, int day);
int64_t calendar_days(int year, int month, int day);
Date calendar_date(int64_t days);
