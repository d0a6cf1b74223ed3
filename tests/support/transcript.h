/* Drives a reader as the engine does, and writes down what it gave. Free of Criterion, for
 * the fuzzers' sake. */
#pragma once

#include "core/json.h"

typedef struct {
    const char *wanted; /* the target's columns, separated by commas; "name:json" is a JSON one. Or NULL. */
    int partitions;     /* 0: no split */
    uint32_t chunk;     /* rows; 0: many */
    int restart_every;  /* chunks after which the reader is closed and opened again; 0: never */
    bool places;        /* also give each row's source, offset and raw text */
} Way;

/* A line of field names, then a line a row: "2: a|NULL", "3: filtered" or "4: rejected: why". If anything
 * fails, just "error: why". Free it with g_free. */
char *transcript_of(const Context *settings, Way way);
