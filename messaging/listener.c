#include "messaging/listener.h"

#include "core/log.h"
#include "messaging/event.h"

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
        /* Reading on would store a later offset, and so lose this message. */
        if (!kafka_put_back(listener->consumer))
            g_clear_pointer(&listener->consumer, kafka_consumer_close);
        return false;
    }
    kafka_handled(listener->consumer);
    return true;
}

/* The producer is closed after a failure, so that the next try makes a topic that has been deleted. */
static bool deliver(Listener *listener, const KafkaMessage *message, bool *too_large, Error **error)
{
    const Bus *bus = listener->bus;

    if (!listener->producer && bus_ensure(bus, error))
        listener->producer = kafka_producer_open(bus->kafka, bus->topics + TOPIC_EVENTS, error);
    if (!listener->producer)
        return false;
    if (kafka_send(listener->producer, message, error) && kafka_flush(listener->producer, FLUSH_MS, error))
        return true;
    *too_large = kafka_was_too_large(listener->producer);
    g_clear_pointer(&listener->producer, kafka_producer_close);
    return false;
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
    const KafkaMessage whole = {topic, message->key, message->value, (KafkaHeader *)(void *)headers->data};
    const KafkaMessage pointer = {topic, .headers = (KafkaHeader[]){ours[0], ours[1], {0}}};
    g_autoptr(Error) cause = NULL;
    bool too_large = false;

    /* One that is too large to send on must not block its partition; `origin` says where it is. */
    if (!deliver(listener, &whole, &too_large, &cause) &&
        !(too_large ? deliver(listener, &pointer, &too_large, error) : error_pass(error, &cause)))
        return false;
    log_warn("message %s goes to %s: %s", origin, topic, reason);
    return true;
}

bool listener_announce(Listener *listener, json_t *event, Error **error)
{
    for (;;) {
        g_autoptr(Error) cause = NULL;
        g_autofree char *text = json_format(event);
        const KafkaMessage message = event_message(listener->bus, event, text);
        bool too_large = false;

        if (deliver(listener, &message, &too_large, &cause))
            return true;
        if (!too_large || !event_shorten(event))
            return error_pass(error, &cause);
    }
}

void listener_clear(Listener *listener)
{
    g_clear_pointer(&listener->consumer, kafka_consumer_close);
    g_clear_pointer(&listener->producer, kafka_producer_close);
}
