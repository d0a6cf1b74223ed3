#include "items/read/csv/sample.h"

#include "core/names.h"
#include "items/read/csv/cut.h"

#define SAMPLE_ROWS 40
/* Past this many bytes, two rows are enough. */
#define SAMPLE_SIZE ((int64_t)256 * 1024)
#define LONGEST_NAME 256

bool sample_is_value(const char *text)
{
    return strpbrk(text, G_CSET_DIGITS) && text[strspn(text, G_CSET_DIGITS "+-.,/: TZ")] == '\0' &&
           !g_ascii_isalpha(*text);
}

static bool is_expected(const char *text, GHashTable *expected)
{
    g_autofree char *folded = strlen(text) <= LONGEST_NAME ? name_fold(text) : NULL;

    return folded && g_hash_table_contains(expected, folded);
}

static void count_spacing(const Record *record, Dialect dialect, SampleRow *row)
{
    bool quoted = false;

    for (size_t i = 0; i + 1 < record->len; i++) {
        char next = record->text[i + 1];

        quoted ^= record->text[i] == dialect.quote;
        if (!quoted && record->text[i] == dialect.delimiter) {
            row->spaced += next == ' ';
            row->tight += next != ' ' && next != dialect.quote && next != dialect.delimiter;
        }
    }
}

static SampleRow row_of(const Record *record, Dialect dialect, GHashTable *expected)
{
    SampleRow row = {*record,
                     record->kind == RECORD_DATA ? csv_cut_texts(dialect, record) : g_ptr_array_new()};

    row.record.text = NULL;
    count_spacing(record, dialect, &row);
    for (guint i = 0; i < row.cells->len; i++) {
        const char *text = row.cells->pdata[i];

        if (!*text)
            continue;
        row.filled++;
        row.used = i + 1;
        row.matches += expected && is_expected(text, expected);
        row.has_value |= sample_is_value(text);
    }
    return row;
}

static void row_clear(void *row)
{
    g_ptr_array_unref(((SampleRow *)row)->cells);
}

static void find_width(Sample *sample)
{
    for (guint i = 0; i < sample->rows->len; i++) {
        guint width = sample_row(sample, i)->cells->len;
        guint votes = 0;

        for (guint j = 0; width > 0 && j < sample->rows->len; j++)
            votes += sample_row(sample, j)->cells->len == width;
        if (votes > sample->votes) {
            sample->width = width;
            sample->votes = votes;
        }
    }
}

Sample *sample_take(Cursor *cursor, Dialect dialect, GHashTable *expected, Error **error)
{
    g_autoptr(Cursor) ahead = cursor_open(&cursor->source, cursor->mark, error);
    g_autoptr(Sample) sample = g_new(Sample, 1);
    CsvFramer framer = {dialect};
    bool gap = false;
    Record record;

    *sample = (Sample){dialect, g_array_new(FALSE, FALSE, sizeof(SampleRow))};
    g_array_set_clear_func(sample->rows, row_clear);
    if (!ahead)
        return NULL;
    while (sample->rows->len < (ahead->mark.offset - cursor->mark.offset < SAMPLE_SIZE ? SAMPLE_ROWS : 2)) {
        if (!cursor_next(ahead, csv_frame, &framer, &record, error))
            return NULL;
        if (record.kind == RECORD_NONE)
            break;
        if (record.kind == RECORD_COMMENT)
            continue;
        SampleRow row = row_of(&record, dialect, expected);

        row.after_gap = gap;
        gap = record.kind == RECORD_DATA &&
              (row.filled == 0 || text_is_blank(record.text, record.text + record.len));
        if (gap)
            row_clear(&row);
        else
            g_array_append_val(sample->rows, row);
        /* Folding names is slow, and below a header like this one it is of no use. */
        if (sample_row_is_all_names(&row))
            expected = NULL;
    }
    find_width(sample);
    return g_steal_pointer(&sample);
}

void sample_free(Sample *sample)
{
    g_array_unref(sample->rows);
    g_free(sample);
}
