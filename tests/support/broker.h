/* Topics of the test's own on the broker in TRANCHE_BROKERS. */
#pragma once

#include "messaging/kafka.h"
#include "tests/support/program.h"

/* database_up, and a TRANCHE_TOPIC_PREFIX that no other test has. */
void broker_up(void);
void broker_down(void);

/* That prefix alone, for a test that needs no database or has a private broker. After folder_up. */
void given_topic_prefix(void);

/* The broker in TRANCHE_BROKERS as it is now. */
const KafkaSettings *test_kafka(void);

/* The full name of one of the test's topics: "launch" gives PREFIX.launch. The calls below take the short
 * one. */
const char *topic_name(const char *topic);

/* Creates a topic, and returns its full name. */
const char *given_topic(const char *topic, int partitions);

/* Publishes with kcat, as a user would, once the topic exists. Each line is a message. */
void publish(const char *topic, const char *lines);
/* The same for lines of the form "key<TAB>value", where an empty key or value is null. */
void publish_keyed(const char *topic, const char *lines);
/* One message, in the form that json_of takes. */
void publish_json(const char *topic, const char *value);

/* All that a topic holds, partition after partition; nothing if it does not exist. Each message is
 * {"key": text, "value": text, "json": the value parsed, "partition": n, "offset": n, "headers": {name:
 * text}}, with null for what is missing. */
json_t *topic_messages(const char *topic);

/* Waits for a message whose value contains `part`, and returns the first. */
json_t *await_message(const char *topic, const char *part);
