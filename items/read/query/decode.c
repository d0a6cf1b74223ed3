#include "items/read/query/decode.h"

#include "core/value/calendar.h"
#include "core/value/wire.h"

#include <glib.h>

#define LONGEST_SCALAR 48

static int64_t signed_64(const unsigned char *at)
{
    return (int64_t)((uint64_t)network_32(at) << 32 | network_32(at + 4));
}

/* The cell from where chunk_reserve pointed, to `end`. */
static Cell cell_until(Chunk *chunk, const char *end)
{
    Cell cell = {(uint32_t)chunk->used, (uint32_t)((size_t)(end - chunk->bytes) - chunk->used)};

    chunk->used += cell.len;
    return cell;
}

static Cell put_word(Chunk *chunk, const char *word)
{
    return chunk_put(chunk, word, strlen(word));
}

static char *put_2_digits(char *out, unsigned value)
{
    static const char PAIRS[] = "00010203040506070809101112131415161718192021222324252627282930313233"
                                "34353637383940414243444546474849505152535455565758596061626364656667"
                                "6869707172737475767778798081828384858687888990919293949596979899";

    memcpy(out, PAIRS + (size_t)2 * value, 2);
    return out + 2;
}

static char *put_4_digits(char *out, unsigned value)
{
    return put_2_digits(put_2_digits(out, value / 100), value % 100);
}

static char *put_unsigned(char *out, uint64_t value)
{
    int digits = 1;

    for (uint64_t limit = 10; digits < 19 && value >= limit; limit *= 10)
        digits++;
    char *at = out + digits;

    for (; value >= 10; value /= 100)
        put_2_digits(at -= 2, (unsigned)(value % 100));
    if (at > out)
        *out = (char)('0' + value);
    return out + digits;
}

static Cell decode_text(Chunk *chunk, const unsigned char *value, size_t len)
{
    return cell_until(chunk, mempcpy(chunk_reserve(chunk, len), value, len));
}

/* A version number, then the text. */
static Cell decode_jsonb(Chunk *chunk, const unsigned char *value, size_t len)
{
    return decode_text(chunk, value + 1, len - 1);
}

static Cell decode_bool(Chunk *chunk, const unsigned char *value, size_t len G_GNUC_UNUSED)
{
    char *out = chunk_reserve(chunk, 1);

    *out++ = *value ? 't' : 'f';
    return cell_until(chunk, out);
}

static Cell decode_integer(Chunk *chunk, const unsigned char *value, size_t len)
{
    int64_t number = len == 8   ? signed_64(value)
                     : len == 4 ? (int32_t)network_32(value)
                                : (int16_t)network_16(value);
    char *out = chunk_reserve(chunk, LONGEST_SCALAR);

    if (number < 0)
        *out++ = '-';
    return cell_until(chunk, put_unsigned(out, number < 0 ? -(uint64_t)number : (uint64_t)number));
}

static Cell decode_uuid(Chunk *chunk, const unsigned char *value, size_t len G_GNUC_UNUSED)
{
    static const char HEX[] = "0123456789abcdef";
    static const unsigned char PLACES[] = {0, 2, 4, 6, 9, 11, 14, 16, 19, 21, 24, 26, 28, 30, 32, 34};
    char *out = chunk_reserve(chunk, LONGEST_SCALAR);

    out[8] = out[13] = out[18] = out[23] = '-';
    for (size_t i = 0; i < sizeof PLACES; i++) {
        out[PLACES[i]] = HEX[value[i] >> 4];
        out[PLACES[i] + 1] = HEX[value[i] & 15];
    }
    return cell_until(chunk, out + 36);
}

/* Base-10000 digits that are not sent, before or after those that are, are zero. */
static unsigned numeric_digit(const unsigned char *value, int index)
{
    return index >= 0 && index < network_16(value) ? network_16(value + 8 + 2 * index) : 0;
}

static Cell decode_numeric(Chunk *chunk, const unsigned char *value, size_t len G_GNUC_UNUSED)
{
    int weight = (int16_t)network_16(value + 2);
    unsigned sign = network_16(value + 4);
    int scale = network_16(value + 6);

    if (sign == NUMERIC_NAN)
        return put_word(chunk, "NaN");
    if (sign == NUMERIC_INFINITY || sign == NUMERIC_MINUS_INFINITY)
        return put_word(chunk, sign == NUMERIC_INFINITY ? "Infinity" : "-Infinity");
    char *out = chunk_reserve(chunk, (size_t)(4 * MAX(weight, 0) + scale) + LONGEST_SCALAR);

    if (sign == NUMERIC_NEGATIVE)
        *out++ = '-';
    out = put_unsigned(out, weight < 0 ? 0 : numeric_digit(value, 0));
    for (int i = 1; i <= weight; i++)
        out = put_4_digits(out, numeric_digit(value, i));
    if (scale > 0)
        *out++ = '.';
    for (int i = 0; 4 * i < scale; i++)
        put_4_digits(out + 4 * i, numeric_digit(value, weight + 1 + i));
    return cell_until(chunk, out + scale);
}

