#include "messaging/kafka_config.h"

#include "core/bom.h"
#include "core/log.h"

#include <stdatomic.h>

#define FIRST_VERSION_WITH_SOUND_SCRAM 0x02060100

static const KafkaProperty DEFAULTS[] = {
    {"client.id", "tranche"},
    {"log_level", "4"},
    {"log.thread.name", "false"},
    {"socket.nagle.disable", "true"},
    {"socket.keepalive.enable", "true"},
    {"reconnect.backoff.max.ms", "1000"},
    {"allow.auto.create.topics", "false"},
    {"enable.idempotence", "true"},
    {"partitioner", "murmur2_random"},
    {"message.timeout.ms", "30000"},
    /* Work never runs on the polling thread, so a rebalance is cheap and a dead member can be
     * given up soon. */
    {"session.timeout.ms", "6000"},
    {"heartbeat.interval.ms", "1000"},
    {"auto.commit.interval.ms", "1000"},
    {"fetch.wait.max.ms", "100"},
    {"fetch.queue.backoff.ms", "10"},
    {0},
};

/* A property that this version of the library lacks is passed over. */
static void set_all(rd_kafka_conf_t *conf, const KafkaProperty *properties)
{
    for (const KafkaProperty *property = properties; property->name; property++)
        rd_kafka_conf_set(conf, property->name, property->value, NULL, 0);
}

static bool has_value(const rd_kafka_conf_t *conf, const char *name, const char *start)
{
    char value[256] = "";
    size_t size = sizeof value;

    rd_kafka_conf_get(conf, name, value, &size);
    return value[0] && g_str_has_prefix(value, start);
}

/* The library's own messages quote the value, and a line that is no property may be a stray password. */
static bool set_line(rd_kafka_conf_t *conf, char *line, Error **error)
{
    char *equals = strchr(line, '=');

    if (!equals)
        return error_set(error, ERROR_USAGE, "write a property as name=value");
    *equals = '\0';
    switch (rd_kafka_conf_set(conf, g_strstrip(line), g_strstrip(equals + 1), NULL, 0)) {
    case RD_KAFKA_CONF_OK:
        return true;
    case RD_KAFKA_CONF_UNKNOWN:
        return error_set(error, ERROR_USAGE, "librdkafka %s has no such property; see `kcat -X list`",
                         rd_kafka_version_str());
    default:
        return error_set(error, ERROR_USAGE,
                         "librdkafka does not take this value for \"%s\"; see `kcat -X list`", line);
    }
}

static bool set_file(rd_kafka_conf_t *conf, const char *path, Error **error)
{
    g_autofree char *text = NULL;

    if (!g_file_get_contents(path, &text, NULL, error)) {
        error_reclassify(error, ERROR_USAGE);
        error_prefix(error, "Kafka's configuration: ");
        return false;
    }
    g_auto(GStrv) lines = g_strsplit(text + bom_len(text), "\n", -1);

    for (int i = 0; lines[i]; i++) {
        char *line = g_strstrip(lines[i]);

        if (line[0] && line[0] != '#' && !set_line(conf, line, error)) {
            error_prefix(error, "%s:%d: ", path, i + 1);
            return false;
        }
    }
    return true;
}

const char *kafka_config_trap(const rd_kafka_conf_t *conf)
{
    if (rd_kafka_version() < FIRST_VERSION_WITH_SOUND_SCRAM && has_value(conf, "sasl.mechanisms", "SCRAM"))
        return "this librdkafka cannot log in to Kafka 4 with SCRAM; use librdkafka 2.6.1 or newer, or "
               "another mechanism";
    return NULL;
}

static void warn_of_trap(const rd_kafka_conf_t *conf)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    const char *trap = kafka_config_trap(conf);

    if (trap && !atomic_flag_test_and_set(&warned))
        log_warn("%s", trap);
}

rd_kafka_conf_t *kafka_config_new(const KafkaSettings *settings, const KafkaProperty *fixed, Error **error)
{
    g_autoptr(rd_kafka_conf_t) conf = rd_kafka_conf_new();

    set_all(conf, DEFAULTS);
    if (settings->config_file && !set_file(conf, settings->config_file, error))
        return NULL;
    if (settings->brokers)
        rd_kafka_conf_set(conf, "bootstrap.servers", settings->brokers, NULL, 0);
    if (!has_value(conf, "metadata.broker.list", "")) {
        error_raise(error, ERROR_USAGE, "no Kafka broker is configured; set TRANCHE_BROKERS or --brokers");
        return NULL;
    }
    set_all(conf, fixed);
    warn_of_trap(conf);
    return g_steal_pointer(&conf);
}
