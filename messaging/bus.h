/* The five topics, and the group that the workers share. */
#pragma once

#include "messaging/kafka.h"

typedef enum {
    TOPIC_LAUNCH,
    TOPIC_ASSIGNMENTS,
    TOPIC_RESULTS,
    TOPIC_EVENTS,
    TOPIC_DEAD,
    TOPIC_COUNT,
} Topic;

/* It does not change, so any thread may read it. */
typedef struct {
    const KafkaSettings *kafka;
    const char *topics[TOPIC_COUNT + 1]; /* ends with NULL */
    const char *group;
} Bus;

/* The settings must outlive it. */
Bus *bus_new(const KafkaSettings *kafka, const char *prefix);
void bus_free(Bus *bus);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bus, bus_free)

/* Creates the topics that are missing. */
bool bus_ensure(const Bus *bus, Error **error);
