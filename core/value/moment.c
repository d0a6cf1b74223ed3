/* Fits a date and a time to a column's type. */
#include "core/value/parts.h"

#define LAST_YEAR 294276
#define FIRST_YEAR (-4712)

/* Negative unless both characters are digits. */
static inline int two_digits(const char *at)
{
    return is_digit(at[0]) && is_digit(at[1]) ? at[0] * 10 + at[1] - '0' * 11 : -10000;
}

/* The usual spellings, by position: 2026-01-31, or 31/01/2026 once the order is settled. */
static inline bool scan_usual_date(const ValueRules *rules, const char *at, Moment *moment)
{
    if (at[4] == '-' && at[7] == '-') {
        moment->year = two_digits(at) * 100 + two_digits(at + 2);
        moment->month = two_digits(at + 5);
        moment->day = two_digits(at + 8);
    } else if (rules->order && at[2] == at[5] && at[2] >= '-' && at[2] <= '/') {
        moment->year = two_digits(at + 6) * 100 + two_digits(at + 8);
        moment->month = two_digits(rules->order == 'd' ? at + 3 : at);
        moment->day = two_digits(rules->order == 'd' ? at : at + 3);
    } else {
        return false;
    }
    moment->has_date = true;
    return moment->year > 0 && (unsigned)moment->month <= 12 && moment->day >= 0;
}

static inline bool scan_usual(const ValueRules *rules, Cursor text, Moment *moment)
{
    const char *at = text.at;

    *moment = (Moment){0};
    if (text.end - at < 10 || rules->date_format || rules->type == TYPE_TIME ||
        !scan_usual_date(rules, at, moment))
        return false;
    if (text.end - at < 19 || (at[10] != ' ' && at[10] != 'T') || at[13] != ':' || at[16] != ':')
        return text.end - at == 10;
    moment->hour = two_digits(at + 11);
    moment->minute = two_digits(at + 14);
    moment->second = two_digits(at + 17);
    moment->has_time = true;
    text.at += 19;
    if ((moment->hour | moment->minute | moment->second) < 0 ||
        (take(&text, '.') && !clock_take_fraction(&text, moment)))
        return false;
    if (text.end - text.at == 1 ? *text.at == 'Z'
                                : text.end - text.at == 3 && memcmp(text.at, "+00", 3) == 0) {
        moment->has_offset = true;
        return true;
    }
    return text.at == text.end || clock_scan(text, moment);
}

static Verdict parse_word(ValueType type, Cursor text, Value *value)
{
    static const char *const for_server[] = {"epoch", "now", "today", "tomorrow", "yesterday", "allballs"};
    bool negative = is_word(text, "-infinity");

    value->text = text.at;
    value->len = (size_t)(text.end - text.at);
    if (type != TYPE_TIME && (negative || is_word(text, "infinity"))) {
        int64_t greatest = type == TYPE_DATE ? INT32_MAX : INT64_MAX;

        value->integer = negative ? -greatest - 1 : greatest;
        return VALUE_SURE;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(for_server); i++) {
        if (is_word(text, for_server[i]))
            return VALUE_UNSURE;
    }
    return VALUE_INVALID;
}

static Verdict fit(const ValueRules *rules, const Moment *moment, Value *value)
{
    int64_t seconds = (moment->hour * INT64_C(60) + moment->minute) * 60 + moment->second;
    int64_t days = 0;

    if (moment->has_date) {
        if (!calendar_has(moment->year, moment->month, moment->day) || moment->year > LAST_YEAR ||
            moment->year < FIRST_YEAR)
            return value_invalid(value, BAD_DATE_RANGE, "is not a date of the calendar");
        days = calendar_days(moment->year, moment->month, moment->day);
    }
    if (moment->minute > 59 || moment->second > 60 ||
        seconds * MICROS_PER_SECOND + moment->micros > MICROS_PER_DAY)
        return value_invalid(value, BAD_DATE_RANGE, "is not a time of day");

    value->text = NULL;
    value->has_date = moment->has_date;
    value->has_time = moment->has_time;
    value->has_offset = moment->has_offset;
    value->zone = moment->zone.at;
    value->zone_len = value->zone ? (size_t)(moment->zone.end - moment->zone.at) : 0;
    value->local = rules->type == TYPE_TIMESTAMPTZ && !moment->has_offset && (value->zone || !rules->zone);
    if (rules->type != TYPE_TIME)
        seconds += days * SECONDS_PER_DAY;
    if (rules->type == TYPE_TIMESTAMPTZ && !value->local)
        seconds -= moment->has_offset
                       ? moment->offset_s
                       : zone_offset(rules->zone, seconds + UNIX_DAYS_TO_2000 * SECONDS_PER_DAY);
    value->integer = rules->type == TYPE_DATE ? days : seconds * MICROS_PER_SECOND + moment->micros;
    return value->zone || value->local ? VALUE_UNSURE : VALUE_SURE;
}

Verdict moment_parse(ValueRules *rules, Cursor text, Value *value)
{
    Moment moment;

    if (!scan_usual(rules, text, &moment)) {
        Verdict verdict = moment_scan(rules, text, &moment, value);

        if (verdict != VALUE_SURE)
            return verdict == VALUE_INVALID ? parse_word(rules->type, text, value) : verdict;
    }
    return fit(rules, &moment, value);
}
