/* Where the fields of a fixed-width record are. */
#pragma once

#include "core/json.h"
#include "tranche/item.h"

/* `columns`: the setting that a layout is made from. */
extern const Setting FIXED_COLUMNS_SETTINGS[];

typedef struct {
    const char *name; /* NULL for filler */
    size_t from, to;  /* from 0, and without `to` */
    int field;        /* the owner's to set */
} Column;

/* The columns of valid settings, whose names they borrow. Fails if one has no place. */
GArray *fixed_columns_parse(const json_t *columns, Error **error);

/* Counts text in the unit of the columns' places. */
typedef struct Ruler Ruler;

/* Goes by the reader's `unit` and `encoding`. */
Ruler *ruler_new(const Context *settings);
void ruler_free(Ruler *ruler);

/* A place in a text, and how many units precede it. */
typedef struct {
    const char *at;
    size_t units;
} Place;

/* Moves forward to `units`, or to `end`. It overshoots if that lies inside a character. */
void ruler_advance(Ruler *ruler, Place *place, size_t units, const char *end);
