#include "messaging/kafka_items.h"

#include "items/registry.h"

static KafkaSettings registered;

bool kafka_items_register(const KafkaSettings *settings, Error **error)
{
    registered = (KafkaSettings){g_intern_string(settings->brokers), g_intern_string(settings->config_file)};
    return registry_add(ROLE_READER, &kafka_reader.item, error) &&
           registry_add(ROLE_WRITER, &kafka_writer.item, error);
}

const KafkaSettings *kafka_items_settings(void)
{
    return &registered;
}

bool kafka_items_fail(Error **error)
{
    if (error && error_is(*error, ERROR_NOT_FOUND))
        error_reclassify(error, ERROR_USAGE);
    return false;
}
