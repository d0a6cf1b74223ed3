/* Dates as people write them. The server never sees one in a form that DateStyle could change. */
#include "core/value/parts.h"

static const char *const MONTHS[] = {"January",  "February", "March",  "April",     "May",
                                     "June",     "July",     "August", "September", "October",
                                     "November", "December", NULL};
static const char *const WEEKDAYS[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                       "Friday", "Saturday", "Sunday",    NULL};

/* One of a date's three parts. A month's name has no digits. */
typedef struct {
    int number, digits;
} Part;

/* Takes a name, or its first three letters or more, and gives its place from 1; else 0. */
static int take_name(Cursor *text, const char *const *names)
{
    Cursor rest = *text;
    Cursor word = take_letters(&rest);
    size_t len = (size_t)(word.end - word.at);

    for (int i = 0; len >= 3 && names[i]; i++) {
        if (g_ascii_strncasecmp(word.at, names[i], len) == 0) {
            *text = rest;
            return i + 1;
        }
    }
    return 0;
}

static void skip_any(Cursor *text, const char *set)
{
    while (peek(*text) && strchr(set, *text->at))
        text->at++;
}

static bool take_part(Cursor *text, Part *part)
{
    part->digits = take_number(text, &part->number);
    if (part->digits == 0) {
        part->number = take_name(text, MONTHS);
        return part->number > 0;
    }
    Cursor rest = *text;
    Cursor suffix = take_letters(&rest);

    if (suffix.end - suffix.at == 2 &&
        (is_word(suffix, "st") || is_word(suffix, "nd") || is_word(suffix, "rd") || is_word(suffix, "th")))
        *text = rest;
    return true;
}

/* Three numbers have the same one character between them; around a name anything usual goes. */
static bool take_parts(Cursor *text, Part parts[3], char *separator)
{
    Cursor gaps[2];

    for (int i = 0; i < 2; i++) {
        if (!take_part(text, &parts[i]))
            return false;
        gaps[i].at = text->at;
        skip_any(text, "-/., ");
        gaps[i].end = text->at;
    }
    if (!take_part(text, &parts[2]) || parts[2].digits == 0)
        return false;
    *separator = *gaps[0].at;
    if (parts[0].digits == 0 || parts[1].digits == 0)
        return parts[0].digits + parts[1].digits > 0;
    return gaps[0].end - gaps[0].at == 1 && gaps[1].end - gaps[1].at == 1 && *gaps[1].at == *separator &&
           *separator != ',';
}

static Verdict not_a_date(const ValueRules *rules, Value *value)
{
    if (rules->type == TYPE_TIME)
        return value_invalid(value, BAD_DATE, "is not a time");
    return value_invalid(
        value, BAD_DATE, "is not a %s%s%.60s", rules->type == TYPE_DATE ? "date" : "timestamp",
        rules->date_format ? " in the format " : "", rules->date_format ? rules->date_format : "");
}

static Verdict settle_short_year(const ValueRules *rules, const Part parts[3], char separator, Value *value)
{
    int a = parts[0].number;
    int b = parts[1].number;
    int c = parts[2].number;
    bool day_first = parts[0].digits > 0 && calendar_has(2000, b, a);
    bool month_first = parts[1].digits > 0 && calendar_has(2000, a, b);
    bool year_first = parts[0].digits > 0 && calendar_has(2000, b, c);
    const char *format = rules->date_format;
    const char *month = parts[0].digits > 0 && parts[1].digits > 0 ? "%m" : "%b";

    if (parts[2].digits != 2 || !(day_first || month_first || year_first) ||
        (format && (strstr(format, "%y") || strstr(format, "%D"))))
        return not_a_date(rules, value);
    const char *first = day_first ? "%d" : month_first ? month : "%y";

    return value_ambiguous(
        value,
        "has a year of two digits, which does not tell its century; set \"date_format\" (for "
        "example \"%s%c%s%c%s\", where 69 to 99 mean 19xx)",
        first, separator, first == month ? "%d" : month, separator, day_first || month_first ? "%y" : "%d");
}

