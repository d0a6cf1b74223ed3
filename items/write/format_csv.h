/* Writes CSV. Writing a row allocates nothing, beyond growing `out`. */
#pragma once

#include "tranche/chunk.h"

#include <glib.h>

typedef struct {
    char delimiter;
    const char *line_end; /* LF or CRLF */
    const char *null;     /* what NULL is written as; a value that reads the same is quoted */
    bool quote_all;       /* but for NULL */
    bool spreadsheet;     /* text that a spreadsheet would run as a formula gets a leading apostrophe */
} CsvFormat;

/* The delimiter, LF (CRLF for a spreadsheet), and nothing for NULL. The other members may be changed
 * afterwards. */
CsvFormat csv_format(char delimiter, bool spreadsheet);

/* Appends a line of NUL-terminated values, of which any may be NULL. */
void csv_append_texts(const CsvFormat *format, GString *out, const char *const *values, size_t count);

/* Appends a line of the names, or of a row's values, of the fields that are not dropped. */
void csv_append_header(const CsvFormat *format, GString *out, const Schema *schema);
void csv_append_row(const CsvFormat *shared, GString *out, const Chunk *chunk, uint32_t row);
