/* Where a CSV record ends, and whether its quoting is sound. A quote is special only at a field's start. A
 * record whose quoting is broken is its first line alone, so that it never swallows the lines that follow. */
#pragma once

#include "core/json.h"
#include "items/read/cursor.h"

typedef struct {
    char delimiter;
    char quote;  /* '\n' if there is none, since no record holds one outside quotes */
    char escape; /* the quote, if there is no other */
    bool trim;
    const char *comment; /* or NULL */
} Dialect;

/* The dialect that valid settings describe, with a `delimiter` of 0 if they leave it open. */
Dialect dialect_of(const Context *settings);

/* Checks the settings that dialect_of reads. */
bool dialect_check(const Context *settings, Error **error);

static inline bool dialect_trims(const Dialect *dialect, char c)
{
    return dialect->trim && (c == ' ' || c == '\t') && c != dialect->delimiter;
}

/* Set it up afresh for each pass over a file. */
typedef struct {
    Dialect dialect;
    size_t least, most; /* how many fields a record has, or 0 if that is not yet known */
    int64_t open_until; /* a quote that is open at any earlier line end is still open at this offset */
} CsvFramer;

bool csv_frame(void *framer, const Window *window, Record *record);

/* A Format's `by_lines`. */
size_t csv_by_lines(void *framer, const char *text, size_t len);
