/* Walks through the records of one file. A format's framer says where each ends; reading, splitting and
 * looking for a header all go through it, so they agree. */
#pragma once

#include "items/read/text.h"
#include "items/source/stream.h"

#define RECORD_LIMIT_MB 16
#define RECORD_LIMIT ((size_t)RECORD_LIMIT_MB << 20)

/* What follows a window. */
typedef enum {
    WINDOW_MORE,  /* more bytes, which the framer can ask for */
    WINDOW_LAST,  /* the end of the file */
    WINDOW_LIMIT, /* more bytes than a record may have */
} WindowEnd;

/* The bytes from a record's start on, with the padding that scan.h asks for. */
typedef struct {
    const char *at, *end;
    int64_t offset;
    WindowEnd after;
} Window;

typedef enum {
    RECORD_DATA,
    RECORD_BAD,     /* to be rejected for its `fault` */
    RECORD_COMMENT, /* not counted at all */
    RECORD_FATAL,   /* nothing can be read past its `fault` */
    RECORD_NONE,    /* the file has ended */
} RecordKind;

typedef struct {
    /* Set by the framer. */
    size_t len;     /* without its line end */
    size_t size;    /* up to the next record */
    uint32_t lines; /* the line ends within `size` */
    RecordKind kind;
    const char *fault; /* a static text */
    bool quoted;       /* CSV: a field is in quotes */

    /* Set by the cursor. The text holds until the cursor is next used. */
    const char *text;
    int64_t offset, line;
} Record;

/* Describes the record at the start of a window that is not empty, or gives false to ask for more bytes. The
 * answer must not depend on how many bytes beyond those the window has. */
typedef bool Framer(void *self, const Window *window, Record *record);

/* A framer for which each line is a record. */
bool frame_line(void *unused, const Window *window, Record *record);

/* For framers: ends the record with the line end at `at`, or with the window's end. */
static inline bool frame_until(const Window *window, const char *at, Record *record)
{
    bool line_end = at < window->end;

    if (G_UNLIKELY(at + 1 >= window->end) && window->after != WINDOW_LAST && (!line_end || *at == '\r'))
        return false;
    record->len = (size_t)(at - window->at);
    record->size = record->len + line_end + (at + 1 < window->end && at[0] == '\r' && at[1] == '\n');
    record->lines += line_end;
    return true;
}

/* Where a record starts. */
typedef struct {
    int64_t offset, line;
} Mark;

typedef struct {
    Mark mark;     /* of the next record */
    Source source; /* with its blob, for cursors that look ahead */
    Stream *stream;
    char *buffer;
    size_t at, filled, capacity;
    bool ended;  /* the buffer reaches the file's end */
    bool failed; /* the file could not be read, as opposed to framed */

    /* Optional. Gets each block as it is read, with the padding that scan.h asks for. The last is empty. */
    void (*tap)(void *data, const char *block, size_t size);
    void *tap_data;
} Cursor;

/* The source's strings must outlive the cursor. */
Cursor *cursor_open(const Source *source, Mark mark, Error **error);
void cursor_close(Cursor *cursor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cursor, cursor_close)

/* Reads up to a later mark. */
bool cursor_advance(Cursor *cursor, Mark mark, Error **error);

/* Gives the next record and moves past it. */
bool cursor_next(Cursor *cursor, Framer *frame, void *framer, Record *record, Error **error);

/* Shows at least `size` bytes, or all that are left, without moving. The window holds as a record's text
 * does. */
bool cursor_peek(Cursor *cursor, size_t size, Window *window, Error **error);

/* Moves past bytes that the last window showed. They must not end inside a CRLF. */
void cursor_skip(Cursor *cursor, size_t size);

/* The same without counting lines, for a pass that needs none. */
void cursor_drop(Cursor *cursor, size_t size);

/* Drops all that has been read, and reads on. */
bool cursor_drop_block(Cursor *cursor, Error **error);

/* Fails if the file has changed since it was stamped. */
bool cursor_check(const Cursor *cursor, Error **error);
