/* Aligned columns on stdout. */
#pragma once

#include <glib.h>

typedef struct Table Table;

/* Titles are separated by "|". A column whose title starts with ">" is aligned to the right. */
Table *table_new(const char *titles);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* Adds the next cell. Control characters are spelled out. */
void table_add(Table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);

void table_print(const Table *table);
