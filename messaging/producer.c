#include "messaging/kafka_client.h"

#define QUEUE_FULL_PAUSE_MS 10
#define FRAMING_BYTES 36 /* the most that a record adds to its key and value */

typedef struct {
    char *name;
    rd_kafka_topic_t *handle;
    int partitions;
    uint32_t turn; /* of the next message without a key */
} Topic;

struct KafkaProducer {
    char *brokers, *config_file;
    Topic *topics;
    guint count;
    size_t size_limit;
    rd_kafka_resp_err_t failure; /* of the last send or flush */
    KafkaClient *client;         /* NULL after a failure: an idempotent producer may never recover from one */
};

static void on_delivery(rd_kafka_t *handle G_GNUC_UNUSED, const rd_kafka_message_t *message, void *opaque)
{
    KafkaClient *client = opaque;

    if (!client->undelivered)
        client->undelivered = message->err;
}

static void disconnect(KafkaProducer *producer)
{
    for (guint i = 0; i < producer->count; i++)
        g_clear_pointer(&producer->topics[i].handle, rd_kafka_topic_destroy);
    g_clear_pointer(&producer->client, kafka_client_close);
}

static bool give_up(KafkaProducer *producer, rd_kafka_resp_err_t code, Error **error)
{
    producer->failure = code;
    kafka_client_fail(producer->client, code, error);
    disconnect(producer);
    return false;
}

static bool establish(KafkaProducer *producer, Error **error)
{
    static const KafkaProperty FIXED[] = {{"acks", "all"}, {"delivery.report.only.error", "false"}, {0}};
    rd_kafka_conf_t *conf =
        kafka_config_new(&(KafkaSettings){producer->brokers, producer->config_file}, FIXED, error);

    if (!conf)
        return false;
    char limit[32];

    rd_kafka_conf_get(conf, "message.max.bytes", limit, &(size_t){sizeof limit});
    producer->size_limit = g_ascii_strtoull(limit, NULL, 10) - FRAMING_BYTES;
    rd_kafka_conf_set_dr_msg_cb(conf, on_delivery);
    producer->client = kafka_client_open(RD_KAFKA_PRODUCER, conf, error);
    for (guint i = 0; producer->client && i < producer->count; i++) {
        Topic *topic = &producer->topics[i];

        topic->handle = kafka_client_topic(producer->client, topic->name, &topic->partitions, error);
        if (!topic->handle)
            disconnect(producer);
    }
    return producer->client != NULL;
}

KafkaProducer *kafka_producer_open(const KafkaSettings *settings, const char *const *topics, Error **error)
{
    g_autoptr(KafkaProducer) producer = g_new0(KafkaProducer, 1);

    producer->brokers = g_strdup(settings->brokers);
    producer->config_file = g_strdup(settings->config_file);
    producer->count = g_strv_length((char **)topics);
    producer->topics = g_new(Topic, producer->count);
    for (guint i = 0; i < producer->count; i++)
        producer->topics[i] = (Topic){.name = g_strdup(topics[i]), .turn = g_random_int()};
    return establish(producer, error) ? g_steal_pointer(&producer) : NULL;
}

void kafka_producer_close(KafkaProducer *producer)
{
    if (!producer)
        return;
    disconnect(producer);
    for (guint i = 0; i < producer->count; i++)
        g_free(producer->topics[i].name);
    g_free(producer->topics);
    g_free(producer->brokers);
    g_free(producer->config_file);
    g_free(producer);
}

static Topic *topic_named(const KafkaProducer *producer, const char *name)
{
    for (guint i = 0; i < producer->count; i++)
        if (g_str_equal(producer->topics[i].name, name))
            return &producer->topics[i];
    g_assert_not_reached();
}

static rd_kafka_resp_err_t enqueue(rd_kafka_t *handle, Topic *topic, const KafkaMessage *message)
{
    int32_t partition =
        message->key.data ? RD_KAFKA_PARTITION_UA : (int32_t)(topic->turn++ % topic->partitions);
    rd_kafka_headers_t *headers = message->headers ? rd_kafka_headers_new(2) : NULL;

    for (const KafkaHeader *header = message->headers; header && header->name; header++)
        rd_kafka_header_add(headers, header->name, -1, header->value.data, (ssize_t)header->value.len);
    rd_kafka_resp_err_t code = rd_kafka_producev(
        handle, RD_KAFKA_V_RKT(topic->handle), RD_KAFKA_V_PARTITION(partition),
        RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY), RD_KAFKA_V_KEY(message->key.data, message->key.len),
        RD_KAFKA_V_VALUE((void *)message->value.data, message->value.len), RD_KAFKA_V_HEADERS(headers),
        RD_KAFKA_V_END);

    if (code && headers)
        rd_kafka_headers_destroy(headers);
    return code;
}

bool kafka_send(KafkaProducer *producer, const KafkaMessage *message, Error **error)
{
    producer->failure = RD_KAFKA_RESP_ERR_NO_ERROR;
    if (!producer->client && !establish(producer, error))
        return false;
    KafkaClient *client = producer->client;
    Topic *topic = topic_named(producer, message->topic);
    rd_kafka_resp_err_t code;

    while ((code = enqueue(client->handle, topic, message)) == RD_KAFKA_RESP_ERR__QUEUE_FULL) {
        rd_kafka_poll(client->handle, QUEUE_FULL_PAUSE_MS);
        if (client->undelivered)
            return give_up(producer, client->undelivered, error);
    }
    producer->failure = code;
    if (code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE)
        return error_set(error, ERROR_FAILED, "a message of %zu bytes is more than message.max.bytes allows",
                         message->key.len + message->value.len);
    return !code || give_up(producer, code, error);
}

size_t kafka_size_limit(const KafkaProducer *producer)
{
    return producer->size_limit;
}

bool kafka_was_too_large(const KafkaProducer *producer)
{
    return producer->failure == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE ||
           producer->failure == RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE;
}

bool kafka_is_delivering(KafkaProducer *producer, int timeout_ms)
{
    KafkaClient *client = producer->client;

    return client && rd_kafka_flush(client->handle, timeout_ms) && !client->undelivered &&
           kafka_client_check(client, NULL);
}

/* Flushing cuts the lingering short, so messages are batched without being delayed. */
bool kafka_flush(KafkaProducer *producer, int timeout_ms, Error **error)
{
    if (!producer->client)
        return true;
    rd_kafka_resp_err_t code = rd_kafka_flush(producer->client->handle, timeout_ms);

    if (producer->client->undelivered)
        code = producer->client->undelivered;
    return !code || give_up(producer, code, error);
}
