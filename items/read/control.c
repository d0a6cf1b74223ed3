#include "items/read/control.h"

#include "core/chunk.h"
#include "items/read/inspect.h"
#include "items/read/total.h"

#define SHOWN_BYTES 100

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

typedef struct {
    const char *name; /* in the trailer */
    int field;
    Total total;
} Sum;

struct Trailer {
    const Format *format;
    void *state;
    Env *env;
    size_t index;
    const char *name;
    const Context *settings;
    void (*take)(void *data, const Record *record);
    void *data;

    GArray
        *held; /* of Record: one that may be the trailer and the padding after it, with texts of their own */
    Schema *schema;
    Chunk *chunk;
    GArray *sums;
    Sum count;
    Error *error;         /* why the records cannot be added up */
    int64_t foreign_line; /* the first in another encoding, or 0 */
};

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
    format_begin(format, state, file);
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

static Context *values_of(const Format *format, void *state, const char *name, const Record *record,
                          const Context *settings, Error **error)
{
    Context *values = record->kind == RECORD_DATA
                          ? format->cut_control(state, record, json_object_get(settings, "columns"))
                          : NULL;

    if (!values)
        error_raise(error, ERROR_FAILED, AT_LINE "the control record does not fit its \"columns\"", name,
                    record->line);
    return values;
}

bool control_export_header(const Format *format, void *state, Env *env, size_t index, Error **error)
{
    const Context *header = control_setting(env, "header");
    const Context *file = files_entry(env, index);
    Record record;

    if (!header)
        return true;
    Mark mark = {context_long(file, "control_offset", 0), context_long(file, "control_line", 1)};
    g_autoptr(Cursor) cursor = files_cursor(env, index, mark, error);

    format_begin(format, state, file);
    if (!cursor || !cursor_next(cursor, format->frame, state, &record, error))
        return false;
    g_autoptr(Context) values = values_of(format, state, cursor->source.name, &record, header, error);
    const char *name;
    json_t *value;

    json_object_foreach (values, name, value)
        env_export(env, name, json_string_value(value));
    return values != NULL;
}

static bool find_sums(const Trailer *self, const Schema *schema, GArray *sums, Error **error)
{
    const char *name;
    json_t *setting;

    json_object_foreach (json_object_get(self->settings, "sums"), name, setting) {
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

static bool add_row(const Trailer *self, const Chunk *chunk, uint32_t row, GArray *sums, Error **error)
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

static void held_clear(void *record)
{
    g_free((char *)((Record *)record)->text);
}

Trailer *trailer_new(const Format *format, Env *env, size_t index,
                     void (*take)(void *data, const Record *record), void *data)
{
    const Context *settings = control_setting(env, "trailer");

    if (!settings)
        return NULL;
    Trailer self = {format,
                    NULL,
                    env,
                    index,
                    files_name(env, index),
                    settings,
                    take,
                    data,
                    .held = g_array_new(FALSE, FALSE, sizeof(Record)),
                    .schema = schema_new(),
                    .sums = g_array_new(FALSE, FALSE, sizeof(Sum)),
                    .count = {context_string(settings, "count"), .total = total_zero('.')}};

    g_array_set_clear_func(self.held, held_clear);
    /* The planner's own state was made before the header was known. */
    self.state = format->open(env, NULL);
    format_begin(format, self.state, files_entry(env, index));
    if (fields_add(env, self.schema, &self.error))
        find_sums(&self, self.schema, self.sums, &self.error);
    self.chunk = chunk_new(self.schema, 0);
    return g_memdup2(&self, sizeof self);
}

void trailer_free(Trailer *trailer)
{
    trailer->format->close(trailer->state);
    g_array_unref(trailer->held);
    g_array_unref(trailer->sums);
    chunk_free(trailer->chunk);
    schema_free(trailer->schema);
    g_clear_error(&trailer->error);
    g_free(trailer);
}

static void add_up(Trailer *self, Record record)
{
    self->take(self->data, &record);
    if (!inspect_record(&record) && self->foreign_line == 0)
        self->foreign_line = record.line;
    if (self->error)
        return;
    chunk_reset(self->chunk, 1, RECORD_LIMIT);
    files_add_row(self->format, self->state, self->index, &record, self->chunk);
    if (self->chunk->rows[0].fate == ROW_FILTERED && is_padding(&record))
        return;
    self->count.total.digits++;
    add_row(self, self->chunk, 0, self->sums, &self->error);
}

void trailer_add(Trailer *trailer, const Record *record)
{
    GArray *held = trailer->held;
    bool padding = is_padding(record);

    if (!padding && held->len > 0) {
        for (guint i = 0; i < held->len; i++)
            add_up(trailer, g_array_index(held, Record, i));
        g_array_set_size(held, 0);
    }
    if (padding ? held->len > 0 : has_prefix(record, trailer->settings)) {
        Record copy = *record;

        copy.text = memcpy(g_malloc0(record->len + SCAN_WIDTH), record->text, record->len);
        g_array_append_val(held, copy);
    } else {
        add_up(trailer, *record);
    }
}

static bool compare(const Trailer *self, const Context *stated, const Sum *sum, Error **error)
{
    const char *text = context_string(stated, sum->name);
    g_autofree char *found = total_format(sum->total);
    Total number = {.rules = sum->total.rules};

    if (!text)
        return error_set(error, ERROR_USAGE, "\"%s\" is not among the trailer's \"columns\"", sum->name);
    return (*text && total_add(&number, text, strlen(text), NULL) && total_equal(number, sum->total)) ||
           error_set(error, ERROR_FAILED,
                     AT_LINE "the trailer's \"%s\" is %s, but the records give %s; ask for the file again",
                     self->name, g_array_index(self->held, Record, 0).line, sum->name, *text ? text : "empty",
                     found);
}

bool trailer_verify(Trailer *trailer, const Cursor *cursor, Error **error)
{
    Context *file = files_entry(trailer->env, trailer->index);
    const Context *settings = trailer->settings;

    if (trailer->held->len == 0)
        return error_set(
            error, ERROR_FAILED,
            "%s: the last record is not the trailer, which starts with \"%s\"; the file may be cut short",
            trailer->name, context_string(settings, "prefix"));
    const Record *record = &g_array_index(trailer->held, Record, 0);
    g_autoptr(Context) stated =
        values_of(trailer->format, trailer->state, trailer->name, record, settings, error);

    context_set_long(file, "end", record->offset);
    if (!stated)
        return false;
    if (trailer->foreign_line && context_long(file, "text", 0) != TEXT_DAMAGED)
        return inspect_refuse(&cursor->source, trailer->foreign_line, error);
    if (trailer->error)
        return error_pass(error, &trailer->error);
    if (strcmp(context_string(settings, "counts"), "all") == 0)
        trailer->count.total.digits += control_setting(trailer->env, "header") ? 2 : 1;
    bool ok = !trailer->count.name || compare(trailer, stated, &trailer->count, error);

    for (guint i = 0; ok && i < trailer->sums->len; i++)
        ok = compare(trailer, stated, &g_array_index(trailer->sums, Sum, i), error);
    return ok;
}
