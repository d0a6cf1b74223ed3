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
    GArray *ranges;
    int64_t edge; /* RD_KAFKA_OFFSET_BEGINNING or RD_KAFKA_OFFSET_END */
} Edges;

static rd_kafka_resp_err_t find_edges(rd_kafka_t *handle, void *data, int timeout_ms)
{
    const Edges *edges = data;
    g_autoptr(rd_kafka_topic_partition_list_t) list =
        rd_kafka_topic_partition_list_new((int)edges->ranges->len);

    for (guint i = 0; i < edges->ranges->len; i++)
        rd_kafka_topic_partition_list_add(list, edges->topic, (int32_t)i)->offset = edges->edge;
    rd_kafka_resp_err_t code = rd_kafka_offsets_for_times(handle, list, timeout_ms);

    for (int i = 0; !code && i < list->cnt; i++) {
        const rd_kafka_topic_partition_t *found = &list->elems[i];
        KafkaRange *range = &g_array_index(edges->ranges, KafkaRange, found->partition);

        range->partition = found->partition;
        *(edges->edge == RD_KAFKA_OFFSET_END ? &range->to : &range->from) = found->offset;
        code = found->err || found->offset >= 0 ? found->err : RD_KAFKA_RESP_ERR_OFFSET_NOT_AVAILABLE;
    }
    /* The topic has just been looked up, so it is only its leader that has yet to hear of it. */
    return code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART ? RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE : code;
}

GArray *kafka_ranges(KafkaConsumer *consumer, const char *topic, Error **error)
{
    int partitions;
    g_autoptr(rd_kafka_topic_t) found = kafka_client_topic(consumer->client, topic, &partitions, error);

    if (!found)
        return NULL;
    g_autoptr(GArray) ranges = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(KafkaRange)), partitions);

    if (!kafka_client_ask(consumer->client, find_edges, &(Edges){topic, ranges, RD_KAFKA_OFFSET_BEGINNING},
                          error) ||
        !kafka_client_ask(consumer->client, find_edges, &(Edges){topic, ranges, RD_KAFKA_OFFSET_END}, error))
        return NULL;
    return g_steal_pointer(&ranges);
}

bool kafka_assign(KafkaConsumer *consumer, const char *topic, const GArray *ranges, Error **error)
{
    int partitions;

    g_assert(!consumer->topic);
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
