/* Numbers as people write them: either decimal mark, thousands separators, currency and accounting signs. */
#include "core/value/parts.h"

#define EXPONENT_CAP 100000000

typedef enum {
    SHAPE_NONE,
    SHAPE_PLAIN,  /* no point or comma */
    SHAPE_MARKED, /* its meaning depends on the decimal mark */
} Shape;

static const char UNICODE_MINUS[] = "\u2212";

static bool take_text(Cursor *text, const char *prefix)
{
    size_t len = strlen(prefix);
    bool found = (size_t)(text->end - text->at) >= len && memcmp(text->at, prefix, len) == 0;

    text->at += found ? len : 0;
    return found;
}

/* Which kind of thousands separator it took, from 1, or 0. The first kind is the other decimal mark. */
static int take_separator(Cursor *text, char mark)
{
    static const char *const others[] = {" ", "'", "\u00A0", "\u202F", "\u2019"};

    if (take(text, mark == '.' ? ',' : '.'))
        return 1;
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        if (take_text(text, others[i]))
            return (int)i + 2;
    }
    return 0;
}

/* Joins the groups that follow the first. They have three digits, or two before the last as in India. */
static Shape scan_groups(Cursor *text, char mark, Value *value)
{
    Decimal *decimal = &value->decimal;
    int first_kind = 0;
    int32_t previous = 0;
    int32_t inner = 0;

    if (decimal->whole_len < 1 || decimal->whole_len > 3 || *decimal->whole == '0')
        return SHAPE_NONE;
    decimal->whole = memcpy(value->digits, decimal->whole, (size_t)decimal->whole_len);
    for (int kind; (kind = take_separator(text, mark)) != 0;) {
        int32_t len = take_digits(text);

        if ((first_kind && kind != first_kind) || (inner && previous != inner) || (len != 3 && len != 2) ||
            (len == 2 && (kind != 1 || mark != '.')) ||
            decimal->whole_len + len > (int32_t)sizeof value->digits)
            return SHAPE_NONE;
        memcpy(value->digits + decimal->whole_len, text->at - len, (size_t)len);
        decimal->whole_len += len;
        first_kind = kind;
        inner = inner ? inner : len;
        previous = len;
    }
    if (previous != 3)
        return SHAPE_NONE;
    return first_kind == 1 ? SHAPE_MARKED : SHAPE_PLAIN;
}

static bool scan_exponent(Cursor *text, Decimal *decimal)
{
    if (!take(text, 'e') && !take(text, 'E'))
        return false;
    bool negative = !take(text, '+') && take(text, '-');
    const char *start = text->at;

    for (; is_digit(peek(*text)); text->at++)
        decimal->exponent = MIN(decimal->exponent * 10 + (*text->at - '0'), EXPONENT_CAP);
    if (negative)
        decimal->exponent = -decimal->exponent;
    return text->at > start && text->at == text->end;
}

static inline Shape scan(Cursor text, char mark, Value *value)
{
    Decimal *decimal = &value->decimal;
    Shape shape = SHAPE_PLAIN;

    decimal->whole = text.at;
    decimal->whole_len = take_digits(&text);
    decimal->fraction_len = 0;
    decimal->exponent = 0;
    if (text.at < text.end && *text.at != mark && (*text.at | 0x20) != 'e')
        shape = scan_groups(&text, mark, value);
    decimal->fraction = text.at;
    if (shape != SHAPE_NONE && take(&text, mark)) {
        decimal->fraction = text.at;
        decimal->fraction_len = take_digits(&text);
        shape = SHAPE_MARKED;
    }
    if (decimal->whole_len + decimal->fraction_len == 0 ||
        (text.at < text.end && !scan_exponent(&text, decimal)))
        return SHAPE_NONE;
    for (; decimal->whole_len > 0 && *decimal->whole == '0'; decimal->whole_len--)
        decimal->whole++;
    return shape;
}

/* The currency sign that starts at `at`, or 0. */
static gunichar currency_at(const char *at, const char *end)
{
    gunichar c = at < end ? g_utf8_get_char_validated(at, end - at) : 0;

    return g_unichar_validate(c) && g_unichar_type(c) == G_UNICODE_CURRENCY_SYMBOL ? c : 0;
}

static Cursor strip_currency(Cursor text, Value *value)
{
    const char *last = text.end;

    while (last > text.at && (*--last & 0xC0) == 0x80)
        continue;
    if (value->currency)
        return text;
    if ((value->currency = currency_at(text.at, text.end)) != 0)
        return value_trim((Cursor){g_utf8_next_char(text.at), text.end});
    if ((value->currency = currency_at(last, text.end)) != 0)
        return value_trim((Cursor){text.at, last});
    return text;
}