/* For two numbers before the year. */
static Verdict settle_order(ValueRules *rules, int a, int b, char separator, Moment *moment, Value *value)
{
    bool day_first = rules->order == 'd';

    if (!rules->order) {
        bool month_first = calendar_has(moment->year, a, b);

        day_first = calendar_has(moment->year, b, a);
        if (day_first && month_first && a != b)
            return value_ambiguous(
                value, "could be %d %s or %d %s; set \"date_format\" (for example \"%%d%c%%m%c%%Y\")", a,
                MONTHS[b - 1], b, MONTHS[a - 1], separator, separator);
        if (day_first != month_first)
            rules->clues |= day_first ? CLUE_DAY_FIRST : CLUE_MONTH_FIRST;
    }
    moment->day = day_first ? a : b;
    moment->month = day_first ? b : a;
    if (moment->month > 12 && calendar_has(moment->year, moment->day, moment->month))
        return value_invalid(value, BAD_DATE_RANGE, "is not a date in a column that puts the %s first",
                             day_first ? "day" : "month");
    return VALUE_SURE;
}

static Verdict scan_date(ValueRules *rules, Cursor *text, Moment *moment, Value *value)
{
    Cursor compact = *text;
    Part parts[3];
    char separator;
    int number;

    if (take_number(&compact, &number) == 8 && !rules->date_format) {
        *moment = (Moment){number / 10000, number / 100 % 100, number % 100};
        *text = compact;
        return VALUE_SURE;
    }
    if (take_name(text, WEEKDAYS))
        skip_any(text, "., ");
    if (!take_parts(text, parts, &separator) || parts[1].digits > 2)
        return not_a_date(rules, value);

    if (parts[0].digits >= 4 && parts[2].digits <= 2) {
        /* A format that puts the day second has had its say about year-first dates. */
        if (rules->order == 'd' && rules->date_format && g_str_has_prefix(rules->date_format, "%Y"))
            return not_a_date(rules, value);
        *moment = (Moment){parts[0].number, parts[1].number, parts[2].number};
        return VALUE_SURE;
    }
    if (parts[0].digits > 2)
        return not_a_date(rules, value);
    if (parts[2].digits != 4)
        return peek(*text) == ':' ? not_a_date(rules, value)
                                  : settle_short_year(rules, parts, separator, value);
    moment->year = parts[2].number;
    if (parts[0].digits > 0 && parts[1].digits > 0)
        return settle_order(rules, parts[0].number, parts[1].number, separator, moment, value);
    moment->month = parts[parts[0].digits > 0].number;
    moment->day = parts[parts[0].digits == 0].number;
    return VALUE_SURE;
}

Verdict moment_scan(ValueRules *rules, Cursor text, Moment *moment, Value *value)
{
    Verdict verdict = VALUE_SURE;

    *moment = (Moment){0};
    if (!rules->date_format || !format_scan(rules, &text, moment)) {
        if (rules->type == TYPE_TIME && is_digit(*text.at) && clock_scan(text, moment))
            return VALUE_SURE;
        *moment = (Moment){0};
        verdict = scan_date(rules, &text, moment, value);
        moment->has_date = true;
    }
    if (verdict == VALUE_INVALID)
        return verdict;
    if (verdict == VALUE_SURE && moment->has_date && moment->year == 0)
        return value_invalid(value, BAD_DATE_RANGE, "is not a date of the calendar");
    if (text.end - text.at > 1 && !moment->has_time && strchr("Tt:,", *text.at) &&
        !g_ascii_isalpha(text.at[1]))
        text.at++;
    skip_any(&text, " ");
    if (!clock_scan(text, moment) || (rules->type == TYPE_TIME && !moment->has_time))
        return not_a_date(rules, value);
    return verdict;
}

/* Looks for a date that does not start with its year. */
Verdict dated_parse(Cursor text, Value *value)
{
    while (text.at < text.end) {
        Cursor rest = text;
        Part parts[3];
        char separator;

        if (take_parts(&rest, parts, &separator)) {
            if (parts[0].digits <= 2 && (parts[2].digits != 4 || (parts[0].digits && parts[1].digits)))
                return value_ambiguous(value,
                                       "holds a date that the server could read two ways; in a range, a "
                                       "composite or a nested array, write dates as 2026-01-31");
            text = rest;
        }
        while (text.at < text.end && !strchr("\",([{", *text.at++))
            continue;
    }
    return VALUE_UNSURE;
}
