/* The `csv` reader. */
#include "items/read/control.h"
#include "items/read/csv/cut.h"
#include "items/read/csv/survey.h"
#include "items/read/csv/totals.h"

static const Setting CONTROL_COLUMNS[] = {
    {"columns", SETTING_TEXTS, "The names of its fields, in order.", .required = true},
    {0},
};

DEFINE_CONTROL_SETTINGS(CONTROL, CONTROL_COLUMNS);

static const Setting SETTINGS[] = {
    {.members = FILE_SETTINGS},
    {"delimiter", SETTING_TEXT,
     "The character between fields, or `tab`. Without it, the one of comma, semicolon, tab and bar that "
     "fits the header is used."},
    {"quote", SETTING_TEXT,
     "The character around a field that holds delimiters or line ends. Empty for none.",
     .fallback = "\"\\\"\""},
    {"escape", SETTING_TEXT,
     "A character that makes a quote or itself ordinary inside quotes, such as a backslash. A doubled quote "
     "always stands for one."},
    {"header", SETTING_BOOL,
     "Whether a line of names precedes the records. If it is false, the fields are `columns`, or else the "
     "target's columns in order. If it is not set, a header is expected, but a line that looks like data is "
     "never taken for one."},
    {"columns", SETTING_TEXTS,
     "The names of the fields, in order. They replace a header that has other names."},
    {"skip_lines", SETTING_NUMBER, "How many lines to leave out at the start of each file."},
    {"comment", SETTING_TEXT, "Lines that start with this text are left out, and are not counted."},
    {"null", SETTING_TEXTS, "The texts that mean NULL when they are not in quotes.", .fallback = "[\"\"]"},
    {"trim", SETTING_BOOL,
     "Whether to remove spaces and tabs around fields, outside their quotes. If it is not set, "
     "that is done only where a space follows every delimiter of the header and the first records."},
    {"total_row", SETTING_TEXT,
     "What becomes of a last row that holds only `Total` and numbers: it is counted as "
     "filtered, or kept as data. If it is not set, such a row stops the step before anything is loaded.",
     .choices = "filter|keep"},
    {"blank_rows", SETTING_TEXT,
     "What becomes of empty lines and lines of only delimiters: they are counted as filtered, or kept as "
     "rows of NULLs.",
     .fallback = "\"filter\"", .choices = "filter|keep"},
    {.members = CONTROL},
    {0},
};

typedef struct {
    CsvFramer framer; /* first, so that csv_frame takes the whole */
    CsvCutter cutter;
    const Env *env;
    bool keep_blank_rows;
    const char *header; /* its text, if it must not turn up among the records */
    size_t header_len;

    /* Of the current file. */
    size_t least, most;
    int64_t totals;
    int *order;  /* `most` long; NULL if the fields go straight to their cells */
    Cell *spare; /* where they go otherwise */
} Csv;

static bool check(const Context *settings, Error **error)
{
    const json_t *columns = json_object_get(settings, "columns");

    if (columns && json_array_size(columns) == 0)
        return error_set(error, ERROR_USAGE, "\"columns\" must name at least one field");
    return files_check(settings, error) && dialect_check(settings, error);
}

static void *open_format(const Env *env, Error **error G_GNUC_UNUSED)
{
    Csv *self = g_new0(Csv, 1);

    self->env = env;
    self->keep_blank_rows = strcmp(context_string(env->settings, "blank_rows"), "keep") == 0;
    if (!json_object_get(env->settings, "header") && json_array_size(fields_of(env)) > 1)
        self->header = context_string(env->plan, "header");
    if (self->header)
        self->header += strspn(self->header, "\n");
    self->header_len = self->header ? strlen(self->header) : 0;
    self->framer.dialect = dialect_of(env->settings);
    csv_cutter_init(&self->cutter, self->framer.dialect, env->settings);
    return self;
}

static void close_format(void *format)
{
    Csv *self = format;

    csv_cutter_clear(&self->cutter);
    g_free(self->order);
    g_free(self->spare);
    g_free(self);
}

static bool survey(void *format, Cursor *cursor, Context *file, Error **error)
{
    return csv_survey(((Csv *)format)->env, cursor, file, error);
}

static bool survey_end(void *format, const char *name, Window tail, Context *file, Error **error)
{
    const Csv *self = format;

    return totals_row_find(self->env, name, tail, self->framer.dialect, file, error);
}

static bool needs_end(void *format)
{
    return g_strcmp0(context_string(((Csv *)format)->env->settings, "total_row"), "filter") == 0;
}

static void name_fields(void *format)
{
    const Env *env = ((Csv *)format)->env;

    json_array_extend(fields_of(env), json_object_get(env->settings, "columns"));
}

