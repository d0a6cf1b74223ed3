#include "worker/cli/table.h"

#include "core/log.h"

#include <stdio.h>

struct Table {
    guint columns;
    bool *right;
    size_t *widths;
    GPtrArray *cells;
};

static size_t width_of(const char *text)
{
    size_t width = 0;

    for (; *text; text = g_utf8_next_char(text)) {
        gunichar c = g_utf8_get_char(text);

        width += g_unichar_iszerowidth(c) ? 0 : 1 + (g_unichar_iswide(c) != FALSE);
    }
    return width;
}

Table *table_new(const char *titles)
{
    g_auto(GStrv) list = g_strsplit(titles, "|", -1);
    Table *table = g_new(Table, 1);

    table->columns = g_strv_length(list);
    table->right = g_new(bool, table->columns);
    table->widths = g_new0(size_t, table->columns);
    table->cells = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < table->columns; i++) {
        table->right[i] = list[i][0] == '>';
        table_add(table, "%s", list[i] + table->right[i]);
    }
    return table;
}

void table_free(Table *table)
{
    g_ptr_array_unref(table->cells);
    g_free(table->widths);
    g_free(table->right);
    g_free(table);
}

void table_add(Table *table, const char *format, ...)
{
    size_t *width = &table->widths[table->cells->len % table->columns];
    va_list args;

    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    char *cell = log_printable(text);

    *width = MAX(*width, width_of(cell));
    g_ptr_array_add(table->cells, cell);
}

void table_print(const Table *table)
{
    g_autoptr(GString) line = g_string_new(NULL);

    for (guint i = 0; i < table->cells->len; i++) {
        const char *cell = table->cells->pdata[i];
        guint column = i % table->columns;
        int padding = (int)(table->widths[column] - width_of(cell));
        int before = table->right[column] ? padding : 0;

        g_string_append_printf(line, "%*s%s%*s  ", before, "", cell, padding - before, "");
        if (column + 1 == table->columns) {
            puts(g_strchomp(line->str));
            g_string_truncate(line, 0);
        }
    }
}
