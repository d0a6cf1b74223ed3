#include "items/read/csv/totals.h"

#include "core/names.h"
#include "items/read/csv/cut.h"
#include "items/read/csv/sample.h"
#include "items/read/files.h"

/* The end of a longer compressed or converted file is too costly to reach unasked. */
#define LONGEST_DECODED ((int64_t)16 << 20)

static bool is_label(const char *text)
{
    static const char *const labels[] = {"total", "totals", "grandtotal", "sum", NULL};
    g_autofree char *folded = name_fold(text);

    return g_strv_contains(labels, folded);
}

static bool are_totals(const GPtrArray *cells)
{
    guint filled = 0;

    for (guint i = 0; i < cells->len; i++) {
        const char *text = cells->pdata[i];

        if (*text && !(filled++ == 0 ? is_label(text) : sample_is_value(text)))
            return false;
    }
    return filled > 1;
}

/* The last line that holds more than delimiters, as a window of its own. */
static Window last_line(Window tail, char delimiter)
{
    const char *at = tail.end;

    while (at > tail.at && (at[-1] == delimiter || g_ascii_isspace(at[-1]) || text_is_blank(at - 1, at)))
        at--;
    while (at > tail.at && at[-1] != '\n' && at[-1] != '\r')
        at--;
    return (Window){at, scan_line_end(at, tail.end), tail.offset + (at - tail.at), WINDOW_LAST};
}

bool totals_row_find(const Env *env, const char *name, Window tail, Dialect dialect, Context *file,
                     Error **error)
{
    const char *choice = context_string(env->settings, "total_row");
    CsvFramer framer = {dialect};

    if (g_strcmp0(choice, "keep") == 0 || !json_object_get(file, "least") ||
        json_object_get(json_object_get(env->settings, "control"), "trailer") ||
        (!choice && !context_bool(file, "plain") && context_long(file, "length", 0) > LONGEST_DECODED))
        return true;
    Window line = last_line(tail, dialect.delimiter);
    Record record = {.text = line.at};

    if (line.offset == files_start(file).offset || line.at == line.end ||
        !csv_frame(&framer, &line, &record) || record.kind != RECORD_DATA)
        return true;
    g_autoptr(GPtrArray) cells = csv_cut_texts(dialect, &record);

    if (!are_totals(cells))
        return true;
    context_set_long(file, "totals", line.offset);
    return choice ||
           error_set(
               error, ERROR_USAGE,
               "%s: the last line, \"%.*s\", looks like a row of totals; set \"total_row\" to \"filter\" "
               "to leave it out, or to \"keep\" if it is data",
               name, (int)record.len, record.text);
}
