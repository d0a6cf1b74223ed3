#include "items/read/decimal.h"

#include <glib.h>

#define MOST_DIGITS 38

static bool append_digit(Decimal *number, int digit)
{
    return !__builtin_mul_overflow(number->digits, 10, &number->digits) &&
           !__builtin_add_overflow(number->digits, digit, &number->digits);
}

bool decimal_parse(const char *text, size_t len, char mark, Decimal *number)
{
    const char *end = text + len;
    bool fraction = false;
    int count = 0;

    for (const char *at = end; !mark && at > text; at--)
        mark = at[-1] == '.' || at[-1] == ',' ? at[-1] : '\0';
    while (text < end && *text == ' ')
        text++;
    while (text < end && end[-1] == ' ')
        end--;
    int sign = text < end && *text == '-' ? -1 : 1;

    *number = (Decimal){0};
    for (text += text < end && (*text == '-' || *text == '+'); text < end; text++) {
        if (g_ascii_isdigit(*text) && append_digit(number, sign * (*text - '0'))) {
            number->scale += fraction;
            count++;
        } else if (fraction || (*text != '.' && *text != ',')) {
            return false;
        } else {
            fraction = *text == mark;
        }
    }
    return count > 0 && number->scale <= MOST_DIGITS;
}

static bool align(Decimal *a, Decimal *b)
{
    for (Decimal *coarser = a->scale < b->scale ? a : b; a->scale != b->scale; coarser->scale++) {
        if (!append_digit(coarser, 0))
            return false;
    }
    return true;
}

bool decimal_add(Decimal *sum, Decimal number)
{
    return align(sum, &number) && !__builtin_add_overflow(sum->digits, number.digits, &sum->digits);
}

bool decimal_equal(Decimal a, Decimal b)
{
    return align(&a, &b) && a.digits == b.digits;
}

char *decimal_format(Decimal number)
{
    GString *text = g_string_new(NULL);
    bool negative = number.digits < 0;

    for (int place = 0; number.digits != 0 || place <= number.scale; place++, number.digits /= 10) {
        if (place > 0 && place == number.scale)
            g_string_prepend_c(text, '.');
        g_string_prepend_c(text, (char)('0' + ABS((int)(number.digits % 10))));
    }
    return g_string_free(g_string_prepend(text, negative ? "-" : ""), FALSE);
}
