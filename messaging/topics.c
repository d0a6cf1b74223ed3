#include "messaging/kafka_client.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(rd_kafka_event_t, rd_kafka_event_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rd_kafka_AdminOptions_t, rd_kafka_AdminOptions_destroy)

#define DEFAULT_REPLICATION (-1)

static bool look_up(KafkaClient *client, const char *name, Error **error)
{
    int partitions;
    g_autoptr(rd_kafka_topic_t) topic = kafka_client_topic(client, name, &partitions, error);

    return topic != NULL;
}

/* Brokers learn of a new topic after the controller, and busy ones long after. The topic is not missing then,
 * so the error is one that callers wait out. */
static bool await_topic(KafkaClient *client, const char *name, Error **error)
{
    for (int pause_ms = 2;; pause_ms *= 2) {
        g_autoptr(Error) cause = NULL;

        if (look_up(client, name, &cause))
            return true;
        if (!error_is(cause, ERROR_NOT_FOUND))
            return error_pass(error, &cause);
        if (pause_ms > KAFKA_PATIENCE_MS)
            return error_set(error, ERROR_DISCONNECTED,
                             "the topic \"%s\" has been created, but the broker does not know of it yet",
                             name);
        g_usleep(pause_ms * G_TIME_SPAN_MILLISECOND);
    }
}

static rd_kafka_event_t *request_topics(rd_kafka_t *handle, const GPtrArray *names, int partitions)
{
    g_autoptr(rd_kafka_queue_t) replies = rd_kafka_queue_new(handle);
    g_autoptr(rd_kafka_AdminOptions_t) options =
        rd_kafka_AdminOptions_new(handle, RD_KAFKA_ADMIN_OP_CREATETOPICS);
    g_autofree rd_kafka_NewTopic_t **topics = g_new(rd_kafka_NewTopic_t *, names->len);

    for (guint i = 0; i < names->len; i++)
        topics[i] = rd_kafka_NewTopic_new(names->pdata[i], partitions, DEFAULT_REPLICATION, NULL, 0);
    rd_kafka_AdminOptions_set_request_timeout(options, KAFKA_PATIENCE_MS, NULL, 0);
    rd_kafka_CreateTopics(handle, topics, names->len, options, replies);
    rd_kafka_NewTopic_destroy_array(topics, names->len);
    return rd_kafka_queue_poll(replies, -1);
}

static bool create(KafkaClient *client, const GPtrArray *names, int partitions, Error **error)
{
    g_autoptr(rd_kafka_event_t) reply = request_topics(client->handle, names, partitions);

    if (rd_kafka_event_error(reply))
        return kafka_client_fail(client, rd_kafka_event_error(reply), error);
    size_t count;
    const rd_kafka_topic_result_t **results =
        rd_kafka_CreateTopics_result_topics(rd_kafka_event_CreateTopics_result(reply), &count);

    for (size_t i = 0; i < count; i++) {
        const char *name = rd_kafka_topic_result_name(results[i]);
        rd_kafka_resp_err_t code = rd_kafka_topic_result_error(results[i]);

        if (code && code != RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS) {
            kafka_client_fail(client, code, error);
            error_prefix(error, "the topic \"%s\" is missing and cannot be created: ", name);
            return false;
        }
        if (!await_topic(client, name, error))
            return false;
    }
    return true;
}

bool kafka_ensure_topics(const KafkaSettings *settings, const char *const *topics, int partitions,
                         Error **error)
{
    rd_kafka_conf_t *conf =
        kafka_config_new(settings, (KafkaProperty[]){{"enable.idempotence", "false"}, {0}}, error);
    g_autoptr(KafkaClient) client = conf ? kafka_client_open(RD_KAFKA_PRODUCER, conf, error) : NULL;
    g_autoptr(GPtrArray) missing = g_ptr_array_new();

    if (!client)
        return false;
    /* librdkafka's built-in broker cannot be told to create a topic, but does so when one is looked up. */
    for (const char *const *name = topics; *name; name++) {
        g_autoptr(Error) cause = NULL;

        if (look_up(client, *name, &cause))
            continue;
        if (!error_is(cause, ERROR_NOT_FOUND))
            return error_pass(error, &cause);
        g_ptr_array_add(missing, (void *)*name);
    }
    return missing->len == 0 || create(client, missing, partitions, error);
}
