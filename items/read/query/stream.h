/* The rows of one SELECT in binary form, one at a time. They come by COPY, which is the cheapest way but
 * takes no parameters, or else in libpq's single-row mode. */
#pragma once

#include "repo/db.h"

#include <stdint.h>

typedef struct {
    const unsigned char *bytes; /* NULL for NULL */
    size_t len;
} BinaryValue;

typedef struct RowStream RowStream;

RowStream *row_stream_open(Db *db, const char *select, DbArgs args, uint32_t width, Error **error);

/* Sets *row to `width` values that hold until the next call, or to NULL after the last row. */
bool row_stream_next(RowStream *stream, const BinaryValue **row, Error **error);

/* Before the last row, this leaves the connection fit only to be closed. */
void row_stream_close(RowStream *stream);
