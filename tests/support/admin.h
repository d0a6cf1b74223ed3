/* What Kafka's administrator does to the test's topics, which go by their short names. */
#pragma once

#include "tests/support/broker.h"

/* Creates a topic of one partition with a setting such as "max.message.bytes". */
void given_topic_with(const char *topic, const char *setting, const char *value);

void grow_topic(const char *topic, int partitions);

/* Deletes a partition's messages before an offset, as retention would. */
void delete_messages(const char *topic, int partition, int64_t before);

/* Returns once the broker no longer knows it. */
void delete_topic(const char *topic);
