/* The `kafka` reader and writer. They stand apart from the other items because they need the broker. */
#pragma once

#include "messaging/kafka.h"
#include "tranche/item.h"

/* Adds both to the registry, before any thread starts. The settings are copied, and need name no broker: then
 * only a job that uses one of the items fails. */
bool kafka_items_register(const KafkaSettings *settings, Error **error);

extern const ReaderType kafka_reader;
extern const WriterType kafka_writer;

/* What was registered. */
const KafkaSettings *kafka_items_settings(void);

/* Makes a topic that is missing a fault of the job. Returns false. */
bool kafka_items_fail(Error **error);
