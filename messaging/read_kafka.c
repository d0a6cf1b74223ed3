/* The `kafka` reader: a row for each message of a window. */
#include "core/chunk.h"
#include "core/names.h"
#include "items/read/fields.h"
#include "items/read/json/record.h"
#include "items/read/spelling.h"
#include "messaging/kafka_items.h"
#include "messaging/kafka_window.h"

#include <inttypes.h>
#include <time.h>

typedef enum {
    PART_KEY,
    PART_VALUE,
    PART_PARTITION,
    PART_OFFSET,
    PART_TIMESTAMP,
    PART_COUNT,
} Part;

static const char *const PART_NAMES[PART_COUNT + 1] = {"key", "value", "partition", "offset", "timestamp"};

static const Setting SETTINGS[] = {
    {.members = WINDOW_SETTINGS},
    {"format", SETTING_TEXT, "Whether a value is a JSON object, whose keys become fields, or just text.",
     .fallback = "\"json\"", .choices = "json|text"},
    {"include", SETTING_TEXTS,
     "Which of `key`, `value`, `partition`, `offset` and `timestamp` become fields. Without it, all do for "
     "text, and none for JSON."},
    {"prefix", SETTING_TEXT, "What goes before the names of those fields, such as `kafka_`.",
     .fallback = "\"\""},
    {.members = JSON_RECORD_SETTINGS},
    {.members = SPELLING_SETTINGS},
    {0},
};

typedef struct {
    Window *window;
    JsonRecord *record;     /* NULL for text */
    int fields[PART_COUNT]; /* or -1 */
} Reader;

static bool is_json(const Env *env)
{
    return g_str_equal(context_string(env->settings, "format"), "json");
}

static bool check_settings(const Context *settings, Error **error)
{
    size_t i;
    json_t *entry;

    json_array_foreach (json_object_get(settings, "include"), i, entry) {
        const char *name = json_string_value(entry);

        if (!g_strv_contains(PART_NAMES, name))
            return error_set(error, ERROR_USAGE, "\"include\": a message has no \"%s\"; did you mean \"%s\"?",
                             name, name_nearest(name, PART_NAMES));
    }
    return true;
}

/* The name of the part's field, or NULL if it has none. Free it with g_free. */
static char *field_name(const Env *env, Part part)
{
    json_t *listed = json_object_get(env->settings, "include");
    bool included = !listed && !is_json(env);
    size_t i;
    json_t *entry;

    json_array_foreach (listed, i, entry)
        included |= g_str_equal(json_string_value(entry), PART_NAMES[part]);
    return included ? g_strconcat(context_string(env->settings, "prefix"), PART_NAMES[part], NULL) : NULL;
}

/* The wanted columns that are left for the value's keys to fill. */
static Schema *wanted_of_value(const Env *env)
{
    g_autoptr(Schema) parts = schema_new();
    Schema *wanted = schema_new();

    for (Part part = 0; part < PART_COUNT; part++) {
        g_autofree char *name = field_name(env, part);

        if (name)
            schema_add(parts, name);
    }
    for (uint32_t i = 0; env->wanted && i < env->wanted->count; i++) {
        const Field *column = &env->wanted->fields[i];

        if (schema_find(parts, column->name, NULL) < 0)
            schema_add(wanted, column->name)->kind = column->kind;
    }
    return wanted;
}

static bool plan_fields(Env env, Error **error)
{
    g_autoptr(Schema) wanted = wanted_of_value(&env);

    env.wanted = wanted;
    g_autoptr(JsonKeys) keys = json_keys_new(&env);
    g_autoptr(Window) window = window_open(&env, NULL);

    while (json_keys_wants_more(keys)) {
        const KafkaMessage *message;

        if (env_stopping(&env))
            return error_set(error, ERROR_STOPPED, "stopped");
        if (!window_next(window, &message, error))
            return false;
        if (!message)
            break;
        if (message->value.data)
            json_keys_add(keys, message->value.data, message->value.len);
    }
    fields_settle(&env);
    return fields_check_count(context_string(env.settings, "topic"), json_array_size(fields_of(&env)), error);
}

static bool plan(Env *env, Error **error)
{
    if (!window_plan(env, error))
        return false;
    if (is_json(env))
        return plan_fields(*env, error);
    fields_of(env);
    return true;
}