static char *put_date(char *out, int64_t days, bool *before_christ)
{
    Date date = calendar_date(days);
    int year = date.year > 0 ? date.year : 1 - date.year;

    *before_christ = date.year <= 0;
    out = year < 10000 ? put_4_digits(out, (unsigned)year) : put_unsigned(out, (uint64_t)year);
    *out++ = '-';
    out = put_2_digits(out, (unsigned)date.month);
    *out++ = '-';
    return put_2_digits(out, (unsigned)date.day);
}

static char *put_time(char *out, uint64_t micros)
{
    unsigned seconds = (unsigned)(micros / MICROS_PER_SECOND);
    unsigned fraction = (unsigned)(micros % MICROS_PER_SECOND);

    out = put_2_digits(out, seconds / 3600);
    *out++ = ':';
    out = put_2_digits(out, seconds / 60 % 60);
    *out++ = ':';
    out = put_2_digits(out, seconds % 60);
    if (fraction == 0)
        return out;
    *out++ = '.';
    out = put_4_digits(put_2_digits(out, fraction / 10000), fraction % 10000);
    while (out[-1] == '0')
        out--;
    return out;
}

static Cell decode_date(Chunk *chunk, const unsigned char *value, size_t len G_GNUC_UNUSED)
{
    int32_t days = (int32_t)network_32(value);
    bool before_christ;

    if (days == INT32_MAX || days == INT32_MIN)
        return put_word(chunk, days > 0 ? "infinity" : "-infinity");
    char *out = put_date(chunk_reserve(chunk, LONGEST_SCALAR), days, &before_christ);

    return cell_until(chunk, before_christ ? stpcpy(out, " BC") : out);
}

static inline Cell put_timestamp(Chunk *chunk, int64_t micros, const char *zone)
{
    int64_t days = micros / MICROS_PER_DAY - (micros % MICROS_PER_DAY < 0);
    bool before_christ;

    if (micros == INT64_MAX || micros == INT64_MIN)
        return put_word(chunk, micros > 0 ? "infinity" : "-infinity");
    char *out = put_date(chunk_reserve(chunk, LONGEST_SCALAR), days, &before_christ);

    *out++ = ' ';
    out = stpcpy(put_time(out, (uint64_t)(micros - days * MICROS_PER_DAY)), zone);
    return cell_until(chunk, before_christ ? stpcpy(out, " BC") : out);
}

static Cell decode_timestamp(Chunk *chunk, const unsigned char *value, size_t len G_GNUC_UNUSED)
{
    return put_timestamp(chunk, signed_64(value), "");
}

static Cell decode_utc(Chunk *chunk, const unsigned char *value, size_t len G_GNUC_UNUSED)
{
    return put_timestamp(chunk, signed_64(value), "+00");
}

static const ColumnType TYPES[] = {
    {16, FIELD_BOOL, decode_bool, "%s", true},
    {20, FIELD_NUMBER, decode_integer, "%s", true},
    {21, FIELD_NUMBER, decode_integer, "%s", true},
    {23, FIELD_NUMBER, decode_integer, "%s", true},
    {1700, FIELD_NUMBER, decode_numeric, "%s"},
    {700, FIELD_NUMBER, decode_text, "%s::text"}, /* real */
    {701, FIELD_NUMBER, decode_text, "%s::text"}, /* double precision */
    {25, FIELD_TEXT, decode_text, "%s", true},    /* text */
    {1043, FIELD_TEXT, decode_text, "%s", true},  /* varchar */
    {1042, FIELD_TEXT, decode_text, "%s"},        /* char, whose cast would drop the padding */
    {114, FIELD_JSON, decode_text, "%s"},
    {3802, FIELD_JSON, decode_jsonb, "%s"},
    {2950, FIELD_OTHER, decode_uuid, "%s", true},
    {1082, FIELD_OTHER, decode_date, "%s", true},
    {1114, FIELD_OTHER, decode_timestamp, "%s", true},
    {TIMESTAMPTZ_OID, FIELD_OTHER, decode_utc, "%s", true},
    {869, FIELD_OTHER, decode_text, "pg_catalog.abbrev(%s)"}, /* inet, whose cast would add a mask */
};

const ColumnType *column_type(Oid oid, const char *timezone)
{
    static const char *const UTC_NAMES[] = {"UTC", "Etc/UTC", "GMT", "Etc/GMT", NULL};
    static const ColumnType local_time = {TIMESTAMPTZ_OID, FIELD_OTHER, decode_text, "%s::text", true};
    static const ColumnType other = {InvalidOid, FIELD_OTHER, decode_text, "%s::text"};

    if (oid == TIMESTAMPTZ_OID && !(timezone && g_strv_contains(UTC_NAMES, timezone)))
        return &local_time;
    for (size_t i = 0; i < G_N_ELEMENTS(TYPES); i++) {
        if (TYPES[i].oid == oid)
            return &TYPES[i];
    }
    return &other;
}
