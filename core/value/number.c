/* Fits a decimal number to a column's type. */
#include "core/value/parts.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

/* Longer numbers and larger exponents are left to the server. */
#define SURE_DIGITS 400
/* A spreadsheet shows whole numbers of this many digits in scientific notation, and saves what it shows. */
#define SPREADSHEET_DIGITS 12
#define INT64_DIGITS 19

static const double POWERS_OF_TEN[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                       1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

static inline unsigned digit_at(const Decimal *decimal, int32_t index)
{
    if (index < decimal->whole_len)
        return (unsigned)(decimal->whole[index] - '0');
    index -= decimal->whole_len;
    return index < decimal->fraction_len ? (unsigned)(decimal->fraction[index] - '0') : 0;
}

static Verdict fit_integer(ValueType type, uint64_t magnitude, bool negative, Value *value)
{
    static const uint64_t limits[] = {INT16_MAX, INT32_MAX, INT64_MAX};
    static const char *const names[] = {"smallint", "integer", "bigint"};

    if (G_UNLIKELY(magnitude > limits[type - TYPE_INT2] + negative))
        return value_invalid(value, BAD_RANGE, "is out of range for type %s", names[type - TYPE_INT2]);
    value->integer = (int64_t)(negative ? 0 - magnitude : magnitude);
    return VALUE_SURE;
}

static Verdict to_integer(const ValueRules *rules, Value *value)
{
    const Decimal *decimal = &value->decimal;
    int32_t written = decimal->whole_len + decimal->fraction_len;
    int32_t point = decimal->whole_len + decimal->exponent;
    uint64_t magnitude = 0;

    for (int32_t i = MAX(point, 0); i < written; i++) {
        if (digit_at(decimal, i) != 0)
            return value_invalid(value, BAD_TEXT, "is not a whole number");
    }
    if (point >= SPREADSHEET_DIGITS && point > written && !rules->canonical)
        return value_invalid(
            value, BAD_TEXT,
            "has lost its last digits to scientific notation; save the cells as plain numbers");
    for (int32_t i = 0; i < point && magnitude != UINT64_MAX && (magnitude > 0 || i < written); i++)
        magnitude = magnitude > INT64_MAX / 10 ? UINT64_MAX : magnitude * 10 + digit_at(decimal, i);
    return fit_integer(rules->type, magnitude, decimal->negative, value);
}

/* When the digits and the power of ten are both exact, one operation rounds as strtod does. */
static bool to_real_exactly(const Decimal *decimal, bool single, double *real)
{
    int32_t written = decimal->whole_len + decimal->fraction_len;
    int32_t shift = decimal->exponent - decimal->fraction_len;
    int64_t digits = 0;

    if (written > (single ? 7 : 15) || ABS(shift) > (single ? 10 : 22))
        return false;
    for (int32_t i = 0; i < written; i++)
        digits = digits * 10 + digit_at(decimal, i);
    double power = POWERS_OF_TEN[ABS(shift)];

    if (single)
        *real = shift < 0 ? (float)digits / (float)power : (float)digits * (float)power;
    else
        *real = shift < 0 ? (double)digits / power : (double)digits * power;
    return true;
}

static Verdict to_real(bool single, Value *value)
{
    const Decimal *decimal = &value->decimal;

    if (!to_real_exactly(decimal, single, &value->real)) {
        char text[SURE_DIGITS + 16]; /* has no decimal mark, so the locale does not matter */

        g_snprintf(text, sizeof text, "0%.*s%.*se%d", decimal->whole_len, decimal->whole,
                   decimal->fraction_len, decimal->fraction, decimal->exponent - decimal->fraction_len);
        errno = 0;
        value->real = single ? strtof(text, NULL) : strtod(text, NULL);
        if (errno == ERANGE && (value->real == 0 || isinf(value->real)))
            return value_invalid(value, BAD_RANGE, "is out of range for type %s",
                                 single ? "real" : "double precision");
    }
    if (decimal->negative)
        value->real = -value->real;
    return VALUE_SURE;
}

/* A number that overflows only once it is rounded is left for the server to refuse. */
static Verdict to_numeric(int32_t modifier, Value *value)
{
    const Decimal *decimal = &value->decimal;
    int32_t precision = (modifier - 4) >> 16;
    int32_t scale = (((modifier - 4) & 0x7FF) ^ 1024) - 1024;

    if (modifier >= 4 && decimal->whole_len > 0 && scale >= 0 &&
        decimal->whole_len + decimal->exponent > precision - scale)
        return value_invalid(value, BAD_RANGE, "is out of range for type numeric(%d,%d)", precision, scale);
    return VALUE_SURE;
}

static bool parse_special(ValueType type, Cursor text, Value *value)
{
    bool nan = is_word(text, "nan");
    bool negative = !take(&text, '+') && take(&text, '-');

    if (!nan && !is_word(text, "inf") && !is_word(text, "infinity"))
        return false;
    if (nan) {
        value->text = "NaN";
        value->integer = NUMERIC_NAN;
    } else {
        value->text = negative ? "-Infinity" : "Infinity";
        value->integer = negative ? NUMERIC_MINUS_INFINITY : NUMERIC_INFINITY;
    }
    value->len = strlen(value->text);
    if (type != TYPE_NUMERIC)
        value->real = nan ? NAN : copysign(INFINITY, negative ? -1 : 1);
    return true;
}

static Verdict parse_any(ValueRules *rules, Cursor text, Value *value)
{
    ValueType type = rules->type;
    const Decimal *decimal = &value->decimal;

    if (!is_digit(text.end[-1]) && type >= TYPE_FLOAT4 && type <= TYPE_NUMERIC &&
        parse_special(type, text, value))
        return VALUE_SURE;
    Verdict verdict = decimal_scan(rules, text, value);

    if (verdict != VALUE_SURE)
        return verdict;
    if (type_is_integer(type))
        return to_integer(rules, value);
    if (type == TYPE_MONEY || decimal->whole_len + decimal->fraction_len > SURE_DIGITS ||
        (type == TYPE_NUMERIC && ABS(decimal->exponent) > SURE_DIGITS))
        return VALUE_UNSURE;
    return type == TYPE_NUMERIC ? to_numeric(rules->modifier, value) : to_real(type == TYPE_FLOAT4, value);
}

Verdict number_parse(ValueRules *rules, Cursor text, Value *value)
{
    value->text = NULL;
    if (type_is_integer(rules->type) && text.end - text.at <= INT64_DIGITS) {
        const char *first = text.at + (*text.at == '-');
        const char *at = first;
        uint64_t magnitude = 0;

        for (; at < text.end && is_digit(*at); at++)
            magnitude = magnitude * 10 + (unsigned)(*at - '0');
        if (at == text.end && at > first)
            return fit_integer(rules->type, magnitude, first > text.at, value);
    }
    return parse_any(rules, text, value);
}
