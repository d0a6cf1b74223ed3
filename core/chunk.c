#include "core/chunk.h"

#define INITIAL_BYTES 4096

Chunk *chunk_new(const Schema *schema, unsigned lane)
{
    Chunk *chunk = g_new0(Chunk, 1);

    chunk->schema = schema;
    chunk->width = schema->count;
    chunk->lane = lane;
    chunk_reserve(chunk, INITIAL_BYTES);
    return chunk;
}

void chunk_reset(Chunk *chunk, uint32_t max_rows, size_t max_bytes)
{
    for (uint32_t i = 0; i < chunk->reject_count; i++) {
        g_free(chunk->rejects[i].column);
        g_free(chunk->rejects[i].reason);
    }
    g_clear_pointer(&chunk->rejects, g_free);
    chunk->reject_count = 0;
    chunk->count = 0;
    chunk->used = 0;
    chunk->open_ended = false;
    chunk->max_rows = max_rows;
    chunk->max_bytes = max_bytes;
}

void chunk_free(Chunk *chunk)
{
    chunk_reset(chunk, 0, 0);
    g_free(chunk->bytes);
    g_free(chunk->cells);
    g_free(chunk->rows);
    g_free(chunk);
}

uint32_t chunk_add_row(Chunk *chunk, uint32_t source, uint64_t line)
{
    if (G_UNLIKELY(chunk->count == chunk->allocated)) {
        chunk->allocated = MAX(64, chunk->allocated * 2);
        chunk->rows = g_renew(Row, chunk->rows, chunk->allocated);
        chunk->cells = g_renew(Cell, chunk->cells, (size_t)chunk->allocated * MAX(chunk->width, 1));
    }
    Cell *cells = chunk_cells(chunk, chunk->count);

    for (uint32_t i = 0, width = chunk->width; i < width; i++)
        cells[i] = CELL_NULL;
    chunk->rows[chunk->count] = (Row){.line = line, .raw = CELL_NULL, .source = source, .fate = ROW_LIVE};
    return chunk->count++;
}

char *chunk_reserve(Chunk *chunk, size_t size)
{
    if (G_UNLIKELY(chunk->used + size > chunk->capacity)) {
        g_assert(chunk->used + size < UINT32_MAX);
        chunk->capacity = MAX(chunk->used + size, chunk->capacity * 2);
        chunk->bytes = g_realloc(chunk->bytes, chunk->capacity + CHUNK_PADDING);
    }
    return chunk->bytes + chunk->used;
}

Cell chunk_put(Chunk *chunk, const char *text, size_t len)
{
    size_t own_offset = (uintptr_t)text - (uintptr_t)chunk->bytes;
    char *room = chunk_reserve(chunk, len);
    Cell cell = {(uint32_t)chunk->used, (uint32_t)len};

    if (len > 0)
        memcpy(room, own_offset < chunk->used ? chunk->bytes + own_offset : text, len);
    chunk->used += len;
    return cell;
}

Reject *chunk_reject(Chunk *chunk, uint32_t row, RejectKind kind, const char *column, const char *format, ...)
{
    uint32_t count = chunk->reject_count++;
    va_list args;

    g_assert(chunk->rows[row].fate == ROW_LIVE);
    chunk->rows[row].fate = ROW_REJECTED;
    /* The list is full whenever its length is a power of two. */
    if ((count & (count - 1)) == 0)
        chunk->rejects = g_renew(Reject, chunk->rejects, MAX(1, (size_t)count * 2));

    va_start(args, format);
    chunk->rejects[count] = (Reject){
        .row = row, .kind = kind, .column = g_strdup(column), .reason = g_strdup_vprintf(format, args)};
    va_end(args);
    return &chunk->rejects[count];
}
