/* The `fixed` reader. */
#include "core/chunk.h"
#include "items/read/control.h"
#include "items/read/fixed_layout.h"

static const Setting LAYOUT[] = {
    {"prefix", SETTING_TEXT, "What its records start with. The longest prefix that fits decides.",
     .required = true},
    {.members = FIXED_COLUMNS_SETTINGS},
    {0},
};

DEFINE_CONTROL_SETTINGS(CONTROL, FIXED_COLUMNS_SETTINGS);

static const Setting SETTINGS[] = {
    {.members = FILE_SETTINGS},
    {.members = FIXED_COLUMNS_SETTINGS},
    {"layouts", SETTING_OBJECTS,
     "For a file with several kinds of record. A row is NULL in the fields of the other layouts, and a "
     "layout without `columns` filters its records. Those that fit no prefix go by the reader's own "
     "`columns`, or are rejected.",
     .members = LAYOUT},
    {"unit", SETTING_TEXT, "What positions and widths count: characters, or bytes of the file's encoding.",
     .fallback = "\"characters\"", .choices = "characters|bytes"},
    {"record_length", SETTING_NUMBER, "The length of every record, for a file without line ends."},
    {"short_lines", SETTING_TEXT,
     "What becomes of a line that ends before its last column does: it is rejected, or read as if spaces "
     "followed.",
     .fallback = "\"reject\"", .choices = "reject|pad"},
    {"trim", SETTING_BOOL, "Whether to remove the spaces around each field. One that is then empty is NULL.",
     .fallback = "true"},
    {"skip_lines", SETTING_NUMBER, "How many lines to leave out at the start of each file."},
    {.members = CONTROL},
    {0},
};

typedef struct {
    const char *prefix;
    GArray *columns;
    size_t length;
} Layout;

typedef struct {
    const Env *env;
    GArray *layouts; /* the longest prefix first */
    Schema *schema;
    Ruler *ruler;
    size_t record_length;
    bool pad, trim;
} Fixed;

static void layout_clear(void *layout)
{
    g_array_unref(((Layout *)layout)->columns);
}

static int by_longest_prefix(const void *a, const void *b)
{
    return (int)strlen(((const Layout *)b)->prefix) - (int)strlen(((const Layout *)a)->prefix);
}

static int field_named(Schema *schema, const char *name)
{
    int field = schema_find(schema, name, NULL);

    if (field < 0)
        schema_add(schema, name);
    return field >= 0 ? field : (int)schema->count - 1;
}

static bool add_layout(Fixed *self, const char *prefix, const json_t *columns, Error **error)
{
    Layout layout = {prefix, fixed_columns_parse(columns, error)};
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);

    if (!layout.columns)
        return false;
    g_array_append_val(self->layouts, layout);
    for (guint i = 0; i < layout.columns->len; i++) {
        Column *column = &g_array_index(layout.columns, Column, i);

        layout.length = MAX(layout.length, column->to);
        if (column->name)
            column->field = field_named(self->schema, column->name);
        if (column->name && !g_hash_table_add(taken, GINT_TO_POINTER(column->field)))
            return error_set(error, ERROR_USAGE, "two columns of one layout are named \"%s\"", column->name);
    }
    g_array_index(self->layouts, Layout, self->layouts->len - 1) = layout;
    return self->record_length == 0 || layout.length <= self->record_length ||
           error_set(error, ERROR_USAGE, "a column ends at %zu, past \"record_length\"", layout.length);
}

static void close_format(void *format)
{
    Fixed *self = format;

    g_array_unref(self->layouts);
    schema_free(self->schema);
    ruler_free(self->ruler);
    g_free(self);
}

static void *open_format(const Env *env, Error **error)
{
    const Context *settings = env->settings;
    const json_t *columns = json_object_get(settings, "columns");
    Fixed *self = g_new(Fixed, 1);
    size_t i;
    json_t *layout;

    *self = (Fixed){env,
                    g_array_new(FALSE, FALSE, sizeof(Layout)),
                    schema_new(),
                    ruler_new(settings),
                    (size_t)context_long(settings, "record_length", 0),
                    strcmp(context_string(settings, "short_lines"), "pad") == 0,
                    context_bool(settings, "trim")};
    g_array_set_clear_func(self->layouts, layout_clear);
    bool ok = !columns || add_layout(self, "", columns, error);

    json_array_foreach (json_object_get(settings, "layouts"), i, layout)
        ok = ok &&
             add_layout(self, context_string(layout, "prefix"), json_object_get(layout, "columns"), error);
    g_array_sort(self->layouts, by_longest_prefix);
    if (ok && (self->schema->count > 0 ||
               error_set(error, ERROR_USAGE, "give \"columns\" or \"layouts\", with at least one name")))
        return self;
    close_format(self);
    return NULL;
}

static bool check(const Context *settings, Error **error)
{
    g_autofree char *places = json_format(json_object_get(settings, "columns"));
    g_autofree char *layouts = json_format(json_object_get(settings, "layouts"));

    /* Places that parameters fill in can only be checked when the step is planned. */
    if ((places && strstr(places, "${")) || (layouts && strstr(layouts, "${")))
        return files_check(settings, error);
    void *format = open_format(&(Env){settings}, error);

    if (format)
        close_format(format);
    return format && files_check(settings, error);
}

