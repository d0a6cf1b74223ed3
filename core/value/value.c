#include "core/value/parts.h"

#define VARLENA_HEADER 4

/* A hex digit's value plus one, so that other characters are 0. */
static const uint8_t HEX[256] = {
    ['0'] = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, ['A'] = 11, 12, 13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16,
};

Verdict value_invalid(Value *value, const char *sqlstate, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_vsnprintf(value->problem, sizeof value->problem, format, args);
    va_end(args);
    value->sqlstate = sqlstate;
    return VALUE_INVALID;
}

Verdict value_ambiguous(Value *value, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_vsnprintf(value->problem, sizeof value->problem, format, args);
    va_end(args);
    return VALUE_AMBIGUOUS;
}

static bool is_no_break_space(const char *at)
{
    return at[0] == '\xC2' && at[1] == '\xA0';
}

Cursor value_trim(Cursor text)
{
    while (text.at < text.end) {
        bool pair = text.end - text.at >= 2;

        if (is_space(*text.at))
            text.at++;
        else if (is_space(text.end[-1]))
            text.end--;
        else if (pair && is_no_break_space(text.at))
            text.at += 2;
        else if (pair && is_no_break_space(text.end - 2))
            text.end -= 2;
        else
            break;
    }
    return text;
}

/* As the server does, this takes any start of a word that tells it from the others. */
static Verdict bool_parse(Cursor text, Value *value)
{
    static const char *const words[] = {"false", "true", "no", "yes", "0", "1", "off", "on"};
    size_t len = (size_t)(text.end - text.at);
    char first = (char)(*text.at | ((*text.at & 0x40) >> 1));

    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        const char *word = words[i];
        size_t same = 1;

        if (*word != first)
            continue;
        while (same < len && word[same] && (text.at[same] | 0x20) == word[same])
            same++;
        if (same == len && (first != 'o' || len > 1)) {
            value->integer = (int64_t)(i % 2);
            return VALUE_SURE;
        }
    }
    return value_invalid(value, BAD_TEXT, "is not a boolean, such as true, no or 1");
}

/* Four hex digits as a number, or a number past 0xFFFF. */
static inline uint32_t hex_quad(const char *at)
{
    uint32_t quad = 0;

    for (int i = 0; i < 4; i++)
        quad = quad << 4 | (uint32_t)(HEX[(uint8_t)at[i]] - 1);
    return quad;
}

/* A hyphen may follow any four digits but the last. */
static Verdict uuid_parse(Cursor text, Value *value)
{
    uint64_t high = 0;
    uint64_t low = 0;
    uint32_t seen = 0;
    int quads = 0;

    if (*text.at == '{' && text.end[-1] == '}')
        text = (Cursor){text.at + 1, text.end - 1};
    for (; quads < 8 && text.end - text.at >= 4; quads++) {
        uint32_t quad = hex_quad(text.at);

        seen |= quad;
        high = high << 16 | low >> 48;
        low = low << 16 | quad;
        text.at += 4;
        if (quads < 7 && peek(text) == '-')
            text.at++;
    }
    if (quads < 8 || text.at < text.end || seen > 0xFFFF)
        return value_invalid(value, BAD_TEXT, "is not a UUID");
    value->uuid[0] = (int64_t)high;
    value->uuid[1] = (int64_t)low;
    return VALUE_SURE;
}

/* The server cuts spaces that do not fit, and refuses anything else. */
static Verdict check_length(int32_t limit, const char *text, size_t len, Value *value)
{
    int64_t characters = 0;

    while (len > 0 && text[len - 1] == ' ')
        len--;
    for (size_t i = 0; i < len; i++)
        characters += (text[i] & 0xC0) != 0x80;
    if (characters > limit)
        return value_invalid(value, "22001", "is longer than %d character%s", limit, limit == 1 ? "" : "s");
    return VALUE_SURE;
}

static Verdict parse_trimmed(ValueRules *rules, Cursor text, Value *value)
{
    if (rules->element_oid)
        return array_parse(rules, text, value);
    if (rules->type >= TYPE_DATE)
        return moment_parse(rules, text, value);
    if (rules->type >= TYPE_INT2)
        return number_parse(rules, text, value);

    switch (rules->type) {
    case TYPE_BOOL:
        value->text = NULL;
        return bool_parse(text, value);
    case TYPE_UUID:
        value->text = text.at;
        value->len = (size_t)(text.end - text.at);
        return uuid_parse(text, value);
    case TYPE_DATED:
        return dated_parse(text, value);
    default:
        return rules->type == TYPE_OTHER ? VALUE_UNSURE : VALUE_SURE;
    }
}

static Verdict parse_blank(const ValueRules *rules, size_t len, Value *value)
{
    bool spaces_count = rules->type <= TYPE_LABEL && !rules->element_oid;

    if (!rules->canonical && (len == 0 || !spaces_count))
        return VALUE_NULL;
    if (spaces_count)
        return VALUE_UNSURE;
    return value_invalid(value, rules->type >= TYPE_DATE && !rules->element_oid ? BAD_DATE : BAD_TEXT,
                         "is empty");
}

static inline bool is_visible(char c)
{
    return (signed char)c > ' ';
}

Verdict value_parse(ValueRules *rules, const char *text, size_t len, Value *value)
{
    Cursor trimmed = {text, text + len};

    value->text = text;
    value->len = len;
    if (rules->type == TYPE_TEXT && !rules->element_oid) {
        int32_t limit = rules->modifier - VARLENA_HEADER;

        return limit > 0 && len > (size_t)limit ? check_length(limit, text, len, value) : VALUE_SURE;
    }
    if (rules->type == TYPE_STRING)
        return VALUE_UNSURE;
    if (G_UNLIKELY(len == 0 || !is_visible(text[0]) || !is_visible(text[len - 1]))) {
        trimmed = value_trim(trimmed);
        if (trimmed.at == trimmed.end)
            return parse_blank(rules, len, value);
    }
    return parse_trimmed(rules, trimmed, value);
}
