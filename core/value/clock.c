/* Times of day, and the words that may follow them. */
#include "core/value/parts.h"

#include <math.h>

#define MAX_NUMBER_DIGITS 9
#define EXACT_SCALE 1e15
#define MAX_ZONE_NAME 40

int take_number(Cursor *text, int *number)
{
    int digits = 0;

    for (*number = 0; digits < MAX_NUMBER_DIGITS && is_digit(peek(*text)); digits++)
        *number = *number * 10 + (*text->at++ - '0');
    return digits;
}

Cursor take_letters(Cursor *text)
{
    const char *start = text->at;

    while (g_ascii_isalpha(peek(*text)))
        text->at++;
    return (Cursor){start, text->at};
}

/* Rounds through a double, as the server does. */
bool clock_take_fraction(Cursor *text, Moment *moment)
{
    int64_t digits = 0;
    double scale = 1;

    for (; is_digit(peek(*text)); text->at++) {
        if (scale < EXACT_SCALE) {
            digits = digits * 10 + (*text->at - '0');
            scale *= 10;
        }
    }
    moment->micros = (int)rint((double)digits / scale * 1e6);
    return scale > 1;
}

static bool take_meridiem(Cursor *text, bool *afternoon)
{
    Cursor rest = *text;
    char letter = g_ascii_tolower(peek(rest));

    if (letter != 'a' && letter != 'p')
        return false;
    rest.at++;
    bool dotted = take(&rest, '.');

    if (!is_word(take_letters(&rest), "m") || (dotted && !take(&rest, '.')))
        return false;
    /* The server takes PM-03 for the name of a zone. */
    if (peek(rest) == '+' || peek(rest) == '-')
        return false;
    *afternoon = letter == 'p';
    *text = rest;
    return true;
}

static void skip_spaces(Cursor *text)
{
    static const char narrow_space[] = "\u202F"; /* current locale data puts it before AM and PM */

    while (take(text, ' '))
        continue;
    if (text->end - text->at >= 3 && memcmp(text->at, narrow_space, 3) == 0)
        text->at += 3;
}

/* 9:05, 09:05:30.25, 090530 and 0905; or 9 before AM or PM. */
static bool take_time(Cursor *text, Moment *moment)
{
    int number;
    int digits = take_number(text, &number);
    bool seconds = digits == 6;

    moment->has_time = true;
    if (digits == 4 || digits == 6) {
        number *= seconds ? 1 : 100;
        moment->hour = number / 10000;
        moment->minute = number / 100 % 100;
        moment->second = number % 100;
    } else if (digits <= 2 && take(text, ':')) {
        moment->hour = number;
        digits = take_number(text, &moment->minute);
        seconds = digits > 0 && digits <= 2 && take(text, ':');
        if (seconds)
            digits = take_number(text, &moment->second);
        if (digits < 1 || digits > 2)
            return false;
    } else {
        Cursor rest = value_trim(*text);
        bool afternoon;

        moment->hour = number;
        return digits <= 2 && take_meridiem(&rest, &afternoon);
    }
    return !seconds || !(take(text, '.') || take(text, ',')) || clock_take_fraction(text, moment);
}

/* +2, +02, +0200, +02:00 and +02:00:00. */
static bool take_offset(Cursor *text, Moment *moment)
{
    int sign = *text->at++ == '-' ? -1 : 1;
    int hours;
    int minutes = 0;
    int seconds = 0;
    int digits = take_number(text, &hours);

    if (digits == 4) {
        minutes = hours % 100;
        hours /= 100;
    } else if (digits < 1 || digits > 2 ||
               (take(text, ':') && (take_number(text, &minutes) != 2 ||
                                    (take(text, ':') && take_number(text, &seconds) != 2)))) {
        return false;
    }
    moment->offset_s = sign * (hours * 3600 + minutes * 60 + seconds);
    moment->has_offset = true;
    return hours < 16 && minutes < 60 && seconds < 60;
}

/* UTC+2 is refused: people mean east of Greenwich by it, and the server west. */
static bool take_zone(Cursor *text, Moment *moment)
{
    if (moment->has_offset || moment->zone.at)
        return false;
    if (*text->at == '+' || (*text->at == '-' && moment->has_time))
        return take_offset(text, moment);

    Cursor name = take_letters(text);

    if (name.at < name.end && peek(*text) == '/') {
        while (g_ascii_isalnum(peek(*text)) || (peek(*text) && strchr("/_+-", *text->at)))
            name.end = ++text->at;
    }
    moment->has_offset = is_word(name, "z") || is_word(name, "utc") || is_word(name, "gmt");
    if (moment->has_offset)
        return true;
    moment->zone = name;
    return moment->has_time && name.end - name.at >= 3 && name.end - name.at <= MAX_ZONE_NAME;
}

static bool take_era(Cursor *text, Moment *moment)
{
    Cursor rest = *text;
    Cursor word = take_letters(&rest);

    if (!moment->has_date || moment->year < 1 || !(is_word(word, "bc") || is_word(word, "ad")))
        return false;
    if (is_word(word, "bc"))
        moment->year = 1 - moment->year;
    *text = rest;
    return true;
}

bool clock_scan(Cursor text, Moment *moment)
{
    bool afternoon;

    if (!moment->has_time && is_digit(peek(text)) && !take_time(&text, moment))
        return false;
    skip_spaces(&text);
    if (moment->has_time && take_meridiem(&text, &afternoon)) {
        if (moment->hour > 12)
            return false;
        moment->hour = moment->hour % 12 + (afternoon ? 12 : 0);
    }
    for (bool era = false; skip_spaces(&text), text.at < text.end;) {
        if (!era && take_era(&text, moment))
            era = true;
        else if (!take_zone(&text, moment))
            return false;
    }
    return true;
}