/* One sign and one currency, in either order: -$5, $-5, ($5), $ (5), 5- and 5 €. */
static Cursor strip_affixes(Cursor text, Value *value)
{
    bool *negative = &value->decimal.negative;

    if (*text.at == '-' && text.end - text.at > 1 && is_digit(text.at[1]) && is_digit(text.end[-1])) {
        *negative = true;
        return (Cursor){text.at + 1, text.end};
    }
    text = strip_currency(text, value);
    if (text.end - text.at < 2)
        return text;
    if (*text.at == '(' && text.end[-1] == ')') {
        *negative = true;
        text = (Cursor){text.at + 1, text.end - 1};
    } else if (take(&text, '-') || take_text(&text, UNICODE_MINUS)) {
        *negative = true;
    } else if (!take(&text, '+') && text.end[-1] == '-') {
        *negative = true;
        text.end--;
    }
    return strip_currency(text, value);
}

static Verdict not_a_number(const ValueRules *rules, Cursor text, Value *value)
{
    if (text.at < text.end && text.end[-1] == '%' &&
        (scan(value_trim((Cursor){text.at, text.end - 1}), '.', value) ||
         scan(value_trim((Cursor){text.at, text.end - 1}), ',', value)))
        return value_invalid(value, BAD_TEXT,
                             "is a percentage, and the column may want hundredths or a fraction; remove the "
                             "sign with a \"replace\" processor, or save the cells as plain numbers");
    if (rules->decimal && scan(text, rules->decimal == '.' ? ',' : '.', value))
        return value_invalid(value, BAD_TEXT, "is not a number in a column whose decimal mark is \"%c\"",
                             rules->decimal);
    return value_invalid(value, BAD_TEXT, "is not a number");
}

static Verdict reads_two_ways(const Decimal *as_fraction, Value *value)
{
    const char *sign = as_fraction->negative ? "-" : "";

    return value_ambiguous(value, "could be %s%.*s%.*s or %s%.*s.%.*s; set \"decimal\" to \".\" or \",\"",
                           sign, as_fraction->whole_len, as_fraction->whole, as_fraction->fraction_len,
                           as_fraction->fraction, sign, as_fraction->whole_len, as_fraction->whole,
                           as_fraction->fraction_len, as_fraction->fraction);
}

static Verdict scan_unsettled(ValueRules *rules, Cursor text, Value *value)
{
    Shape with_comma = scan(text, ',', value);
    Decimal comma_reading = value->decimal;
    Shape with_point = with_comma == SHAPE_PLAIN ? SHAPE_PLAIN : scan(text, '.', value);

    if (with_point == SHAPE_PLAIN)
        return VALUE_SURE;
    if (!with_comma) {
        rules->clues |= with_point ? CLUE_POINT : 0;
        return with_point ? VALUE_SURE : not_a_number(rules, text, value);
    }
    if (!with_point) {
        scan(text, ',', value);
        rules->clues |= CLUE_COMMA;
        if (!(rules->clues & CLUE_POINT_ASSUMED))
            return VALUE_SURE;
        return value_ambiguous(value, "belongs with a decimal comma, but earlier numbers such as 1.234 were "
                                      "read with a decimal point; set \"decimal\" to \".\" or \",\"");
    }
    if (comma_reading.fraction_len > 0)
        return reads_two_ways(&comma_reading, value);
    if (type_is_integer(rules->type) || (rules->clues & CLUE_COMMA))
        return reads_two_ways(&value->decimal, value);
    rules->clues |= CLUE_POINT_ASSUMED;
    return VALUE_SURE;
}

Verdict decimal_scan(ValueRules *rules, Cursor text, Value *value)
{
    Verdict verdict = VALUE_SURE;

    value->currency = 0;
    value->decimal.negative = false;
    if (!is_digit(*text.at) || !is_digit(text.end[-1]))
        text = strip_affixes(text, value);
    if (!rules->decimal)
        verdict = scan_unsettled(rules, text, value);
    else if (!scan(text, rules->decimal, value))
        verdict = not_a_number(rules, text, value);

    if (verdict == VALUE_INVALID)
        value->currency = 0;
    if (verdict != VALUE_SURE)
        return verdict;
    if (value->decimal.whole == value->digits)
        rules->clues |= CLUE_GROUPS;
    if (value->currency && value->currency != rules->currency && rules->type != TYPE_MONEY)
        return value_invalid(
            value, BAD_TEXT,
            "has a currency sign that the column's first records do not share; remove it with "
            "a \"replace\" processor");
    return VALUE_SURE;
}
