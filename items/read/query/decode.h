/* Turns PostgreSQL's binary values into the text that the server would have printed. The server spends most
 * of a text COPY on printing, so the worker takes that over for the common types. */
#pragma once

#include "tranche/chunk.h"

#include <postgres_ext.h>

typedef Cell Decode(Chunk *chunk, const unsigned char *value, size_t len);

typedef struct {
    Oid oid;
    FieldKind kind;
    Decode *decode;
    const char *select; /* what to ask the server for, with %s for the column */
    bool one_spelling;  /* equal values are sent as equal bytes, unless their collation says otherwise */
} ColumnType;

/* Never NULL: what has no decoder of its own is selected as text. `timezone` is the session's. */
const ColumnType *column_type(Oid oid, const char *timezone);

static inline uint16_t network_16(const unsigned char *at)
{
    return (uint16_t)(at[0] << 8 | at[1]);
}

static inline uint32_t network_32(const unsigned char *at)
{
    return (uint32_t)at[0] << 24 | (uint32_t)at[1] << 16 | (uint32_t)at[2] << 8 | at[3];
}
