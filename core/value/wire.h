/* Facts about PostgreSQL's binary forms that hold in both directions. */
#pragma once

#include <stdint.h>

#define BOOL_OID 16
#define INT4_OID 23
#define TEXT_OID 25
#define TIMESTAMPTZ_OID 1184

#define MICROS_PER_SECOND INT64_C(1000000)
#define SECONDS_PER_DAY INT64_C(86400)
#define MICROS_PER_DAY (SECONDS_PER_DAY * MICROS_PER_SECOND)

/* What a numeric may have for its sign. */
#define NUMERIC_NEGATIVE 0x4000
#define NUMERIC_NAN 0xC000
#define NUMERIC_INFINITY 0xD000
#define NUMERIC_MINUS_INFINITY 0xF000
