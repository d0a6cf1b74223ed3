/* Arrays of one dimension without backslashes, in braces or in JSON's brackets. Any other is passed to the
 * server as it stands. */
#include "core/value/parts.h"

typedef enum {
    ELEMENT_VALUE,
    ELEMENT_NULL,
    ELEMENT_NONE, /* at the end */
    ELEMENT_ODD,
} Element;

static Cursor skip_blanks(Cursor text)
{
    while (is_space(peek(text)))
        text.at++;
    return text;
}

/* Takes an element and the comma after it from what stands between the braces. */
static Element take_element(Cursor *list, Cursor *element)
{
    *list = skip_blanks(*list);
    if (list->at == list->end)
        return ELEMENT_NONE;
    bool quoted = take(list, '"');

    element->at = list->at;
    for (char c; (c = peek(*list)) && c != '"' && c != '\\' &&
                 (quoted || (c != ',' && c != '{' && c != '}' && c != '['));)
        list->at++;
    element->end = list->at;
    while (!quoted && element->end > element->at && is_space(element->end[-1]))
        element->end--;
    if (quoted ? !take(list, '"') : element->at == element->end)
        return ELEMENT_ODD;
    *list = skip_blanks(*list);
    if (list->at < list->end && (!take(list, ',') || skip_blanks(*list).at == list->end))
        return ELEMENT_ODD;
    return !quoted && is_word(*element, "null") ? ELEMENT_NULL : ELEMENT_VALUE;
}

static ValueRules element_rules(const ValueRules *rules)
{
    ValueRules each = *rules;

    each.element_oid = 0;
    each.canonical = true;
    each.decimal = '.';
    return each;
}

static Verdict parse_elements(const ValueRules *rules, Cursor list, Value *value)
{
    ValueRules each = element_rules(rules);
    Cursor text;
    Value element;

    for (Element kind; (kind = take_element(&list, &text)) != ELEMENT_NONE;) {
        if (kind == ELEMENT_NULL)
            continue;
        Verdict verdict = kind == ELEMENT_ODD
                              ? VALUE_UNSURE
                              : value_parse(&each, text.at, (size_t)(text.end - text.at), &element);

        if (verdict == VALUE_AMBIGUOUS)
            return value_ambiguous(value, "has an element that %s", element.problem);
        if (verdict != VALUE_SURE)
            return VALUE_UNSURE;
    }
    return VALUE_SURE;
}

Verdict array_parse(const ValueRules *rules, Cursor text, Value *value)
{
    Verdict verdict = VALUE_UNSURE;

    if ((*text.at == '{' && text.end[-1] == '}') || (*text.at == '[' && text.end[-1] == ']'))
        verdict = parse_elements(rules, (Cursor){text.at + 1, text.end - 1}, value);
    value->text = text.at;
    value->len = (size_t)(text.end - text.at);
    value->integer = verdict == VALUE_SURE;
    return verdict == VALUE_UNSURE && type_has_date(rules->type) ? dated_parse(text, value) : verdict;
}

static char *put_element(ValueRules *each, Element kind, Cursor text, bool binary, char *out)
{
    Value element;

    if (kind == ELEMENT_NULL)
        return binary ? put_int32(out, -1) : mempcpy(out, "NULL", 4);
    value_parse(each, text.at, (size_t)(text.end - text.at), &element);
    if (binary) {
        char *end = value_put_binary(each, &element, out + 4);

        put_int32(out, end - out - 4);
        return end;
    }
    *out++ = '"';
    out = value_put_text(each, &element, out);
    *out++ = '"';
    return out;
}

char *array_put(const ValueRules *rules, const Value *value, bool binary, char *out)
{
    if (!value->integer)
        return mempcpy(out, value->text, value->len);

    ValueRules each = element_rules(rules);
    Cursor list = {value->text + 1, value->text + value->len - 1};
    Cursor text;
    char *header = out;
    int count = 0;

    out += binary ? ARRAY_HEADER_BYTES : 1;
    for (Element kind; (kind = take_element(&list, &text)) != ELEMENT_NONE; count++) {
        if (!binary && count > 0)
            *out++ = ',';
        out = put_element(&each, kind, text, binary, out);
    }
    if (binary) {
        put_array_header(header, rules->element_oid, count);
        return out;
    }
    *header = '{';
    *out++ = '}';
    return out;
}