static void begin(void *format, const Context *file)
{
    Csv *self = format;
    const json_t *order = json_object_get(file, "order");
    int64_t fields = (int64_t)json_array_size(fields_of(self->env));

    self->cutter.dialect.delimiter = (char)context_long(file, "delimiter", ',');
    self->cutter.dialect.trim = context_bool(file, "trim") || context_bool(self->env->settings, "trim");
    self->totals = context_long(file, "totals", -1);
    self->least = (size_t)context_long(file, "least", fields);
    self->most = (size_t)context_long(file, "most", fields);
    self->framer = (CsvFramer){self->cutter.dialect, self->least, self->most};
    g_clear_pointer(&self->order, g_free);
    if (!order && self->most == self->least)
        return;
    self->order = g_new(int, self->most);
    self->spare = g_renew(Cell, self->spare, self->most);
    for (size_t i = 0; i < self->most; i++)
        self->order[i] = i >= self->least ? -1
                         : order          ? (int)json_integer_value(json_array_get(order, i))
                                          : (int)i;
}

/* Spaces are a value like any other where they stand in a field of their own. */
static bool is_blank(const Csv *self, const Record *record, size_t count)
{
    const char *end = record->text + record->len;
    char delimiter = self->cutter.dialect.delimiter;
    bool spaces_count = count >= self->least && !self->cutter.dialect.trim;

    for (const char *at = record->text; at < end; at++) {
        if (*at != delimiter && *at != '\x1a' && (spaces_count || !text_is_blank(at, at + 1)))
            return false;
    }
    return true;
}

static bool is_blank_row(void *format, const Record *record)
{
    const Csv *self = format;
    size_t count = 1;

    if (self->keep_blank_rows || !is_blank(self, record, 0))
        return false;
    for (size_t i = 0; i < record->len; i++)
        count += record->text[i] == self->cutter.dialect.delimiter;
    return is_blank(self, record, count);
}

static void put_in_order(const Csv *self, size_t count, Chunk *chunk, uint32_t row)
{
    for (size_t i = 0; i < count; i++) {
        Cell cell = self->spare[i];

        if (self->order[i] >= 0) {
            chunk_cells(chunk, row)[self->order[i]] = cell;
        } else if (!cell_is_null(cell) &&
                   !text_is_blank(chunk_text(chunk, cell), chunk_text(chunk, cell) + cell.len)) {
            chunk_reject(chunk, row, REJECT_PARSE, NULL, "field %zu has a value, but its column has no name",
                         i + 1);
            return;
        }
    }
}

static bool repeats_header(const Csv *self, const Record *record)
{
    size_t mark = text_starts_with(record->text, record->len, UTF8_BOM) ? strlen(UTF8_BOM) : 0;

    return record->len - mark == self->header_len && self->header &&
           memcmp(record->text + mark, self->header, self->header_len) == 0;
}

static bool cut(void *format, const Record *record, Chunk *chunk, uint32_t row)
{
    Csv *self = format;
    Cell *cells = chunk_cells(chunk, row);
    size_t count = csv_cut(&self->cutter, record, chunk, chunk->rows[row].raw,
                           self->order ? self->spare : cells, self->most);

    if (G_UNLIKELY(is_blank(self, record, count))) {
        for (uint32_t i = 0; i < chunk->width; i++)
            cells[i] = CELL_NULL;
        return self->keep_blank_rows;
    }
    if (G_UNLIKELY(record->offset == self->totals))
        chunk->rows[row].fate = ROW_FILTERED;
    else if (G_UNLIKELY(repeats_header(self, record)))
        chunk_reject(chunk, row, REJECT_PARSE, NULL,
                     "the record repeats the header, as in files that were joined; remove it, or set "
                     "\"header\" to true if it is data");
    else if (G_UNLIKELY(count < self->least || count > self->most))
        chunk_reject(chunk, row, REJECT_PARSE, NULL, "the record has %zu field%s instead of %zu", count,
                     count == 1 ? "" : "s", count < self->least ? self->least : self->most);
    else if (self->order)
        put_in_order(self, count, chunk, row);
    return true;
}

static Context *cut_control(void *format, const Record *record, const json_t *columns)
{
    g_autoptr(GPtrArray) texts = csv_cut_texts(((Csv *)format)->cutter.dialect, record);
    Context *values = texts->len >= json_array_size(columns) ? json_object() : NULL;

    for (size_t i = 0; values && i < json_array_size(columns); i++)
        context_set_string(values, context_string_at(columns, i), texts->pdata[i]);
    return values;
}

static const Format CSV = {
    .open = open_format,
    .survey = survey,
    .begin = begin,
    .frame = csv_frame,
    .cut = cut,
    .close = close_format,
    .cut_control = cut_control,
    .by_lines = csv_by_lines,
    .is_blank = is_blank_row,
    .survey_end = survey_end,
    .needs_end = needs_end,
    .name_fields = name_fields,
};

DEFINE_FILE_READER(csv, CSV, "Reads delimited text: CSV, TSV and the like.", SETTINGS, check);
