/* What the files of this folder share. Their parsers get text that is trimmed and not empty. */
#pragma once

#include "core/value/calendar.h"
#include "core/value/value.h"
#include "core/value/wire.h"

#define UNIX_DAYS_TO_2000 10957

/* Keeps a function out of the encoder's loop, into which everything else is inlined. */
#define RARE __attribute__((noinline))

#define BAD_TEXT "22P02"
#define BAD_RANGE "22003"
#define BAD_DATE "22007"
#define BAD_DATE_RANGE "22008"

/* Text that is still to be read. */
typedef struct {
    const char *at, *end;
} Cursor;

static inline bool is_digit(char c)
{
    return (unsigned char)(c - '0') < 10;
}

static inline bool is_space(char c)
{
    return c == ' ' || (unsigned char)(c - '\t') < 5;
}

static inline char peek(Cursor cursor)
{
    return (char)(cursor.at < cursor.end ? *cursor.at : '\0');
}

static inline bool take(Cursor *cursor, char c)
{
    bool found = cursor->at < cursor->end && *cursor->at == c;

    cursor->at += found;
    return found;
}

static inline int32_t take_digits(Cursor *cursor)
{
    const char *start = cursor->at;

    while (cursor->at < cursor->end && is_digit(*cursor->at))
        cursor->at++;
    return (int32_t)(cursor->at - start);
}

/* Whether all of the text is `word`, in any case. */
static inline bool is_word(Cursor text, const char *word)
{
    size_t len = strlen(word);

    return (size_t)(text.end - text.at) == len && g_ascii_strncasecmp(text.at, word, len) == 0;
}

/* Without the spaces at its ends, no-break spaces included. */
Cursor value_trim(Cursor text);

RARE Verdict value_invalid(Value *value, const char *sqlstate, const char *format, ...) TRANCHE_PRINTF(3, 4);
RARE Verdict value_ambiguous(Value *value, const char *format, ...) TRANCHE_PRINTF(2, 3);

/* Reads a number as people write it into value->decimal. */
Verdict decimal_scan(ValueRules *rules, Cursor text, Value *value);
Verdict number_parse(ValueRules *rules, Cursor text, Value *value);

/* A date and a time as they were written. */
typedef struct {
    int year, month, day; /* 1 BC is the year 0 */
    int hour, minute, second, micros;
    int offset_s;
    bool has_date, has_time, has_offset;
    Cursor zone; /* a name, or empty */
} Moment;

RARE Verdict moment_scan(ValueRules *rules, Cursor text, Moment *moment, Value *value);
Verdict moment_parse(ValueRules *rules, Cursor text, Value *value);

/* Reads as much as rules->date_format covers. False, with nothing changed, if the text does not fit it. */
bool format_scan(const ValueRules *rules, Cursor *text, Moment *moment);

/* Reads what may follow a date: a time, AM or PM, a zone and an era. False unless that is all of the text. */
RARE bool clock_scan(Cursor text, Moment *moment);
/* Reads digits as the fraction of a second. */
bool clock_take_fraction(Cursor *text, Moment *moment);
/* Reads up to nine digits, and says how many. */
int take_number(Cursor *text, int *number);
Cursor take_letters(Cursor *text);

RARE Verdict dated_parse(Cursor text, Value *value);
RARE Verdict array_parse(const ValueRules *rules, Cursor text, Value *value);
RARE char *array_put(const ValueRules *rules, const Value *value, bool binary, char *out);
