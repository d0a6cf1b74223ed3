/* The `kafka` writer. A chunk commits only after the broker has its messages, so a crash repeats some. */
#include "items/write/format_json.h"
#include "messaging/kafka_items.h"

#define FLUSH_TIMEOUT_MS 30000

static const Setting SETTINGS[] = {
    {"topic", SETTING_TEXT, "The topic to write, which must exist.", .required = true},
    {"key", SETTING_TEXT,
     "The field that is each message's key, and chooses its partition. Without it, messages go to the "
     "partitions in turn."},
    {"value", SETTING_TEXT,
     "The field whose text is each message's value; NULL is a tombstone. Without it, the value is the "
     "whole row as a JSON object."},
    {0},
};

/* The JSON of a chunk's rows, one after another. */
typedef struct {
    GString *text;
    GArray *cells; /* into `text`, by row */
} Lane;

typedef struct {
    const char *topic;
    int key, value;     /* fields, or -1 */
    JsonFormat *format; /* NULL if there is a `value` */
    KafkaProducer *producer;
    size_t size_limit;
    Lane lanes[CHUNK_LANES];
} Writer;

static void close_writer(void *self)
{
    g_autofree Writer *writer = self;

    for (int i = 0; i < CHUNK_LANES; i++) {
        g_string_free(writer->lanes[i].text, TRUE);
        g_array_unref(writer->lanes[i].cells);
    }
    g_clear_pointer(&writer->format, json_rows_free);
    kafka_producer_close(writer->producer);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Writer, close_writer)

static bool find_field(const Env *env, const Schema *schema, const char *setting, int *field, Error **error)
{
    const char *name = context_string(env->settings, setting);

    *field = name ? schema_find(schema, name, error) : -1;
    if (!name || *field >= 0)
        return true;
    error_prefix(error, "\"%s\": ", setting);
    return kafka_items_fail(error);
}

static void *open_writer(Env *env, const Schema *schema, const Context *state G_GNUC_UNUSED, Error **error)
{
    g_autoptr(Writer) writer = g_new0(Writer, 1);

    for (int i = 0; i < CHUNK_LANES; i++)
        writer->lanes[i] = (Lane){g_string_new(NULL), g_array_new(FALSE, FALSE, sizeof(Cell))};
    if (!find_field(env, schema, "key", &writer->key, error) ||
        !find_field(env, schema, "value", &writer->value, error))
        return NULL;
    writer->format = writer->value < 0 ? json_rows_new(schema, error) : NULL;
    if (writer->value < 0 && !writer->format)
        return NULL;
    writer->topic = context_string(env->settings, "topic");
    writer->producer =
        kafka_producer_open(kafka_items_settings(), (const char *const[]){writer->topic, NULL}, error);
    if (!writer->producer) {
        kafka_items_fail(error);
        return NULL;
    }
    writer->size_limit = kafka_size_limit(writer->producer);
    return g_steal_pointer(&writer);
}

static bool prepare(Env *env, const Chunk *sample, WriterPlan *plan, Error **error)
{
    g_autoptr(Writer) trial = open_writer(env, sample->schema, NULL, error);

    if (trial && trial->key >= 0)
        plan->in_order = "messages with the same key must stay in order";
    return trial != NULL;
}

static KafkaBytes bytes_of(const Chunk *chunk, uint32_t row, int field)
{
    Cell cell = field < 0 ? CELL_NULL : chunk_cells(chunk, row)[field];

    if (cell_is_null(cell))
        return (KafkaBytes){0};
    return (KafkaBytes){cell.len ? chunk_text(chunk, cell) : "", cell.len};
}

static KafkaMessage message_of(const Writer *writer, const Chunk *chunk, uint32_t row)
{
    const Lane *lane = &writer->lanes[chunk->lane];
    KafkaMessage message = {writer->topic, bytes_of(chunk, row, writer->key),
                            bytes_of(chunk, row, writer->value)};

    if (writer->format) {
        Cell json = g_array_index(lane->cells, Cell, row);

        message.value = (KafkaBytes){lane->text->str + json.at, json.len};
    }
    return message;
}

static bool encode(void *self, Chunk *chunk, Error **error G_GNUC_UNUSED)
{
    const Writer *writer = self;
    const Lane *lane = &writer->lanes[chunk->lane];

    g_string_truncate(lane->text, 0);
    g_array_set_size(lane->cells, chunk->count);
    for (uint32_t row = 0; row < chunk->count; row++) {
        size_t start = lane->text->len;

        if (chunk->rows[row].fate != ROW_LIVE)
            continue;
        if (writer->format)
            json_rows_append(writer->format, lane->text, chunk, row);
        g_array_index(lane->cells, Cell, row) = (Cell){start, lane->text->len - start};
        KafkaMessage message = message_of(writer, chunk, row);
        size_t size = message.key.len + message.value.len;

        if (size > writer->size_limit)
            chunk_reject(
                chunk, row, REJECT_CONVERSION, NULL,
                "its message of %zu bytes is over the limit of %zu; raise message.max.bytes in Kafka's "
                "configuration file, and the topic's own limit",
                size, writer->size_limit);
    }
    return true;
}

static bool flush(void *self, const Chunk *chunk, Context *state G_GNUC_UNUSED, Error **error)
{
    const Writer *writer = self;

    for (uint32_t row = 0; row < chunk->count; row++) {
        if (chunk->rows[row].fate != ROW_LIVE)
            continue;
        KafkaMessage message = message_of(writer, chunk, row);

        if (!kafka_send(writer->producer, &message, error))
            return false;
    }
    return kafka_flush(writer->producer, FLUSH_TIMEOUT_MS, error);
}

const WriterType kafka_writer = {
    .item = {"kafka", "Sends each row to a topic, at least once.", SETTINGS},
    .prepare = prepare,
    .open = open_writer,
    .encode = encode,
    .flush = flush,
    .close = close_writer,
};
