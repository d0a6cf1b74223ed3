#include "messaging/kafka_client.h"

#include "core/log.h"

#define SYSLOG_DEBUG 7
#define FIRST_TRY_MS 250
#define CLOSE_TIMEOUT_MS 5000
/* A name such as localhost may have an address that refuses us, and another that does not. */
#define AWAY_PATIENCE_MS 1500

/* The requests that come before a login is complete, by their number in Kafka's protocol. */
enum {
    API_SASL_HANDSHAKE = 17,
    API_VERSIONS = 18,
    API_SASL_AUTHENTICATE = 36,
};

void kafka_warn(const char *kind, const char *text)
{
    static _Atomic int64_t quiet_until[61];
    _Atomic int64_t *slot = &quiet_until[g_str_hash(kind) % G_N_ELEMENTS(quiet_until)];
    int64_t now = g_get_monotonic_time();
    int64_t until = *slot;

    if (now >= until && atomic_compare_exchange_strong(slot, &until, now + G_TIME_SPAN_MINUTE))
        log_warn("Kafka: %s", text);
}

static void on_log(const rd_kafka_t *handle, int level, const char *kind, const char *text)
{
    static const char *const NOISE[] = {
        "AUTOCREATE", /* the built-in broker always creates topics */
        "CONFWARN",   /* one file configures producers and consumers alike */
        "GETPID",     /* a new broker is slow with its first producer id */
        "TERMINATE",  /* undelivered messages become an error, as does a first connection's FAIL */
        NULL,
    };
    const KafkaClient *client = rd_kafka_opaque(handle);

    if (level == SYSLOG_DEBUG)
        log_info("Kafka: %s", text);
    else if (!g_strv_contains(NOISE, kind) && (client->reached || !g_str_equal(kind, "FAIL")))
        kafka_warn(kind, text);
}

static void on_error(rd_kafka_t *handle G_GNUC_UNUSED, int code, const char *reason, void *opaque)
{
    KafkaClient *client = opaque;

    if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) {
        client->away = true;
        return;
    }
    /* A connection that breaks during the login has these codes too, with a reason that is "Local:". */
    if ((code == RD_KAFKA_RESP_ERR__AUTHENTICATION || code == RD_KAFKA_RESP_ERR__SSL) &&
        !strstr(reason, "Local:"))
        client->refused = true;
    g_strlcpy(client->reason, reason, sizeof client->reason);
}

