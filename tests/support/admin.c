#include "tests/support/admin.h"

#include "messaging/kafka_client.h"

typedef struct {
    KafkaClient *client;
    rd_kafka_queue_t *replies;
} Admin;

static Admin admin_open(void)
{
    KafkaClient *client = kafka_client_open(
        RD_KAFKA_PRODUCER, kafka_config_new(test_kafka(), (KafkaProperty[]){{0}}, NULL), NULL);

    return (Admin){client, rd_kafka_queue_new(client->handle)};
}

static int partitions_of(KafkaClient *client, const char *topic)
{
    int partitions = 0;
    g_autoptr(rd_kafka_topic_t) handle = kafka_client_topic(client, topic_name(topic), &partitions, NULL);

    return handle ? partitions : 0;
}

/* Waits for the reply, and for the topic to have this many partitions. */
static void admin_close(Admin admin, const char *topic, int partitions)
{
    rd_kafka_event_t *reply = rd_kafka_queue_poll(admin.replies, -1);

    cr_assert(!rd_kafka_event_error(reply), "%s", rd_kafka_event_error_string(reply));
    rd_kafka_event_destroy(reply);
    rd_kafka_queue_destroy(admin.replies);
    await(partitions_of(admin.client, topic) == partitions);
    kafka_client_close(admin.client);
}

void given_topic_with(const char *topic, const char *setting, const char *value)
{
    Admin admin = admin_open();
    rd_kafka_NewTopic_t *wanted = rd_kafka_NewTopic_new(topic_name(topic), 1, 1, NULL, 0);

    rd_kafka_NewTopic_set_config(wanted, setting, value);
    rd_kafka_CreateTopics(admin.client->handle, &wanted, 1, NULL, admin.replies);
    rd_kafka_NewTopic_destroy(wanted);
    admin_close(admin, topic, 1);
}

void grow_topic(const char *topic, int partitions)
{
    Admin admin = admin_open();
    rd_kafka_NewPartitions_t *wanted = rd_kafka_NewPartitions_new(topic_name(topic), partitions, NULL, 0);

    rd_kafka_CreatePartitions(admin.client->handle, &wanted, 1, NULL, admin.replies);
    rd_kafka_NewPartitions_destroy(wanted);
    admin_close(admin, topic, partitions);
}

void delete_messages(const char *topic, int partition, int64_t before)
{
    Admin admin = admin_open();
    int partitions = partitions_of(admin.client, topic);
    g_autoptr(rd_kafka_topic_partition_list_t) list = rd_kafka_topic_partition_list_new(1);

    rd_kafka_topic_partition_list_add(list, topic_name(topic), partition)->offset = before;
    rd_kafka_DeleteRecords_t *wanted = rd_kafka_DeleteRecords_new(list);

    rd_kafka_DeleteRecords(admin.client->handle, &wanted, 1, NULL, admin.replies);
    rd_kafka_DeleteRecords_destroy(wanted);
    admin_close(admin, topic, partitions);
}

void delete_topic(const char *topic)
{
    Admin admin = admin_open();
    rd_kafka_DeleteTopic_t *wanted = rd_kafka_DeleteTopic_new(topic_name(topic));

    rd_kafka_DeleteTopics(admin.client->handle, &wanted, 1, NULL, admin.replies);
    rd_kafka_DeleteTopic_destroy(wanted);
    admin_close(admin, topic, 0);
}