static void name_fields(void *format)
{
    const Fixed *self = format;
    json_t *fields = fields_of(self->env);

    for (size_t i = json_array_size(fields); i < self->schema->count; i++)
        json_array_append_new(fields, json_text(self->schema->fields[i].name));
}

static bool survey(void *format, Cursor *cursor G_GNUC_UNUSED, Context *file G_GNUC_UNUSED,
                   Error **error G_GNUC_UNUSED)
{
    name_fields(format);
    return true;
}

/* Without line ends, a record's line is its number. A line end still ends one, as editors add it
 * to a file. */
static bool frame(void *format, const Window *window, Record *record)
{
    Fixed *self = format;
    Place place = {window->at};

    if (self->record_length == 0)
        return frame_line(NULL, window, record);
    ruler_advance(self->ruler, &place, self->record_length, window->end);
    const char *end = scan_line_end(window->at, place.at);

    if (end == window->end || *end == '\n' || *end == '\r')
        return frame_until(window, end, record);
    record->size = record->len = (size_t)(end - window->at);
    record->lines = 1;
    return true;
}

/* Gives the text of a column, or false if its edge lies inside a character. `place` saves counting from the
 * start. */
static bool find_column(const Fixed *self, const Record *record, const Column *column, Place *place,
                        Cell *cell)
{
    const char *end = record->text + record->len;

    if (place->units > column->from)
        *place = (Place){record->text};
    ruler_advance(self->ruler, place, column->from, end);
    Place from = *place;

    ruler_advance(self->ruler, place, column->to, end);
    const char *to = place->at;

    while (self->trim && from.at < to && *from.at == ' ')
        from.at++;
    while (self->trim && from.at < to && to[-1] == ' ')
        to--;
    *cell = (Cell){(uint32_t)(from.at - record->text), (uint32_t)(to - from.at)};
    return from.units <= column->from && place->units <= column->to;
}

static void cut_layout(const Fixed *self, const Layout *layout, const Record *record, Chunk *chunk,
                       uint32_t row)
{
    const char *end = record->text + record->len;
    Place place = {record->text};
    Cell cell;

    for (guint i = 0; i < layout->columns->len; i++) {
        const Column *column = &g_array_index(layout->columns, Column, i);

        if (!find_column(self, record, column, &place, &cell)) {
            chunk_reject(chunk, row, REJECT_PARSE, column->name,
                         "its edge lies inside a character; check the widths and \"unit\"");
            return;
        }
        if (column->field >= 0 && cell.len > 0)
            chunk_cells(chunk, row)[column->field] = (Cell){chunk->rows[row].raw.at + cell.at, cell.len};
    }
    ruler_advance(self->ruler, &place, layout->length, end);
    if (place.units < layout->length && !self->pad)
        chunk_reject(chunk, row, REJECT_PARSE, NULL,
                     "the record is %zu long instead of %zu; set \"short_lines\" to \"pad\" if only spaces "
                     "are missing",
                     place.units, layout->length);
    else if (!text_is_blank(place.at, end))
        chunk_reject(
            chunk, row, REJECT_PARSE, NULL,
            "text follows the last column, which ends at %zu; add a column without a name if it is filler",
            layout->length);
}

static bool cut(void *format, const Record *record, Chunk *chunk, uint32_t row)
{
    const Fixed *self = format;

    if (text_is_blank(record->text, record->text + record->len))
        return false;
    for (guint i = 0; i < self->layouts->len; i++) {
        const Layout *layout = &g_array_index(self->layouts, Layout, i);

        if (!text_starts_with(record->text, record->len, layout->prefix))
            continue;
        if (layout->columns->len == 0)
            chunk->rows[row].fate = ROW_FILTERED;
        else
            cut_layout(self, layout, record, chunk, row);
        return true;
    }
    chunk_reject(chunk, row, REJECT_PARSE, NULL,
                 "the record starts with none of the prefixes in \"layouts\"");
    return true;
}

static Context *cut_control(void *format, const Record *record, const json_t *columns)
{
    g_autoptr(GArray) parsed = fixed_columns_parse(columns, NULL);
    g_autoptr(Context) values = json_object();
    Place place = {record->text};
    Cell cell;

    for (guint i = 0; parsed && i < parsed->len; i++) {
        const Column *column = &g_array_index(parsed, Column, i);

        if (!find_column(format, record, column, &place, &cell))
            return NULL;
        g_autofree char *text = g_strndup(record->text + cell.at, cell.len);

        if (column->name)
            context_set_string(values, column->name, text);
    }
    return parsed ? g_steal_pointer(&values) : NULL;
}

static size_t by_lines(void *format, const char *text G_GNUC_UNUSED, size_t len)
{
    return ((const Fixed *)format)->record_length == 0 ? len : 0;
}

static const Format FIXED = {
    .open = open_format,
    .survey = survey,
    .frame = frame,
    .cut = cut,
    .close = close_format,
    .cut_control = cut_control,
    .by_lines = by_lines,
    .is_blank = files_is_blank,
    .name_fields = name_fields,
};

DEFINE_FILE_READER(fixed, FIXED, "Reads records whose fields have fixed positions.", SETTINGS, check);
