#include "items/read/total.h"

#define MOST_DIGITS 38

Total total_zero(char decimal)
{
    return (Total){.rules = {.type = TYPE_NUMERIC, .modifier = -1, .decimal = decimal}};
}

static bool append_digits(Total *total, const char *digits, int count)
{
    for (int i = 0; i < count; i++) {
        if (__builtin_mul_overflow(total->digits, 10, &total->digits) ||
            __builtin_add_overflow(total->digits, digits[i] - '0', &total->digits))
            return false;
    }
    return true;
}

static bool align(Total *a, Total *b)
{
    for (Total *coarser = a->scale < b->scale ? a : b; a->scale != b->scale; coarser->scale++) {
        if (!append_digits(coarser, "0", 1))
            return false;
    }
    return true;
}

static bool add_decimal(Total *total, const Decimal *decimal)
{
    Total number = {.scale = decimal->fraction_len - decimal->exponent};

    if (ABS(number.scale) > MOST_DIGITS || !append_digits(&number, decimal->whole, decimal->whole_len) ||
        !append_digits(&number, decimal->fraction, decimal->fraction_len) || !align(total, &number))
        return false;
    return !__builtin_add_overflow(total->digits, decimal->negative ? -number.digits : number.digits,
                                   &total->digits);
}

bool total_add(Total *total, const char *text, size_t len, Error **error)
{
    ValueRules *rules = &total->rules;
    Value value;
    Verdict verdict = value_parse(rules, text, len, &value);

    if (verdict == VALUE_INVALID && value.currency && !rules->currency) {
        rules->currency = value.currency;
        verdict = value_parse(rules, text, len, &value);
    }
    if (verdict == VALUE_NULL)
        return true;
    if (verdict == VALUE_INVALID || verdict == VALUE_AMBIGUOUS)
        return error_set(error, ERROR_FAILED, "%s", value.problem);
    if (!rules->decimal && (rules->clues & (CLUE_POINT | CLUE_COMMA)))
        rules->decimal = rules->clues & CLUE_COMMA ? ',' : '.';
    return (!value.text && add_decimal(total, &value.decimal)) ||
           error_set(error, ERROR_FAILED, "does not fit a sum of %d digits", MOST_DIGITS);
}

bool total_equal(Total a, Total b)
{
    return align(&a, &b) && a.digits == b.digits;
}

char *total_format(Total total)
{
    GString *text = g_string_new(NULL);
    bool negative = total.digits < 0;

    for (int place = 0; total.digits != 0 || place <= total.scale; place++, total.digits /= 10) {
        if (place > 0 && place == total.scale)
            g_string_prepend_c(text, '.');
        g_string_prepend_c(text, (char)('0' + ABS((int)(total.digits % 10))));
    }
    return g_string_free(g_string_prepend(text, negative ? "-" : ""), FALSE);
}
