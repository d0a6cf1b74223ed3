/* Reads text as a value of a PostgreSQL type, and writes it in that type's binary or text form. Only a
 * zone's cache allocates. Reading changes the rules' clues and zone cache, so one thread at a time uses a set
 * of rules. */
#pragma once

#include "core/value/zone.h"

typedef enum {
    /* Only the server reads these. */
    TYPE_OTHER,
    TYPE_STRING, /* a kind of text, so it may be empty */
    TYPE_DATED,  /* has dates inside, which must not be left to DateStyle */

    TYPE_TEXT,
    TYPE_LABEL, /* of an enum */
    TYPE_JSON,
    TYPE_JSONB,
    TYPE_BOOL,
    TYPE_UUID,

    TYPE_INT2,
    TYPE_INT4,
    TYPE_INT8,
    TYPE_FLOAT4,
    TYPE_FLOAT8,
    TYPE_NUMERIC,
    TYPE_MONEY,

    TYPE_DATE,
    TYPE_TIMESTAMP,
    TYPE_TIMESTAMPTZ,
    TYPE_TIME,
} ValueType;

static inline bool type_is_integer(ValueType type)
{
    return type >= TYPE_INT2 && type <= TYPE_INT8;
}

static inline bool type_is_number(ValueType type)
{
    return type >= TYPE_INT2 && type <= TYPE_MONEY;
}

static inline bool type_has_date(ValueType type)
{
    return type >= TYPE_DATE && type <= TYPE_TIMESTAMPTZ;
}

/* What values have shown about the conventions of their column. */
enum {
    CLUE_POINT = 1 << 0,         /* 1.5 or 1,234,567 */
    CLUE_COMMA = 1 << 1,         /* 1,5 or 1.234.567 */
    CLUE_POINT_ASSUMED = 1 << 2, /* 1.234 was taken as PostgreSQL takes it */
    CLUE_GROUPS = 1 << 3,        /* thousands separators */
    CLUE_DAY_FIRST = 1 << 4,
    CLUE_MONTH_FIRST = 1 << 5,
};

typedef struct {
    ValueType type;
    int32_t modifier;     /* as in pg_attribute.atttypmod */
    uint32_t element_oid; /* not 0: values are arrays of `type`, whose OID this is */
    bool canonical;       /* a program wrote the text, and empty is not NULL */

    char decimal;            /* '.', ',' or 0 if not settled */
    char order;              /* 'd' for day first, 'm' for month first or 0 if not settled */
    uint32_t currency;       /* the sign that numbers may carry, or 0 */
    const char *date_format; /* or NULL; set it with value_set_format */
    Zone *zone;              /* of timestamps that name none; NULL leaves them to the server */
    unsigned clues;
} ValueRules;

typedef enum {
    VALUE_SURE,      /* has a binary and a text form */
    VALUE_UNSURE,    /* has only a text form, which the server will judge */
    VALUE_NULL,      /* is empty */
    VALUE_INVALID,   /* a bad row */
    VALUE_AMBIGUOUS, /* could be read two ways, so the load must not go on */
} Verdict;

typedef struct {
    const char *whole, *fraction; /* digits only; `whole` has no leading zeros */
    int32_t whole_len, fraction_len, exponent;
    bool negative;
} Decimal;

/* It points into the text that it was read from. */
typedef struct {
    const char *text; /* not NULL: this is the text form */
    size_t len;
    union {
        int64_t integer; /* also a bool, days or microseconds from 2000, and the sign word of a numeric NaN */
        double real;
        int64_t uuid[2];
    };
    Decimal decimal;
    uint32_t currency;                   /* the sign that it carried, or 0 */
    bool has_date, has_time, has_offset; /* what its text said */
    bool local;                          /* a timestamptz that is not yet in UTC */
    const char *zone;                    /* a name for the server to look up */
    size_t zone_len;
    const char *sqlstate; /* VALUE_INVALID: as the server would say */
    char problem[200];    /* VALUE_INVALID and VALUE_AMBIGUOUS: what follows the quoted text in a message */
    char digits[64];
} Value;

/* `format` is as for strptime, with %f for a second's fraction. It must outlive the rules. */
void value_set_format(ValueRules *rules, const char *format);

Verdict value_parse(ValueRules *rules, const char *text, size_t len, Value *value);

/* Neither form of a value read from `len` bytes is longer than this. */
static inline size_t value_room(const ValueRules *rules, size_t len)
{
    return (rules->element_oid ? 12 * len : len) + 64;
}

/* These write a form, without a length or a NUL, and return its end. */
char *value_put_binary(const ValueRules *rules, const Value *value, char *out);
char *value_put_text(const ValueRules *rules, const Value *value, char *out);

/* Big-endian integers, as the protocol has them. */
static inline char *put_int16(char *out, int number)
{
    uint16_t wire = GUINT16_TO_BE((uint16_t)number);

    memcpy(out, &wire, sizeof wire);
    return out + sizeof wire;
}

static inline char *put_int32(char *out, int64_t number)
{
    uint32_t wire = GUINT32_TO_BE((uint32_t)number);

    memcpy(out, &wire, sizeof wire);
    return out + sizeof wire;
}

static inline char *put_int64(char *out, int64_t number)
{
    uint64_t wire = GUINT64_TO_BE((uint64_t)number);

    memcpy(out, &wire, sizeof wire);
    return out + sizeof wire;
}

#define ARRAY_HEADER_BYTES 20

/* Starts an array of one dimension that counts from 1. */
static inline void put_array_header(char *out, uint32_t element_oid, int64_t count)
{
    put_int32(put_int32(put_int32(put_int32(put_int32(out, 1), 0), element_oid), count), 1);
}

static inline int32_t get_int32(const char *at)
{
    uint32_t wire;

    memcpy(&wire, at, sizeof wire);
    return (int32_t)GUINT32_FROM_BE(wire);
}
