/* What producers and consumers share: a librdkafka handle, its logs, and what it knows of the broker's
 * health. */
#pragma once

#include "messaging/kafka_config.h"

#include <stdatomic.h>

/* How long a request may go unanswered. */
#define KAFKA_PATIENCE_MS 15000

G_DEFINE_AUTOPTR_CLEANUP_FUNC(rd_kafka_topic_t, rd_kafka_topic_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rd_kafka_queue_t, rd_kafka_queue_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rd_kafka_topic_partition_list_t, rd_kafka_topic_partition_list_destroy)

/* It is the `opaque` of every callback. */
typedef struct {
    rd_kafka_t *handle;
    atomic_bool reached; /* a broker has let us in at some time */
    atomic_bool away;    /* every broker was lost, and none has answered since */
    bool refused;        /* the login or the TLS handshake failed */
    char reason[512];    /* for the last connection that failed */

    rd_kafka_resp_err_t undelivered; /* producers: why the first message that failed did */
    bool assigned;                   /* members of a group */
} KafkaClient;

/* Takes `conf`. It does not wait for the broker. */
KafkaClient *kafka_client_open(rd_kafka_type_t type, rd_kafka_conf_t *conf, Error **error);

/* Every topic, queue and message of the handle must be gone. Returns within seconds, whatever the library
 * does. */
void kafka_client_close(KafkaClient *client);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KafkaClient, kafka_client_close)

/* Whether the connection is in order, as of the last poll of the handle. */
bool kafka_client_check(const KafkaClient *client, Error **error);

/* Whether asking again may help. */
bool kafka_is_passing(rd_kafka_resp_err_t code);

/* Sets the error that `code` stands for. Returns false. */
bool kafka_client_fail(const KafkaClient *client, rd_kafka_resp_err_t code, Error **error);

/* Makes a request until it gets a lasting answer, or the broker is plainly away. */
typedef rd_kafka_resp_err_t KafkaRequest(rd_kafka_t *handle, void *data, int timeout_ms);
bool kafka_client_ask(KafkaClient *client, KafkaRequest *request, void *data, Error **error);

/* Looks a topic up at the broker. A missing one is ERROR_NOT_FOUND. */
rd_kafka_topic_t *kafka_client_topic(KafkaClient *client, const char *name, int *partitions, Error **error);

/* Logs a warning, unless one of its `kind` was logged in the last minute. Any thread. */
void kafka_warn(const char *kind, const char *text);