static bool add_parts(Reader *reader, const Env *env, Schema *schema, Error **error)
{
    static const FieldKind KINDS[PART_COUNT] = {
        [PART_PARTITION] = FIELD_NUMBER, [PART_OFFSET] = FIELD_NUMBER, [PART_TIMESTAMP] = FIELD_OTHER};

    for (Part part = 0; part < PART_COUNT; part++) {
        g_autofree char *name = field_name(env, part);

        reader->fields[part] = name ? (int)schema->count : -1;
        if (!name)
            continue;
        if (schema_find(schema, name, NULL) >= 0)
            return error_set(error, ERROR_USAGE,
                             "the values have a key \"%s\" too; set \"prefix\" to tell them apart", name);
        Field *field = schema_add(schema, name);

        field->kind = KINDS[part];
        field->spelling.canonical = field->kind != FIELD_TEXT;
    }
    return true;
}

static void *open_reader(Env *env, const Context *position, Schema *schema, Error **error)
{
    Reader reader = {0};

    if (!fields_add(env, schema, error) || !add_parts(&reader, env, schema, error))
        return NULL;
    reader.window = window_open(env, position);
    reader.record = is_json(env) ? json_record_new(env) : NULL;
    return g_memdup2(&reader, sizeof reader);
}

static Cell put_bytes(Chunk *chunk, KafkaBytes bytes)
{
    return bytes.data ? chunk_put(chunk, bytes.data, bytes.len) : CELL_NULL;
}

static Cell put_number(Chunk *chunk, int64_t number)
{
    char text[24];

    return chunk_put(chunk, text, g_snprintf(text, sizeof text, "%" PRId64, number));
}

static Cell put_time(Chunk *chunk, int64_t time_ms)
{
    char text[64];
    struct tm parts;

    if (time_ms < 0 || !gmtime_r(&(time_t){time_ms / 1000}, &parts))
        return CELL_NULL;
    size_t len = strftime(text, sizeof text, "%F %T", &parts);

    len += g_snprintf(text + len, sizeof text - len, ".%03d+00", (int)(time_ms % 1000));
    return chunk_put(chunk, text, len);
}

static Cell put_part(Chunk *chunk, uint32_t row, const KafkaMessage *message, Part part)
{
    switch (part) {
    case PART_KEY:
        return put_bytes(chunk, message->key);
    case PART_VALUE:
        return chunk->rows[row].raw;
    case PART_TIMESTAMP:
        return put_time(chunk, message->timestamp_ms);
    default:
        return put_number(chunk, part == PART_OFFSET ? message->offset : message->partition);
    }
}

static void add_row(const Reader *reader, Chunk *chunk, const KafkaMessage *message)
{
    uint32_t row = chunk_add_row(chunk, message->partition, message->offset);

    chunk->rows[row].raw = put_bytes(chunk, message->value);
    if (reader->record && !message->value.data)
        chunk->rows[row].fate = ROW_FILTERED;
    else if (reader->record)
        json_record_read(reader->record, chunk, row);
    for (Part part = 0; part < PART_COUNT && chunk->rows[row].fate == ROW_LIVE; part++) {
        if (reader->fields[part] < 0)
            continue;
        Cell cell = put_part(chunk, row, message, part);

        if (cell_is_null(cell) || g_utf8_validate_len(chunk_text(chunk, cell), cell.len, NULL))
            chunk_cells(chunk, row)[reader->fields[part]] = cell;
        else
            chunk_reject(chunk, row, REJECT_PARSE, NULL, "the message's %s is not UTF-8 text",
                         PART_NAMES[part]);
    }
}

static bool read_chunk(void *self, Chunk *chunk, Context *position, bool *done, Error **error)
{
    const Reader *reader = self;

    for (*done = false; !*done && !chunk_full(chunk);) {
        const KafkaMessage *message;

        if (!window_next(reader->window, &message, error))
            return false;
        if (message)
            add_row(reader, chunk, message);
        *done = !message;
    }
    window_tell(reader->window, position);
    return true;
}

static void close_reader(void *self)
{
    g_autofree Reader *reader = self;

    g_clear_pointer(&reader->record, json_record_free);
    window_close(reader->window);
}

const ReaderType kafka_reader = {
    .item = {"kafka", "Reads a topic's messages, up to where it ended when the step was planned.", SETTINGS,
             check_settings},
    .plan = plan,
    .split = window_split,
    .open = open_reader,
    .read = read_chunk,
    .close = close_reader,
};
