/* What members of a group and readers of ranges have in common. */
#pragma once

#include "messaging/kafka_client.h"

struct KafkaConsumer {
    KafkaClient *client;
    bool grouped;

    rd_kafka_message_t *polled; /* what `message` was made from */
    KafkaMessage message;
    GString *key, *value;
    GArray *headers;

    /* Outside a group. */
    rd_kafka_queue_t *queue;
    rd_kafka_topic_t *topic;
    uint64_t polls;
    GArray *reading; /* of KafkaRange, where `to` is the end that was reached, or -1 */
};

/* Takes `conf`. */
KafkaConsumer *consumer_open(rd_kafka_conf_t *conf, Error **error);

/* Gives back the polled message, and the partitions that are read outside a group. */
void consumer_stop_reading(KafkaConsumer *consumer);
