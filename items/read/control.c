#include "items/read/control.h"

#include "core/chunk.h"
#include "items/read/total.h"

#define SHOWN_BYTES 100
#define PASS_ROWS 1024
#define PASS_BYTES ((size_t)1 << 20)

const Setting CONTROL_PREFIX_SETTINGS[] = {
    {"prefix", SETTING_TEXT, "What the record starts with.", .required = true},
    {0},
};

static const Setting SUM[] = {
    {"of", SETTING_TEXT, "The field of the data records that is added up.", .required = true},
    {0},
};

const Setting CONTROL_TOTALS_SETTINGS[] = {
    {"count", SETTING_TEXT, "The name of its field that holds the number of records."},
    {"counts", SETTING_TEXT,
     "Which records that number covers: the data records, or the control records too.",
     .fallback = "\"data\"", .choices = "data|all"},
    {"sums", SETTING_NAMED, "Its fields that hold sums, by their names.", .members = SUM},
    {0},
};

/* The check of one file. */
typedef struct {
    const Format *format;
    void *state;
    Env *env;
    size_t index;
    const char *name;
    const Context *trailer; /* its settings */
    Mark trailer_mark;
} Control;

typedef struct {
    const char *name; /* in the trailer */
    int field;
    Total total;
} Sum;

static const Context *control_setting(const Env *env, const char *which)
{
    return json_object_get(json_object_get(env->settings, "control"), which);
}

static bool has_prefix(const Record *record, const Context *settings)
{
    size_t quoted = record->len > 0 && *record->text == '"';

    return text_starts_with(record->text + quoted, record->len - quoted, context_string(settings, "prefix"));
}

/* Spreadsheets pad a file with rows of delimiters. */
static bool is_padding(const Record *record)
{
    size_t len = record->len;

    while (len > 0 && strchr(",;| \t\x1a", record->text[len - 1]))
        len--;
    return record->kind == RECORD_COMMENT || (record->kind != RECORD_NONE && len == 0);
}

bool control_pass_header(const Format *format, void *state, const Env *env, Cursor *cursor, Context *file,
                         Error **error)
{
    const Context *header = control_setting(env, "header");
    Record record;

    if (!header)
        return true;
    if (format->begin)
        format->begin(state, file);
    do {
        if (!cursor_next(cursor, format->frame, state, &record, error))
            return false;
    } while (is_padding(&record));
    context_set_long(file, "control_offset", record.offset);
    context_set_long(file, "control_line", record.line);
    return has_prefix(&record, header) ||
           error_set(error, ERROR_FAILED, AT_LINE "the header record, which starts with \"%s\", is missing",
                     cursor->source.name, record.line, context_string(header, "prefix"));
}

/* The fields of the control record at a mark. */
static Context *values_at(const Control *self, Mark mark, const Context *settings, Error **error)
{
    g_autoptr(Cursor) cursor = files_cursor(self->env, self->index, mark, error);
    Record record;

    if (!cursor || !cursor_next(cursor, self->format->frame, self->state, &record, error))
        return NULL;
    Context *values =
        record.kind == RECORD_DATA
            ? self->format->cut_control(self->state, &record, json_object_get(settings, "columns"))
            : NULL;

    if (!values)
        error_raise(error, ERROR_FAILED, AT_LINE "the control record does not fit its \"columns\"",
                    self->name, mark.line);
    return values;
}

static bool export_header(const Control *self, const Context *header, Error **error)
{
    const Context *file = files_entry(self->env, self->index);
    Mark mark = {context_long(file, "control_offset", 0), context_long(file, "control_line", 1)};
    g_autoptr(Context) values = values_at(self, mark, header, error);
    const char *name;
    json_t *value;

    json_object_foreach (values, name, value)
        env_export(self->env, name, json_string_value(value));
    return values != NULL;
}

static bool find_trailer(Control *self, Error **error)
{
    Context *file = files_entry(self->env, self->index);
    g_autoptr(Cursor) cursor = files_cursor(self->env, self->index, files_start(file), error);
    bool found = false;
    Record record;

    for (;;) {
        if (!cursor || !files_go_on(self->env, error) ||
            !cursor_next(cursor, self->format->frame, self->state, &record, error))
            return false;
        if (record.kind == RECORD_NONE)
            break;
        if (!is_padding(&record)) {
            found = has_prefix(&record, self->trailer);
            self->trailer_mark = (Mark){record.offset, record.line};
        }
    }
    context_set_long(file, "end", self->trailer_mark.offset);
    return found ||
           error_set(
               error, ERROR_FAILED,
               "%s: the last record is not the trailer, which starts with \"%s\"; the file may be cut short",
               self->name, context_string(self->trailer, "prefix"));
}

