#include "messaging/consumer.h"

#define FIRST_VERSION_THAT_REFILLS_PROMPTLY 0x02020000
#define POLLS_BETWEEN_NUDGES 10000

KafkaConsumer *consumer_open(rd_kafka_conf_t *conf, Error **error)
{
    KafkaClient *client = kafka_client_open(RD_KAFKA_CONSUMER, conf, error);

    if (!client)
        return NULL;
    KafkaConsumer *consumer = g_new0(KafkaConsumer, 1);

    consumer->client = client;
    consumer->key = g_string_new(NULL);
    consumer->value = g_string_new(NULL);
    consumer->headers = g_array_new(TRUE, TRUE, sizeof(KafkaHeader));
    consumer->reading = g_array_new(FALSE, FALSE, sizeof(KafkaRange));
    return consumer;
}

void consumer_stop_reading(KafkaConsumer *consumer)
{
    g_clear_pointer(&consumer->polled, rd_kafka_message_destroy);
    for (guint i = 0; i < consumer->reading->len; i++)
        rd_kafka_consume_stop(consumer->topic, g_array_index(consumer->reading, KafkaRange, i).partition);
    g_array_set_size(consumer->reading, 0);
}

void kafka_consumer_close(KafkaConsumer *consumer)
{
    if (!consumer)
        return;
    consumer_stop_reading(consumer);
    g_clear_pointer(&consumer->topic, rd_kafka_topic_destroy);
    g_clear_pointer(&consumer->queue, rd_kafka_queue_destroy);
    kafka_client_close(consumer->client);
    g_string_free(consumer->key, TRUE);
    g_string_free(consumer->value, TRUE);
    g_array_unref(consumer->headers);
    g_array_unref(consumer->reading);
    g_free(consumer);
}

static KafkaBytes terminated(GString *buffer, const void *data, size_t len)
{
    if (!data)
        return (KafkaBytes){0};
    g_string_append_len(g_string_truncate(buffer, 0), data, (gssize)len);
    return (KafkaBytes){buffer->str, len};
}

static const KafkaHeader *headers_of(const rd_kafka_message_t *polled, GArray *list)
{
    rd_kafka_headers_t *headers;
    const char *name;
    const void *value;
    size_t len;

    g_array_set_size(list, 0);
    if (!rd_kafka_message_headers(polled, &headers))
        while (!rd_kafka_header_get_all(headers, list->len, &name, &value, &len))
            g_array_append_vals(list, &(KafkaHeader){name, {value, len}}, 1);
    return (const KafkaHeader *)list->data;
}

static const KafkaMessage *present(KafkaConsumer *consumer)
{
    const rd_kafka_message_t *polled = consumer->polled;

    consumer->message = (KafkaMessage){
        .topic = rd_kafka_topic_name(polled->rkt),
        .key = terminated(consumer->key, polled->key, polled->key_len),
        .value = terminated(consumer->value, polled->payload, polled->len),
        .headers = headers_of(polled, consumer->headers),
        .partition = polled->partition,
        .offset = polled->offset,
        .timestamp_ms = rd_kafka_message_timestamp(polled, NULL),
    };
    return &consumer->message;
}

static KafkaRange *range_of(const KafkaConsumer *consumer, int32_t partition)
{
    for (guint i = 0; i < consumer->reading->len; i++)
        if (g_array_index(consumer->reading, KafkaRange, i).partition == partition)
            return &g_array_index(consumer->reading, KafkaRange, i);
    g_assert_not_reached();
}

int64_t kafka_end_reached(const KafkaConsumer *consumer, int32_t partition)
{
    return range_of(consumer, partition)->to;
}

/* A group goes on past whatever it can; a reader of ranges must not, for the library may be skipping
 * messages. */
static bool is_final(const KafkaConsumer *consumer, rd_kafka_resp_err_t code)
{
    if (!consumer->grouped)
        return !kafka_is_passing(code);
    return code == RD_KAFKA_RESP_ERR__FATAL || code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED ||
           code == RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED ||
           code == RD_KAFKA_RESP_ERR_INVALID_SESSION_TIMEOUT;
}

static bool take_notice(KafkaConsumer *consumer, const rd_kafka_message_t *notice, Error **error)
{
    if (notice->err == RD_KAFKA_RESP_ERR__PARTITION_EOF)
        range_of(consumer, notice->partition)->to = notice->offset;
    else if (notice->err == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET)
        return error_set(error, ERROR_FAILED,
                         "partition %d no longer has the messages that were to be read next",
                         notice->partition);
    else if (is_final(consumer, notice->err))
        return error_set(error, ERROR_FAILED, "Kafka: %s", rd_kafka_message_errstr(notice));
    else
        kafka_warn(rd_kafka_err2name(notice->err), rd_kafka_message_errstr(notice));
    return true;
}

/* Once its queue has filled, an old library's fetcher sleeps for a second, unless it is given any request. */
static void nudge_fetcher(const KafkaConsumer *consumer)
{
    g_autoptr(rd_kafka_topic_partition_list_t) list = rd_kafka_topic_partition_list_new(1);

    rd_kafka_topic_partition_list_add(list, rd_kafka_topic_name(consumer->topic), consumer->message.partition)
        ->offset = RD_KAFKA_OFFSET_END;
    rd_kafka_offsets_for_times(consumer->client->handle, list, 1);
}

static rd_kafka_message_t *poll_ranges(KafkaConsumer *consumer, int timeout_ms)
{
    if (++consumer->polls % POLLS_BETWEEN_NUDGES == 0 &&
        rd_kafka_version() < FIRST_VERSION_THAT_REFILLS_PROMPTLY)
        nudge_fetcher(consumer);
    rd_kafka_message_t *polled = rd_kafka_consume_queue(consumer->queue, timeout_ms);

    if (!polled)
        rd_kafka_poll(consumer->client->handle, 0);
    return polled;
}

bool kafka_poll(KafkaConsumer *consumer, int timeout_ms, const KafkaMessage **message, Error **error)
{
    KafkaClient *client = consumer->client;

    *message = NULL;
    g_clear_pointer(&consumer->polled, rd_kafka_message_destroy);
    consumer->polled = consumer->grouped ? rd_kafka_consumer_poll(client->handle, timeout_ms)
                                         : poll_ranges(consumer, timeout_ms);
    if (!consumer->polled)
        return kafka_client_check(client, error);
    if (consumer->polled->err)
        return take_notice(consumer, consumer->polled, error);
    *message = present(consumer);
    return true;
}
