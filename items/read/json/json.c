/* The `jsonl` and `json` readers. Files named .json often hold JSON Lines and the other way round, so both go
 * by how a file starts. Its entry in the plan has the "shape" that was found. */
#include "items/read/files.h"
#include "items/read/json/record.h"
#include "items/read/json/walk.h"

#define START_SIZE ((size_t)64 * 1024)

static const Setting SETTINGS[] = {{.members = FILE_SETTINGS}, {.members = JSON_RECORD_SETTINGS}, {0}};

typedef enum {
    SHAPE_LINES,    /* an object a line */
    SHAPE_ARRAY,    /* one array of objects */
    SHAPE_SEQUENCE, /* objects one after the other, each over several lines */
} Shape;

typedef struct {
    const Env *env;
    Shape shape;
    JsonKeys *keys;     /* while planning */
    JsonRecord *record; /* while reading */
} Json;

static void *open_format(const Env *env, Error **error G_GNUC_UNUSED)
{
    return g_memdup2(&(Json){env}, sizeof(Json));
}

static void close_format(void *format)
{
    Json *self = format;

    g_clear_pointer(&self->keys, json_keys_free);
    g_clear_pointer(&self->record, json_record_free);
    g_free(self);
}

static bool frame_fatal(const char *fault, Record *record)
{
    record->kind = RECORD_FATAL;
    record->fault = fault;
    return true;
}

/* A record reaches to the start of the next, so that a file can end only after one that was its last. */
static bool frame_value(const Json *self, const Window *window, Record *record)
{
    const char *end = window->end;
    const char *value_end = json_value_end(window->at, end);
    const char *after = value_end ? json_skip_space(value_end, end) : end;
    bool separated = after < end && (*after == ',' || (*after == ']' && self->shape == SHAPE_ARRAY));
    const char *next = separated ? json_skip_space(after + 1, end) : after;
    bool closed = separated && *after == ']';

    if (next == end && window->after != WINDOW_LAST)
        return false;
    if (value_end == window->at)
        return frame_fatal("not valid JSON: a value is missing here", record);
    if (!value_end || (self->shape == SHAPE_ARRAY && next == end && !closed))
        return frame_fatal("not valid JSON: the file ends inside or after this record; it may be cut short",
                           record);
    if (self->shape == SHAPE_ARRAY && !separated)
        return frame_fatal("not valid JSON: a comma or ] must follow this record", record);
    if (closed && next < end)
        return frame_fatal("not valid JSON: text follows the array that ends after this record", record);
    record->len = (size_t)(value_end - window->at);
    record->size = (size_t)(next - window->at);
    record->lines = text_count_lines(window->at, next);
    return true;
}

static bool frame(void *format, const Window *window, Record *record)
{
    const Json *self = format;

    if (self->shape != SHAPE_LINES)
        return frame_value(self, window, record);
    /* Files that were joined keep their byte-order marks. */
    if (text_starts_with(window->at, (size_t)(window->end - window->at), UTF8_BOM)) {
        record->kind = RECORD_COMMENT;
        record->size = strlen(UTF8_BOM);
        return true;
    }
    return frame_line(NULL, window, record);
}

/* Finds the shape, and moves to the first record. */
static bool find_shape(Json *self, Cursor *cursor, Error **error)
{
    Window start;

    if (!cursor_peek(cursor, START_SIZE, &start, error))
        return false;
    const char *first = json_skip_space(start.at, start.end);
    const char *second = json_skip_space(first + 1, start.end);
    bool more = second < start.end;

    self->shape = SHAPE_LINES;
    if (more && *first == '{' && *second == '"' && scan_line_end(first, second) < second) {
        self->shape = SHAPE_SEQUENCE;
        cursor_skip(cursor, (size_t)(first - start.at));
    } else if (more && *first == '[' && *second == ']' &&
               json_skip_space(second + 1, start.end) == start.end && start.after == WINDOW_LAST) {
        cursor_skip(cursor, (size_t)(start.end - start.at));
    } else if (more && *first == '[' &&
               (*second == '{' || strcmp(context_string(self->env->settings, "type"), "json") == 0)) {
        self->shape = SHAPE_ARRAY;
        cursor_skip(cursor, (size_t)(second - start.at));
    }
    return true;
}

static void name_fields(void *format)
{
    Json *self = format;

    if (!self->keys)
        self->keys = json_keys_new(self->env);
}

static bool survey(void *format, Cursor *cursor, Context *file, Error **error)
{
    Json *self = format;

    name_fields(self);
    if (!find_shape(self, cursor, error))
        return false;
    context_set_long(file, "shape", self->shape);
    return true;
}

static bool survey_record(void *format, const Record *record)
{
    JsonKeys *keys = ((Json *)format)->keys;

    if (json_keys_wants_more(keys))
        json_keys_add(keys, record->text, record->len);
    return json_keys_wants_more(keys);
}

static void begin(void *format, const Context *file)
{
    ((Json *)format)->shape = (Shape)context_long(file, "shape", SHAPE_LINES);
}

static bool cut(void *format, const Record *record, Chunk *chunk, uint32_t row)
{
    Json *self = format;

    if (files_is_blank(self, record))
        return false;
    if (G_UNLIKELY(!self->record))
        self->record = json_record_new(self->env);
    json_record_read(self->record, chunk, row);
    return true;
}

static size_t by_lines(void *format, const char *text G_GNUC_UNUSED, size_t len)
{
    return ((const Json *)format)->shape == SHAPE_LINES ? len : 0;
}

static const Format JSON = {
    .open = open_format,
    .survey = survey,
    .begin = begin,
    .frame = frame,
    .cut = cut,
    .close = close_format,
    .by_lines = by_lines,
    .is_blank = files_is_blank,
    .survey_record = survey_record,
    .name_fields = name_fields,
};

DEFINE_FILE_READER(jsonl, JSON, "Reads JSON Lines: one object a line.", SETTINGS, files_check);
DEFINE_FILE_READER(json, JSON, "Reads a JSON array of objects, one at a time.", SETTINGS, files_check);