static bool find_sums(const Control *self, const Schema *schema, GArray *sums, Error **error)
{
    const char *name;
    json_t *setting;

    json_object_foreach (json_object_get(self->trailer, "sums"), name, setting) {
        Sum sum = {name, schema_find(schema, context_string(setting, "of"), error)};

        if (sum.field < 0) {
            error_prefix(error, "the trailer's \"sums\": ");
            error_reclassify(error, ERROR_USAGE);
            return false;
        }
        sum.total = total_zero(schema->fields[sum.field].spelling.decimal);
        g_array_append_val(sums, sum);
    }
    return true;
}

static bool add_row(const Control *self, const Chunk *chunk, uint32_t row, GArray *sums, Error **error)
{
    int64_t line = (int64_t)chunk->rows[row].line;

    if (sums->len > 0 && chunk->rows[row].fate == ROW_REJECTED)
        return error_set(error, ERROR_FAILED, AT_LINE "the trailer's sums cannot be checked: %s", self->name,
                         line, chunk->rejects[0].reason);
    for (guint i = 0; i < sums->len; i++) {
        Sum *sum = &g_array_index(sums, Sum, i);
        Cell cell = chunk_cells(chunk, row)[sum->field];

        if (!cell_is_null(cell) && !total_add(&sum->total, chunk_text(chunk, cell), cell.len, error)) {
            error_prefix(error, AT_LINE "the trailer's sums cannot be checked: \"%.*s\" in \"%s\" ",
                         self->name, line, (int)MIN(cell.len, SHOWN_BYTES), chunk_text(chunk, cell),
                         chunk->schema->fields[sum->field].name);
            return false;
        }
    }
    return true;
}

static bool add_up(const Control *self, void *reader, const Schema *schema, GArray *sums, Sum *count,
                   Error **error)
{
    g_autoptr(Chunk) chunk = chunk_new(schema, 0);
    g_autoptr(Context) position = json_object();

    for (bool done = false; !done;) {
        chunk_reset(chunk, PASS_ROWS, PASS_BYTES);
        if (!files_go_on(self->env, error) || !files_read(reader, chunk, position, &done, error))
            return false;
        for (uint32_t row = 0; row < chunk->count; row++) {
            const char *text = chunk_text(chunk, chunk->rows[row].raw);

            if (chunk->rows[row].fate == ROW_FILTERED &&
                is_padding(&(Record){.text = text, .len = chunk->rows[row].raw.len}))
                continue;
            count->total.digits++;
            if (!add_row(self, chunk, row, sums, error))
                return false;
        }
    }
    return true;
}

static bool compare(const Control *self, const Context *stated, const Sum *sum, Error **error)
{
    const char *text = context_string(stated, sum->name);
    g_autofree char *found = total_format(sum->total);
    Total number = {.rules = sum->total.rules};

    if (!text)
        return error_set(error, ERROR_USAGE, "\"%s\" is not among the trailer's \"columns\"", sum->name);
    return (*text && total_add(&number, text, strlen(text), NULL) && total_equal(number, sum->total)) ||
           error_set(error, ERROR_FAILED,
                     AT_LINE "the trailer's \"%s\" is %s, but the records give %s; ask for the file again",
                     self->name, self->trailer_mark.line, sum->name, *text ? text : "empty", found);
}

static bool check_totals(const Control *self, Error **error)
{
    json_int_t index = (json_int_t)self->index;
    g_autoptr(Context) range = json_pack("{sI sI}", "file", index, "end_file", index);
    g_autoptr(Context) stated = values_at(self, self->trailer_mark, self->trailer, error);
    g_autoptr(Schema) schema = schema_new();
    g_autoptr(GArray) sums = g_array_new(FALSE, FALSE, sizeof(Sum));
    Sum count = {context_string(self->trailer, "count"), .total = total_zero('.')};
    void *reader = stated ? files_open(self->format, self->env, range, schema, error) : NULL;

    if (!reader)
        return false;
    bool ok = find_sums(self, schema, sums, error) && add_up(self, reader, schema, sums, &count, error);

    files_close(reader);
    if (strcmp(context_string(self->trailer, "counts"), "all") == 0)
        count.total.digits += control_setting(self->env, "header") ? 2 : 1;
    ok = ok && (!count.name || compare(self, stated, &count, error));
    for (guint i = 0; ok && i < sums->len; i++)
        ok = compare(self, stated, &g_array_index(sums, Sum, i), error);
    return ok;
}

bool control_verify(const Format *format, Env *env, size_t index, Error **error)
{
    const Context *header = control_setting(env, "header");
    Control self = {format, NULL, env, index, files_name(env, index), control_setting(env, "trailer")};

    if (!header && !self.trailer)
        return true;
    self.state = format->open(env, error);
    if (!self.state)
        return false;
    if (format->begin)
        format->begin(self.state, files_entry(env, index));
    bool ok = (!header || export_header(&self, header, error)) &&
              (!self.trailer || (find_trailer(&self, error) && check_totals(&self, error)));

    format->close(self.state);
    return ok;
}
