/* Cuts a CSV record that the framer found sound into its fields. */
#pragma once

#include "items/read/csv/frame.h"
#include "tranche/chunk.h"

typedef struct {
    Dialect dialect;
    bool empty_is_null;
    GPtrArray *nulls; /* the other texts that mean NULL when they are not quoted */
} CsvCutter;

/* With NULL `settings`, only an empty field is NULL. They must outlive the cutter. */
void csv_cutter_init(CsvCutter *cutter, Dialect dialect, const Context *settings);
void csv_cutter_clear(CsvCutter *cutter);

/* Fills up to `room` cells, and gives how many fields there are. `raw` is the chunk's copy of the record,
 * which cells point into wherever nothing has to be unescaped. */
size_t csv_cut(CsvCutter *cutter, const Record *record, Chunk *chunk, Cell raw, Cell *cells, size_t room);

/* The fields as strings, of which there are at most FIELD_LIMIT + 1. For the few records that planning looks
 * at. */
GPtrArray *csv_cut_texts(Dialect dialect, const Record *record);