/* The library reports the start of an outage, but not its end. */
static rd_kafka_resp_err_t on_response(rd_kafka_t *handle G_GNUC_UNUSED, int socket G_GNUC_UNUSED,
                                       const char *broker G_GNUC_UNUSED, int32_t broker_id G_GNUC_UNUSED,
                                       int16_t api, int16_t version G_GNUC_UNUSED, int32_t id G_GNUC_UNUSED,
                                       size_t size G_GNUC_UNUSED, int64_t round_trip G_GNUC_UNUSED,
                                       rd_kafka_resp_err_t code, void *opaque)
{
    KafkaClient *client = opaque;

    if (!code && api != API_VERSIONS && api != API_SASL_HANDSHAKE && api != API_SASL_AUTHENTICATE) {
        client->reached = true;
        client->away = false;
    }
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

static rd_kafka_resp_err_t on_new(rd_kafka_t *handle, const rd_kafka_conf_t *conf G_GNUC_UNUSED, void *opaque,
                                  char *reason G_GNUC_UNUSED, size_t size G_GNUC_UNUSED)
{
    return rd_kafka_interceptor_add_on_response_received(handle, "tranche", on_response, opaque);
}

KafkaClient *kafka_client_open(rd_kafka_type_t type, rd_kafka_conf_t *conf, Error **error)
{
    g_autofree KafkaClient *client = g_new0(KafkaClient, 1);
    char reason[512];

    rd_kafka_conf_set_opaque(conf, client);
    rd_kafka_conf_set_log_cb(conf, on_log);
    rd_kafka_conf_set_error_cb(conf, on_error);
    rd_kafka_conf_interceptor_add_on_new(conf, "tranche", on_new, client);
    client->handle = rd_kafka_new(type, conf, reason, sizeof reason);
    if (!client->handle) {
        rd_kafka_conf_destroy(conf);
        error_raise(error, ERROR_USAGE, "Kafka's configuration: %s", reason);
        return NULL;
    }
    return g_steal_pointer(&client);
}

typedef struct {
    KafkaClient *client;
    GAsyncQueue *done;
} Closing;

static void *destroy(void *data)
{
    g_autofree Closing *closing = data;
    g_autoptr(GAsyncQueue) done = closing->done;
    g_autofree KafkaClient *client = closing->client;

    /* Leaving a group whose coordinator is away can crash the library. */
    rd_kafka_destroy_flags(client->handle, client->away ? RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE : 0);
    g_async_queue_push(done, done);
    return NULL;
}

/* The library can hang here for good, after a topic was deleted for one, so a thread does it and
 * may be left. */
void kafka_client_close(KafkaClient *client)
{
    if (!client)
        return;
    g_autoptr(GAsyncQueue) done = g_async_queue_new();
    Closing *closing = g_new(Closing, 1);

    *closing = (Closing){client, g_async_queue_ref(done)};
    GThread *thread = g_thread_new("kafka-close", destroy, closing);

    if (g_async_queue_timeout_pop(done, CLOSE_TIMEOUT_MS * G_TIME_SPAN_MILLISECOND))
        g_thread_join(thread);
    else
        g_thread_unref(thread);
}

bool kafka_client_check(const KafkaClient *client, Error **error)
{
    /* Once in, a client outlasts a broker that comes back before its passwords or certificates do. */
    if (client->refused && !client->reached)
        return error_set(error, ERROR_FAILED, "cannot log in to Kafka: %s", client->reason);
    if (client->away)
        return error_set(error, ERROR_DISCONNECTED, "cannot reach Kafka: %s",
                         client->reason[0] ? client->reason : "every connection was closed");
    return true;
}

bool kafka_is_passing(rd_kafka_resp_err_t code)
{
    switch (code) {
    case RD_KAFKA_RESP_ERR__TRANSPORT:
    case RD_KAFKA_RESP_ERR__RESOLVE:
    case RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN:
    case RD_KAFKA_RESP_ERR__TIMED_OUT:
    case RD_KAFKA_RESP_ERR__TIMED_OUT_QUEUE:
    case RD_KAFKA_RESP_ERR__MSG_TIMED_OUT:
    case RD_KAFKA_RESP_ERR__WAIT_CACHE:
    case RD_KAFKA_RESP_ERR__PURGE_QUEUE:
    case RD_KAFKA_RESP_ERR__PURGE_INFLIGHT:
    case RD_KAFKA_RESP_ERR_OUT_OF_ORDER_SEQUENCE_NUMBER:
    case RD_KAFKA_RESP_ERR_UNKNOWN_PRODUCER_ID:
    case RD_KAFKA_RESP_ERR_REQUEST_TIMED_OUT:
    case RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION:
    case RD_KAFKA_RESP_ERR_OFFSET_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_NOT_CONTROLLER:
    case RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS:
    case RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS_AFTER_APPEND:
        return true;
    default:
        return false;
    }
}

static ErrorKind kind_of(rd_kafka_resp_err_t code)
{
    if (code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART || code == RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC ||
        code == RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION)
        return ERROR_NOT_FOUND;
    if (code == RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION)
        return ERROR_USAGE;
    return kafka_is_passing(code) ? ERROR_DISCONNECTED : ERROR_FAILED;
}

bool kafka_client_fail(const KafkaClient *client, rd_kafka_resp_err_t code, Error **error)
{
    if (code == RD_KAFKA_RESP_ERR__FATAL)
        code = rd_kafka_fatal_error(client->handle, NULL, 0);
    if (kafka_is_passing(code) && !kafka_client_check(client, error))
        return false;
    return error_set(error, kind_of(code), "Kafka: %s", rd_kafka_err2str(code));
}

/* The library would wait out the whole time-out even when the connection is refused, hence
 * the short tries. */
bool kafka_client_ask(KafkaClient *client, KafkaRequest *request, void *data, Error **error)
{
    for (int waited_ms = 0, try_ms = FIRST_TRY_MS;; try_ms *= 2) {
        rd_kafka_resp_err_t code = request(client->handle, data, try_ms);

        if (!code)
            return true;
        /* This serves the error callback, and is the pause after an answer such as "no leader yet". */
        rd_kafka_poll(client->handle, kafka_is_passing(code) ? try_ms / 4 : 0);
        waited_ms += try_ms;
        if (!kafka_is_passing(code) ||
            waited_ms >= (kafka_client_check(client, NULL) ? KAFKA_PATIENCE_MS : AWAY_PATIENCE_MS))
            return kafka_client_fail(client, code, error);
    }
}

typedef struct {
    rd_kafka_topic_t *topic;
    int partitions;
} Lookup;

static rd_kafka_resp_err_t look_up(rd_kafka_t *handle, void *data, int timeout_ms)
{
    Lookup *lookup = data;
    const rd_kafka_metadata_t *metadata;
    rd_kafka_resp_err_t code = rd_kafka_metadata(handle, false, lookup->topic, &metadata, timeout_ms);

    if (code)
        return code;
    code = metadata->topic_cnt ? metadata->topics[0].err : RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
    lookup->partitions = code ? 0 : metadata->topics[0].partition_cnt;
    rd_kafka_metadata_destroy(metadata);
    return code || lookup->partitions ? code : RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE;
}

rd_kafka_topic_t *kafka_client_topic(KafkaClient *client, const char *name, int *partitions, Error **error)
{
    g_autoptr(rd_kafka_topic_t) topic = rd_kafka_topic_new(client->handle, name, NULL);
    Lookup lookup = {topic};

    if (!topic)
        kafka_client_fail(client, RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION, error);
    if (!topic || !kafka_client_ask(client, look_up, &lookup, error)) {
        if (client->reached)
            error_prefix(error, "topic \"%s\": ", name);
        return NULL;
    }
    *partitions = lookup.partitions;
    return g_steal_pointer(&topic);
}
