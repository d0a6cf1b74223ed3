/* A consumer that shares topics with the other members of its group. */
#include "messaging/consumer.h"

static void on_rebalance(rd_kafka_t *handle, rd_kafka_resp_err_t event,
                         rd_kafka_topic_partition_list_t *share, void *opaque)
{
    KafkaClient *client = opaque;

    client->assigned = event == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS;
    rd_kafka_assign(handle, client->assigned ? share : NULL);
    if (client->assigned)
        rd_kafka_yield(handle);
}

KafkaConsumer *kafka_consumer_join(const KafkaSettings *settings, const char *group,
                                   const char *const *topics, Error **error)
{
    const KafkaProperty fixed[] = {
        {"group.id", group},
        {"group.protocol", "classic"},
        /* The cooperative strategy hangs and crashes before librdkafka 2.10. */
        {"partition.assignment.strategy", "roundrobin"},
        {"auto.offset.reset", "earliest"},
        {"enable.auto.commit", "true"},
        {"enable.auto.offset.store", "false"},
        {"enable.partition.eof", "false"},
        {0},
    };
    rd_kafka_conf_t *conf = kafka_config_new(settings, fixed, error);

    if (!conf)
        return NULL;
    rd_kafka_conf_set_rebalance_cb(conf, on_rebalance);
    g_autoptr(KafkaConsumer) consumer = consumer_open(conf, error);

    if (!consumer)
        return NULL;
    rd_kafka_t *handle = consumer->client->handle;
    g_autoptr(rd_kafka_topic_partition_list_t) list = rd_kafka_topic_partition_list_new(1);

    consumer->grouped = true;
    rd_kafka_poll_set_consumer(handle);
    for (const char *const *topic = topics; *topic; topic++)
        rd_kafka_topic_partition_list_add(list, *topic, RD_KAFKA_PARTITION_UA);
    rd_kafka_resp_err_t code = rd_kafka_subscribe(handle, list);

    return !code || kafka_client_fail(consumer->client, code, error) ? g_steal_pointer(&consumer) : NULL;
}

/* If the partition has gone to another member meanwhile, this fails and that member sees
 * the message again. */
void kafka_handled(KafkaConsumer *consumer)
{
    const rd_kafka_message_t *polled = consumer->polled;

    rd_kafka_offset_store(polled->rkt, polled->partition, polled->offset);
}

/* Seeking, unlike holding on to the message, lets the caller go on polling and so stay in the group. */
bool kafka_put_back(KafkaConsumer *consumer)
{
    const KafkaMessage *message = &consumer->message;
    g_autoptr(rd_kafka_topic_partition_list_t) list = rd_kafka_topic_partition_list_new(1);

    rd_kafka_topic_partition_list_add(list, message->topic, message->partition)->offset = message->offset;
    rd_kafka_error_t *failure = rd_kafka_seek_partitions(consumer->client->handle, list, KAFKA_PATIENCE_MS);
    bool sought = !failure && !list->elems[0].err;

    rd_kafka_error_destroy(failure);
    return sought;
}

bool kafka_assigned(const KafkaConsumer *consumer)
{
    return consumer->client->assigned;
}
