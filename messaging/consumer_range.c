/* A consumer that reads from given offsets. It needs no group, and so no coordinator and no rights to one. */
#include "messaging/consumer.h"

KafkaConsumer *kafka_consumer_open(const KafkaSettings *settings, Error **error)
{
    static const KafkaProperty FIXED[] = {
        {"group.id", NULL},
        {"auto.offset.reset", "error"},
        {"enable.auto.commit", "false"},
        {"enable.partition.eof", "true"},
        {0},
    };
    rd_kafka_conf_t *conf = kafka_config_new(settings, FIXED, error);
    KafkaConsumer *consumer = conf ? consumer_open(conf, error) : NULL;

    if (consumer)
        consumer->queue = rd_kafka_queue_new(consumer->client->handle);
    return consumer;
}

typedef struct {
    const char *topic;
    int64_t time_ms; /* or RD_KAFKA_OFFSET_BEGINNING or RD_KAFKA_OFFSET_END */
    GArray *offsets;
} Search;

static rd_kafka_resp_err_t search_offsets(rd_kafka_t *handle, void *data, int timeout_ms)
{
    const Search *search = data;
    g_autoptr(rd_kafka_topic_partition_list_t) list =
        rd_kafka_topic_partition_list_new((int)search->offsets->len);

    for (guint i = 0; i < search->offsets->len; i++)
        rd_kafka_topic_partition_list_add(list, search->topic, (int32_t)i)->offset = search->time_ms;
    rd_kafka_resp_err_t code = rd_kafka_offsets_for_times(handle, list, timeout_ms);

    for (int i = 0; !code && i < list->cnt; i++) {
        const rd_kafka_topic_partition_t *found = &list->elems[i];
        bool lacking = found->offset < 0 && search->time_ms < 0;

        g_array_index(search->offsets, int64_t, found->partition) = found->offset;
        code = lacking && !found->err ? RD_KAFKA_RESP_ERR_OFFSET_NOT_AVAILABLE : found->err;
    }
    /* The topic has been looked up, so it is only its leader that has yet to hear of it. */
    return code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART ? RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE : code;
}

GArray *kafka_offsets_at(KafkaConsumer *consumer, const char *topic, guint partitions, int64_t time_ms,
                         Error **error)
{
    g_autoptr(GArray) offsets = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(int64_t)), partitions);

    if (!kafka_client_ask(consumer->client, search_offsets, &(Search){topic, time_ms, offsets}, error))
        return NULL;
    return g_steal_pointer(&offsets);
}

GArray *kafka_ranges(KafkaConsumer *consumer, const char *topic, Error **error)
{
    int count = 0;
    g_autoptr(rd_kafka_topic_t) found = kafka_client_topic(consumer->client, topic, &count, error);
    g_autoptr(GArray) from =
        found ? kafka_offsets_at(consumer, topic, count, RD_KAFKA_OFFSET_BEGINNING, error) : NULL;
    g_autoptr(GArray) to = from ? kafka_offsets_at(consumer, topic, count, RD_KAFKA_OFFSET_END, error) : NULL;

    if (!to)
        return NULL;
    GArray *ranges = g_array_new(FALSE, FALSE, sizeof(KafkaRange));

    for (int i = 0; i < count; i++) {
        KafkaRange range = {i, g_array_index(from, int64_t, i), g_array_index(to, int64_t, i)};

        g_array_append_val(ranges, range);
    }
    return ranges;
}

bool kafka_assign(KafkaConsumer *consumer, const char *topic, const GArray *ranges, Error **error)
{
    int partitions;

    consumer_stop_reading(consumer);
    g_clear_pointer(&consumer->topic, rd_kafka_topic_destroy);
    consumer->topic = kafka_client_topic(consumer->client, topic, &partitions, error);
    if (!consumer->topic)
        return false;
    for (guint i = 0; i < ranges->len; i++) {
        KafkaRange range = g_array_index(ranges, KafkaRange, i);

        if (rd_kafka_consume_start_queue(consumer->topic, range.partition, range.from, consumer->queue) != 0)
            return kafka_client_fail(consumer->client, rd_kafka_last_error(), error);
        range.to = -1;
        g_array_append_val(consumer->reading, range);
    }
    return true;
}

KafkaConsumer *kafka_consumer_tail(const KafkaSettings *settings, const char *topic, Error **error)
{
    g_autoptr(KafkaConsumer) consumer = kafka_consumer_open(settings, error);
    g_autoptr(GArray) ranges = consumer ? kafka_ranges(consumer, topic, error) : NULL;

    if (!ranges)
        return NULL;
    for (guint i = 0; i < ranges->len; i++)
        g_array_index(ranges, KafkaRange, i).from = g_array_index(ranges, KafkaRange, i).to;
    return kafka_assign(consumer, topic, ranges, error) ? g_steal_pointer(&consumer) : NULL;
}
