#include "tests/support/broker.h"

#include <unistd.h>

void given_topic_prefix(void)
{
    g_setenv("TRANCHE_TOPIC_PREFIX", text_of("test-%d-%08x", getpid(), g_random_int()), TRUE);
}

void broker_up(void)
{
    database_up();
    given_topic_prefix();
}

void broker_down(void)
{
    database_down();
}

const KafkaSettings *test_kafka(void)
{
    KafkaSettings *settings = kept(g_new0(KafkaSettings, 1), g_free);

    settings->brokers = g_getenv("TRANCHE_BROKERS");
    cr_assert(settings->brokers, "TRANCHE_BROKERS is not set; run scripts/test");
    return settings;
}

const char *topic_name(const char *topic)
{
    return text_of("%s.%s", g_getenv("TRANCHE_TOPIC_PREFIX"), topic);
}

const char *given_topic(const char *topic, int partitions)
{
    g_autoptr(Error) error = NULL;
    const char *const names[] = {topic_name(topic), NULL};
    bool created = kafka_ensure_topics(test_kafka(), names, partitions, &error);

    cr_assert(created, "%s", error ? error->message : "");
    return names[0];
}

static GArray *ranges_of(KafkaConsumer *consumer, const char *topic)
{
    g_autoptr(Error) error = NULL;

    cr_assert(consumer);
    GArray *ranges = kafka_ranges(consumer, topic_name(topic), &error);

    cr_assert(ranges || error_is(error, ERROR_NOT_FOUND), "%s", error ? error->message : "");
    return ranges;
}

static void run_kcat(const char *topic, const char *option, const char *lines)
{
    g_autoptr(KafkaConsumer) consumer = kafka_consumer_open(test_kafka(), NULL);
    g_autoptr(GArray) ranges = NULL;

    await((ranges = ranges_of(consumer, topic)));
    assert_exit(0, start("kcat", "-P", option, "-b", test_kafka()->brokers, "-t", topic_name(topic), "-l",
                         given_file(".messages", lines)));
}

void publish(const char *topic, const char *lines)
{
    run_kcat(topic, "-Z", lines);
}

void publish_keyed(const char *topic, const char *lines)
{
    run_kcat(topic, "-ZK\t", lines);
}

void publish_json(const char *topic, const char *value)
{
    publish(topic, text_of("%s\n", (char *)kept(json_format(json_of(value)), g_free)));
}

static json_t *describe(const KafkaMessage *message)
{
    json_t *headers = json_object();

    for (const KafkaHeader *header = message->headers; header->name; header++)
        json_object_set_new(headers, header->name, json_text(header->value.data));
    return json_pack("{so so so? si sI so}", "key", json_text(message->key.data), "value",
                     json_text(message->value.data), "json",
                     json_loadb(message->value.data, message->value.len, 0, NULL), "partition",
                     message->partition, "offset", (json_int_t)message->offset, "headers", headers);
}

static bool read_to_end(KafkaConsumer *consumer, const GArray *ranges, json_t *by_partition)
{
    const KafkaMessage *message;

    while (kafka_poll(consumer, 0, &message, NULL) && message)
        json_array_append_new(json_array_get(by_partition, message->partition), describe(message));
    for (guint i = 0; i < ranges->len; i++) {
        const KafkaRange *range = &g_array_index(ranges, KafkaRange, i);

        if (range->from < range->to && kafka_end_reached(consumer, range->partition) < range->to)
            return false;
    }
    return true;
}

json_t *topic_messages(const char *topic)
{
    g_autoptr(KafkaConsumer) consumer = kafka_consumer_open(test_kafka(), NULL);
    g_autoptr(GArray) ranges = ranges_of(consumer, topic);
    g_autoptr(json_t) by_partition = json_array();
    json_t *messages = json_of("[]");

    if (!ranges)
        return messages;
    for (guint i = 0; i < ranges->len; i++)
        json_array_append_new(by_partition, json_array());
    cr_assert(kafka_assign(consumer, topic_name(topic), ranges, NULL));
    await(read_to_end(consumer, ranges, by_partition));
    for (guint i = 0; i < ranges->len; i++)
        json_array_extend(messages, json_array_get(by_partition, i));
    return messages;
}

static json_t *next_with(KafkaConsumer *consumer, const char *part)
{
    const KafkaMessage *message;

    while (kafka_poll(consumer, 0, &message, NULL) && message)
        if (message->value.data && strstr(message->value.data, part))
            return describe(message);
    return NULL;
}

json_t *await_message(const char *topic, const char *part)
{
    g_autoptr(KafkaConsumer) consumer = kafka_consumer_open(test_kafka(), NULL);
    g_autoptr(GArray) ranges = NULL;
    json_t *found;

    await((ranges = ranges_of(consumer, topic)));
    cr_assert(kafka_assign(consumer, topic_name(topic), ranges, NULL));
    await((found = next_with(consumer, part)));
    json_array_append_new(json_of("[]"), found);
    return found;
}
