/* The two forms of a value. The text form means the same under any setting of the server. */
#include "core/value/parts.h"

#define JSONB_VERSION 1

typedef struct {
    char *out;
    int digits; /* in `group` so far */
    int group;
} Groups;

static inline void add_digits(Groups *groups, const char *digits, int32_t count)
{
    for (int32_t i = 0; i < count; i++) {
        groups->group = groups->group * 10 + (digits[i] - '0');
        if (++groups->digits == 4)
            *groups = (Groups){put_int16(groups->out, groups->group)};
    }
}

/* Digits go in fours, counted from the decimal point. The server drops groups of zeros at either end. */
static char *put_numeric(const Value *value, char *out)
{
    if (value->text)
        return put_int16(put_int16(put_int32(out, 0), (int)value->integer), 0);

    const Decimal *decimal = &value->decimal;
    int32_t point = decimal->whole_len + decimal->exponent;
    int32_t padding = -point & 3;
    Groups groups = {out + 8, padding};

    add_digits(&groups, decimal->whole, decimal->whole_len);
    add_digits(&groups, decimal->fraction, decimal->fraction_len);
    add_digits(&groups, "000", -groups.digits & 3);
    out = put_int16(out, (int)(groups.out - out - 8) / 2);
    out = put_int16(out, (point + padding) / 4 - 1);
    out = put_int16(out, decimal->negative ? NUMERIC_NEGATIVE : 0);
    put_int16(out, MAX(decimal->fraction_len - decimal->exponent, 0));
    return groups.out;
}

static char *put_float4(float real, char *out)
{
    int32_t bits;

    memcpy(&bits, &real, sizeof bits);
    return put_int32(out, bits);
}

char *value_put_binary(const ValueRules *rules, const Value *value, char *out)
{
    if (rules->element_oid)
        return array_put(rules, value, true, out);

    switch (rules->type) {
    case TYPE_BOOL:
        *out = (char)value->integer;
        return out + 1;
    case TYPE_UUID:
        return put_int64(put_int64(out, value->uuid[0]), value->uuid[1]);
    case TYPE_INT2:
        return put_int16(out, (int)value->integer);
    case TYPE_INT4:
    case TYPE_DATE:
        return put_int32(out, value->integer);
    case TYPE_INT8:
    case TYPE_FLOAT8: /* `integer` shares the bits of `real` */
    case TYPE_TIME:
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ:
        return put_int64(out, value->integer);
    case TYPE_FLOAT4:
        return put_float4((float)value->real, out);
    case TYPE_NUMERIC:
        return put_numeric(value, out);
    case TYPE_JSONB:
        *out = JSONB_VERSION;
        return mempcpy(out + 1, value->text, value->len);
    default:
        return mempcpy(out, value->text, value->len);
    }
}

/* Writes `lead` unless it is NUL, and then at least `width` digits. */
static char *put_digits(char *out, char lead, uint64_t number, int width)
{
    char digits[20];
    char *first = digits + sizeof digits;

    for (; number > 0 || width > 0; number /= 10, width--)
        *--first = (char)('0' + number % 10);
    if (lead)
        *out++ = lead;
    return mempcpy(out, first, (size_t)(digits + sizeof digits - first));
}

static char *put_signed(char *out, int64_t number)
{
    return put_digits(out, number < 0 ? '-' : '\0', number < 0 ? 0 - (uint64_t)number : (uint64_t)number, 1);
}

static char *put_decimal(const Decimal *decimal, char *out)
{
    if (decimal->negative)
        *out++ = '-';
    if (decimal->whole_len == 0)
        *out++ = '0';
    out = mempcpy(out, decimal->whole, (size_t)decimal->whole_len);
    if (decimal->fraction_len > 0) {
        *out++ = '.';
        out = mempcpy(out, decimal->fraction, (size_t)decimal->fraction_len);
    }
    if (decimal->exponent == 0)
        return out;
    *out++ = 'e';
    return put_signed(out, decimal->exponent);
}

static char *put_time(char *out, char lead, uint64_t micros)
{
    uint64_t seconds = micros / MICROS_PER_SECOND;

    out = put_digits(out, lead, seconds / 3600, 2);
    out = put_digits(out, ':', seconds / 60 % 60, 2);
    out = put_digits(out, ':', seconds % 60, 2);
    return micros % MICROS_PER_SECOND ? put_digits(out, '.', micros % MICROS_PER_SECOND, 6) : out;
}

static char *put_moment(ValueType type, const Value *value, char *out)
{
    int64_t days = type == TYPE_DATE ? value->integer : 0;
    int64_t micros = type == TYPE_DATE ? 0 : value->integer;
    Date date = {.year = 1};

    if (type != TYPE_TIME) {
        days += micros / MICROS_PER_DAY - (micros % MICROS_PER_DAY < 0);
        micros = (micros % MICROS_PER_DAY + MICROS_PER_DAY) % MICROS_PER_DAY;
        date = calendar_date(days);
        out = put_digits(out, '\0', (uint64_t)(date.year > 0 ? date.year : 1 - date.year), 4);
        out = put_digits(put_digits(out, '-', (uint64_t)date.month, 2), '-', (uint64_t)date.day, 2);
    }
    if (type != TYPE_DATE)
        out = put_time(out, type == TYPE_TIME ? '\0' : ' ', (uint64_t)micros);
    if (type == TYPE_TIMESTAMPTZ && !value->local)
        out = mempcpy(out, "+00", 3);
    if (value->zone) {
        *out++ = ' ';
        out = mempcpy(out, value->zone, value->zone_len);
    }
    return date.year > 0 ? out : mempcpy(out, " BC", 3);
}

char *value_put_text(const ValueRules *rules, const Value *value, char *out)
{
    if (rules->element_oid)
        return array_put(rules, value, false, out);
    if (value->text)
        return mempcpy(out, value->text, value->len);
    if (rules->type == TYPE_BOOL) {
        *out = value->integer ? 't' : 'f';
        return out + 1;
    }
    if (type_is_integer(rules->type))
        return put_signed(out, value->integer);
    return type_is_number(rules->type) ? put_decimal(&value->decimal, out)
                                       : put_moment(rules->type, value, out);
}
