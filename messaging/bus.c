#include "messaging/bus.h"

/* These spread messages over workers; how many steps run at once does not depend on them. */
#define WORK_PARTITIONS 6

Bus *bus_new(const KafkaSettings *kafka, const char *prefix)
{
    static const char *const names[TOPIC_COUNT] = {"launch", "assignments", "results", "events", "dead"};
    Bus *bus = g_new0(Bus, 1);

    bus->kafka = kafka;
    bus->group = g_strconcat(prefix, ".workers", NULL);
    for (Topic topic = 0; topic < TOPIC_COUNT; topic++)
        bus->topics[topic] = g_strconcat(prefix, ".", names[topic], NULL);
    return bus;
}

void bus_free(Bus *bus)
{
    for (Topic topic = 0; topic < TOPIC_COUNT; topic++)
        g_free((char *)bus->topics[topic]);
    g_free((char *)bus->group);
    g_free(bus);
}

bool bus_ensure(const Bus *bus, Error **error)
{
    /* Events and dead letters have one partition each, so that readers see them in order. */
    return kafka_ensure_topics(bus->kafka, bus->topics + TOPIC_EVENTS, 1, error) &&
           kafka_ensure_topics(bus->kafka, bus->topics, WORK_PARTITIONS, error);
}
