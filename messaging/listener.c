#include "messaging/listener.h"

#include "core/log.h"

#include <inttypes.h>

#define POLL_MS 100
#define FLUSH_MS 5000

bool listener_take(Listener *listener, MessageHandler *handle, void *self, Error **error)
{
    const KafkaMessage *message = NULL;
    g_autoptr(Error) cause = NULL;

    if (!kafka_poll(listener->consumer, POLL_MS, &message, &cause)) {
        if (!error_is(cause, ERROR_DISCONNECTED))
            g_clear_pointer(&listener->consumer, kafka_consumer_close);
        return error_pass(error, &cause);
    }
    if (!message)
        return true;
    if (!handle(self, message, error)) {
        kafka_put_back(listener->consumer);
        return false;
    }
    kafka_handled(listener->consumer);
    return true;
}

bool listener_bury(Listener *listener, const KafkaMessage *message, const char *reason, Error **error)
{
    const char *topic = listener->bus->topics[TOPIC_DEAD];
    g_autofree char *printable = log_printable(reason);
    g_autofree char *origin =
        g_strdup_printf("%s/%d/%" PRId64, message->topic, message->partition, message->offset);
    g_autoptr(GArray) headers = g_array_new(TRUE, TRUE, sizeof(KafkaHeader));
    const KafkaHeader ours[] = {{"reason", kafka_text(printable)}, {"origin", kafka_text(origin)}};

    for (const KafkaHeader *header = message->headers; header && header->name; header++)
        g_array_append_vals(headers, header, 1);
    g_array_append_vals(headers, ours, G_N_ELEMENTS(ours));
    if (!listener->dead_letters)
        listener->dead_letters =
            kafka_producer_open(listener->bus->kafka, (const char *[]){topic, NULL}, error);
    if (!listener->dead_letters)
        return false;

    KafkaProducer *producer = listener->dead_letters;
    const KafkaMessage whole = {topic, message->key, message->value, (KafkaHeader *)(void *)headers->data};
    const KafkaMessage pointer = {topic, .headers = (KafkaHeader[]){ours[0], ours[1], {0}}};
    g_autoptr(Error) cause = NULL;

    log_warn("message %s goes to %s: %s", origin, topic, reason);
    if (kafka_send(producer, &whole, &cause) && kafka_flush(producer, FLUSH_MS, &cause))
        return true;
    /* One that is too large to send on must not block its partition; `origin` says where it is. */
    return error_is(cause, ERROR_FAILED)
               ? kafka_send(producer, &pointer, error) && kafka_flush(producer, FLUSH_MS, error)
               : error_pass(error, &cause);
}

void listener_clear(Listener *listener)
{
    g_clear_pointer(&listener->consumer, kafka_consumer_close);
    g_clear_pointer(&listener->dead_letters, kafka_producer_close);
}
