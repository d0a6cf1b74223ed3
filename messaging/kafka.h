/* A small Kafka client: topics, a producer and consumers. Each object is for one thread at a time. A broker
 * that is away is ERROR_DISCONNECTED, one that turns us away is ERROR_FAILED, a missing topic is
 * ERROR_NOT_FOUND, and bad settings are ERROR_USAGE. No error or log line repeats a secret. */
#pragma once

#include "core/error.h"

#include <stdint.h>

typedef struct {
    const char *brokers;     /* "host:port,..."; may be NULL if the file names them */
    const char *config_file; /* librdkafka properties, as for `kcat -F`; or NULL */
} KafkaSettings;

/* Creates those of the NULL-terminated topics that are missing, with the broker's default replication. It
 * needs no right to create when they all exist. A broker that is slow to learn of them counts as away. */
bool kafka_ensure_topics(const KafkaSettings *settings, const char *const *topics, int partitions,
                         Error **error);

/* Bytes that need not be text. `data` is NULL for Kafka's null. In a polled message a NUL follows them. */
typedef struct {
    const char *data;
    size_t len;
} KafkaBytes;

typedef struct {
    const char *name;
    KafkaBytes value;
} KafkaHeader;

static inline KafkaBytes kafka_text(const char *text)
{
    return (KafkaBytes){text, text ? strlen(text) : 0};
}

typedef struct {
    const char *topic;
    KafkaBytes key, value;
    const KafkaHeader *headers; /* ends with {0}; may be NULL when sending */

    /* Set by polling and ignored by sending. */
    int32_t partition;
    int64_t offset;
    int64_t timestamp_ms; /* since 1970, or -1 */
} KafkaMessage;

typedef struct KafkaProducer KafkaProducer;

/* Connects, and looks up the NULL-terminated topics, which must exist, so that no send waits for that. */
KafkaProducer *kafka_producer_open(const KafkaSettings *settings, const char *const *topics, Error **error);
/* Drops whatever was not flushed. */
void kafka_producer_close(KafkaProducer *producer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KafkaProducer, kafka_producer_close)

/* Queues a copy of the message, for one of the producer's topics. A key chooses the partition as Java's
 * client would; messages without one go to the partitions in turn. One that is too large is ERROR_FAILED; any
 * other failure also drops what was sent since the last flush. */
bool kafka_send(KafkaProducer *producer, const KafkaMessage *message, Error **error);

/* The most bytes of key and value that a message without headers may have. */
size_t kafka_size_limit(const KafkaProducer *producer);

/* Whether the last send or flush failed for the size of a message, or of a batch of them. A topic's limit may
 * be lower than the producer's. */
bool kafka_was_too_large(const KafkaProducer *producer);

/* Waits for what was sent, and drops nothing. Returns whether some is still on its way to a cluster that can
 * be reached, as while a new leader is elected. */
bool kafka_is_delivering(KafkaProducer *producer, int timeout_ms);

/* Whether the broker has stored everything sent since the last flush. If not, the rest is dropped, though
 * some of it may yet arrive, and the producer is ready for another try. */
bool kafka_flush(KafkaProducer *producer, int timeout_ms, Error **error);

typedef struct KafkaConsumer KafkaConsumer;

/* Joins a group that shares the NULL-terminated topics, which a new group reads from their start. It does not
 * wait for the broker. */
KafkaConsumer *kafka_consumer_join(const KafkaSettings *settings, const char *group,
                                   const char *const *topics, Error **error);

/* Reads, outside any group, every message that reaches the topic after this returns. */
KafkaConsumer *kafka_consumer_tail(const KafkaSettings *settings, const char *topic, Error **error);

/* A stretch of one partition; `to` is excluded. */
typedef struct {
    int32_t partition;
    int64_t from, to;
} KafkaRange;

/* A consumer outside any group that may be polled after kafka_assign. */
KafkaConsumer *kafka_consumer_open(const KafkaSettings *settings, Error **error);

/* What each partition of the topic holds now: a KafkaRange each, in order. */
GArray *kafka_ranges(KafkaConsumer *consumer, const char *topic, Error **error);

/* For each of the topic's first partitions, the offset of the first message stamped at or after a time, or -1
 * if there is none: an int64_t each. */
GArray *kafka_offsets_at(KafkaConsumer *consumer, const char *topic, guint partitions, int64_t time_ms,
                         Error **error);

/* Reads these partitions, and no others, from their `from`. An offset that is no longer kept makes kafka_poll
 * fail. */
bool kafka_assign(KafkaConsumer *consumer, const char *topic, const GArray *ranges, Error **error);

/* The offset that reading an assigned partition has reached, when it has come to the end of what there is to
 * read; else -1. Transactions and compaction leave offsets that no message has. */
int64_t kafka_end_reached(const KafkaConsumer *consumer, int32_t partition);

/* Commits the offsets of handled messages and leaves the group. It gives up on a broker that is away. */
void kafka_consumer_close(KafkaConsumer *consumer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KafkaConsumer, kafka_consumer_close)

/* Sets *message to the next message, which holds until the next poll, or to NULL if none came; that may be
 * before the time is up. During an outage, every poll that gets no message waits its time and is
 * ERROR_DISCONNECTED: go on polling, for the consumer connects again by itself. After any other error, close
 * it. */
bool kafka_poll(KafkaConsumer *consumer, int timeout_ms, const KafkaMessage **message, Error **error);

/* The message last polled is dealt with: the group need not see it again. */
void kafka_handled(KafkaConsumer *consumer);

/* The message last polled could not be dealt with: it comes again, before any later one of its partition.
 * If this fails, close the consumer without polling again; the group then gives the message out anew. */
bool kafka_put_back(KafkaConsumer *consumer);

/* Whether the group has given this member its share, which may be empty. Only polling changes it. */
bool kafka_assigned(const KafkaConsumer *consumer);
