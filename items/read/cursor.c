#include "items/read/cursor.h"

#include <inttypes.h>

#define CACHE_LINE 64

#ifndef FUZZING
/* Small enough for the bytes to be in the processor's cache still when they are framed and cut. */
#define BLOCK_SIZE ((size_t)64 * 1024)
#else
/* So that short inputs straddle reads. */
#define BLOCK_SIZE ((size_t)CACHE_LINE)
#endif

#define WINDOW_SIZE_LIMIT (RECORD_LIMIT + 2)

bool frame_line(void *unused G_GNUC_UNUSED, const Window *window, Record *record)
{
    return frame_until(window, scan_line_end(window->at, window->end), record);
}

/* Moves the unread bytes only when that frees as many, so that a long look ahead stays linear. Each byte
 * keeps the alignment that it has in the file, without which the kernel copies at a third of its speed on
 * some processors. */
static void make_room(Cursor *self)
{
    size_t unread = self->filled - self->at;
    size_t start = (size_t)self->mark.offset % CACHE_LINE;
    char *old = self->buffer;

    if (self->at < start + unread + 1 || start + unread + BLOCK_SIZE > self->capacity) {
        if (self->filled + BLOCK_SIZE <= self->capacity)
            return;
        self->capacity = 2 * MAX(self->capacity, BLOCK_SIZE);
        self->buffer = g_aligned_alloc(1, self->capacity + CACHE_LINE, CACHE_LINE);
    }
    if (unread > 0)
        memmove(self->buffer + start, old + self->at, unread);
    if (old != self->buffer)
        g_aligned_free(old);
    self->at = start;
    self->filled = start + unread;
}

static bool fill(Cursor *self, size_t size, Error **error)
{
    while (self->filled - self->at < size && !self->ended) {
        make_room(self);
        ssize_t got = stream_read(self->stream, self->buffer + self->filled, BLOCK_SIZE, error);

        self->failed = got < 0;
        if (self->failed)
            return false;
        self->filled += (size_t)got;
        self->ended = got == 0;
        memset(self->buffer + self->filled, 0, SCAN_WIDTH);
        if (self->tap)
            self->tap(self->tap_data, self->buffer + self->filled - got, (size_t)got);
    }
    return true;
}

bool cursor_advance(Cursor *cursor, Mark mark, Error **error)
{
    while (cursor->mark.offset < mark.offset && !cursor->ended) {
        if (!fill(cursor, 1, error))
            return false;
        cursor_drop(cursor, MIN((size_t)(mark.offset - cursor->mark.offset), cursor->filled - cursor->at));
    }
    cursor->mark = mark;
    return true;
}

Cursor *cursor_open(const Source *source, Mark mark, Error **error)
{
    Stream *stream = stream_open(source, error);

    if (!stream)
        return NULL;
    g_autoptr(Cursor) self = g_new(Cursor, 1);

    /* Compressed and converted bytes can only be reached from the start. */
    *self =
        (Cursor){.mark = {stream_is_plain(stream) ? mark.offset : 0}, .source = *source, .stream = stream};
    self->source.blob = unpacker_blob(stream_unpacker(stream));
    make_room(self);
    if (stream_is_plain(stream))
        unpacker_seek(stream_unpacker(stream), mark.offset);
    return cursor_advance(self, mark, error) ? g_steal_pointer(&self) : NULL;
}

void cursor_close(Cursor *cursor)
{
    stream_close(cursor->stream);
    g_aligned_free(cursor->buffer);
    g_free(cursor);
}

static inline Window window_of(const Cursor *self)
{
    const char *at = self->buffer + self->at;
    size_t unread = self->filled - self->at;

    if (G_UNLIKELY(unread >= WINDOW_SIZE_LIMIT))
        return (Window){at, at + WINDOW_SIZE_LIMIT, self->mark.offset, WINDOW_LIMIT};
    return (Window){at, at + unread, self->mark.offset, self->ended ? WINDOW_LAST : WINDOW_MORE};
}

bool cursor_next(Cursor *cursor, Framer *frame, void *framer, Record *record, Error **error)
{
    for (;;) {
        Window window = window_of(cursor);
        size_t size = (size_t)(window.end - window.at);

        *record = (Record){.text = window.at, .offset = cursor->mark.offset, .line = cursor->mark.line};
        if (G_LIKELY(size > 0 && frame(framer, &window, record)))
            break;
        if (window.after == WINDOW_LAST) {
            g_assert(size == 0);
            record->kind = RECORD_NONE;
            return true;
        }
        if (window.after == WINDOW_LIMIT)
            return error_set(error, ERROR_FAILED,
                             "%s:%" PRId64 ": the record is longer than the limit of %d MB; check that the "
                             "file has the format that the job expects",
                             cursor->source.name, record->line, RECORD_LIMIT_MB);
        if (!fill(cursor, MIN(2 * size + 1, WINDOW_SIZE_LIMIT), error))
            return false;
    }
    if (G_UNLIKELY(record->kind == RECORD_FATAL))
        return error_set(error, ERROR_FAILED, "%s:%" PRId64 ": %s", cursor->source.name, record->line,
                         record->fault);
    cursor_drop(cursor, record->size);
    cursor->mark.line += record->lines;
    return true;
}

bool cursor_peek(Cursor *cursor, size_t size, Window *window, Error **error)
{
    bool filled = fill(cursor, size, error);

    *window = window_of(cursor);
    return filled;
}

void cursor_skip(Cursor *cursor, size_t size)
{
    const char *at = cursor->buffer + cursor->at;

    cursor->mark.line += text_count_lines(at, at + size);
    cursor_drop(cursor, size);
}

void cursor_drop(Cursor *cursor, size_t size)
{
    cursor->mark.offset += (int64_t)size;
    cursor->at += size;
}

bool cursor_drop_block(Cursor *cursor, Error **error)
{
    cursor_drop(cursor, cursor->filled - cursor->at);
    return fill(cursor, 1, error);
}

bool cursor_check(const Cursor *cursor, Error **error)
{
    return blob_check(cursor->source.blob, error);
}
