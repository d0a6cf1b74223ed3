/* Turns KafkaSettings into librdkafka's configuration. */
#pragma once

#include "messaging/kafka.h"

#include <librdkafka/rdkafka.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(rd_kafka_conf_t, rd_kafka_conf_destroy)

typedef struct {
    const char *name, *value;
} KafkaProperty;

/* Our defaults, then the user's file, then `fixed`: what the caller's guarantees rest on. It
 * ends with {0}. */
rd_kafka_conf_t *kafka_config_new(const KafkaSettings *settings, const KafkaProperty *fixed, Error **error);

/* Why these properties are known not to work, or NULL. */
const char *kafka_config_trap(const rd_kafka_conf_t *conf);
