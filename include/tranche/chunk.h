/* A chunk is a reused table of text cells: the records that one transaction covers. Filling it allocates
 * nothing per row. One thread at a time uses a chunk. */
#pragma once

#include "tranche/error.h"

#include <stddef.h>
#include <stdint.h>

/* What a field is known to hold. Files give FIELD_TEXT; queries and tables know more. */
typedef enum {
    FIELD_TEXT,
    FIELD_NUMBER,
    FIELD_BOOL,
    FIELD_JSON,
    FIELD_OTHER,
} FieldKind;

/* How a field writes dates and numbers, as far as the job says. NULL or 0: not said. */
typedef struct {
    const char *date_format; /* as for strptime */
    const char *timezone;    /* of timestamps that name none */
    char decimal;            /* '.' or ',' */
    bool canonical;          /* PostgreSQL wrote the text: ISO dates, decimal points, empty is not NULL */
} Spelling;

typedef struct {
    char *name;
    FieldKind kind;
    Spelling spelling; /* its strings belong to the item that added the field */
    bool dropped;      /* keeps its cells, but later processors and the writer do not see it */
} Field;

/* The reader adds its fields when it opens; each processor may then add, rename and drop. */
typedef struct {
    Field *fields;
    uint32_t count;
} Schema;

/* Adds a text field. The pointer holds until the next call. */
Field *schema_add(Schema *schema, const char *name);
void schema_rename(Schema *schema, uint32_t field, const char *name);

/* Finds a field ignoring case, spaces and punctuation; an exact match wins. No match (ERROR_NOT_FOUND) and a
 * tie (ERROR_USAGE) give -1. */
int schema_find(const Schema *schema, const char *name, Error **error);

/* A stretch of Chunk.bytes, not NUL-terminated. Offsets survive growth. Cells may overlap `raw`, so nobody
 * changes bytes in place. */
typedef struct {
    uint32_t at, len;
} Cell;

#define CELL_NULL ((Cell){0, UINT32_MAX})

static inline bool cell_is_null(Cell cell)
{
    return cell.len == UINT32_MAX;
}

typedef enum {
    ROW_LIVE, /* to be written; the only fate that processors and writers look at */
    ROW_FILTERED,
    ROW_REJECTED,
    ROW_LOADED_BEFORE, /* an earlier execution committed it */
} Fate;

typedef struct {
    uint64_t line;   /* where the record starts in its source, from 1; for other inputs its ordinal */
    uint64_t offset; /* files: where it starts in the source's decoded bytes */
    Cell raw;        /* the record as it came, without its line end; CELL_NULL if there is no such thing */
    uint32_t source; /* its index among the input's sources */
    uint8_t fate;
} Row;

typedef enum {
    REJECT_PARSE,
    REJECT_PROCESS,
    REJECT_CONVERSION,
    REJECT_DATABASE,
} RejectKind;

typedef struct {
    uint32_t row;
    RejectKind kind;
    char sqlstate[6]; /* empty unless a server refused the row, or would have */
    char *column;     /* or NULL */
    char *reason;
} Reject;

/* This many bytes past any cell may be read, whatever they hold. */
#define CHUNK_PADDING 32

/* This many chunks are in flight: one is filled while the other is written. */
#define CHUNK_LANES 2

typedef struct {
    const Schema *schema;
    uint32_t width; /* cells a row */
    unsigned lane;  /* below CHUNK_LANES: which of its buffers a writer uses for this chunk */

    char *bytes;
    size_t used, capacity;
    Cell *cells;
    Row *rows;
    uint32_t count, allocated;
    Reject *rejects; /* in the order they were found */
    uint32_t reject_count;

    uint32_t max_rows;
    size_t max_bytes;
    bool open_ended; /* set by a reader that could not resume after this chunk: it commits with the next */
} Chunk;

/* Whether the reader should stop adding rows. */
static inline bool chunk_full(const Chunk *chunk)
{
    return chunk->count >= chunk->max_rows ||
           (chunk->count > 0 &&
            chunk->used + (size_t)chunk->count * chunk->width * sizeof(Cell) >= chunk->max_bytes);
}

static inline Cell *chunk_cells(const Chunk *chunk, uint32_t row)
{
    return chunk->cells + (size_t)row * chunk->width;
}

/* Holds until the chunk's bytes next grow. */
static inline const char *chunk_text(const Chunk *chunk, Cell cell)
{
    return chunk->bytes + cell.at;
}

/* Adds a live row of NULL cells and gives its index. */
uint32_t chunk_add_row(Chunk *chunk, uint32_t source, uint64_t line);

/* Room for `size` more bytes at bytes + used; the caller adds what it fills to `used`. */
char *chunk_reserve(Chunk *chunk, size_t size);

/* Copies text into the chunk. It may be some of the chunk's own. */
Cell chunk_put(Chunk *chunk, const char *text, size_t len);

/* Marks a row as bad; whether that is a skip or fails the step is the engine's decision. The pointer holds
 * until the next call. */
Reject *chunk_reject(Chunk *chunk, uint32_t row, RejectKind kind, const char *column, const char *format, ...)
    TRANCHE_PRINTF(5, 6);
