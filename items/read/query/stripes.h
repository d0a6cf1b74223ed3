/* Reads a large table through several connections that share one snapshot, since one server process is slower
 * than the worker. They take stripes of its pages in turn, each filling its socket while the others' rows are
 * read, so the rows come in the order of a plain scan. */
#pragma once

#include "items/read/query/source.h"
#include "items/read/query/stream.h"

typedef struct Stripes Stripes;

/* `select` reads all of the source, and ends in a WHERE clause. Sets *stripes to NULL if the source is not a
 * large, ordinary table, or if no other connection can join its snapshot. */
bool stripes_open(const QuerySource *source, const char *select, Stripes **stripes, Error **error);

/* As row_stream_next. */
bool stripes_next(Stripes *stripes, const BinaryValue **row, Error **error);

/* Before the last row, this leaves the source's connection fit only to be closed. */
void stripes_close(Stripes *stripes);
