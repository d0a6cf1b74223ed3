#include "worker/dispatcher.h"

#include "core/bell.h"
#include "core/log.h"
#include "core/outage.h"
#include "engine/advance.h"

#include <inttypes.h>

#define POLL_MS 100
#define FLUSH_MS 5000

struct Dispatcher {
    const Bus *bus;
    Ledger *ledger;
    const Desk *desk;
    Pool *pool;
    KafkaConsumer *consumer;
    KafkaProducer *dead_letters;
    atomic_bool ready;
    Bell bell;
    GThread *thread;
};

static bool bury(Dispatcher *dispatcher, const KafkaMessage *message, const char *reason, Error **error)
{
    const char *topic = dispatcher->bus->topics[TOPIC_DEAD];
    g_autofree char *printable = log_printable(reason);
    g_autofree char *origin =
        g_strdup_printf("%s/%d/%" PRId64, message->topic, message->partition, message->offset);
    g_autoptr(GArray) headers = g_array_new(TRUE, TRUE, sizeof(KafkaHeader));
    const KafkaHeader ours[] = {{"reason", printable}, {"origin", origin}};

    for (const KafkaHeader *header = message->headers; header && header->name; header++)
        g_array_append_vals(headers, header, 1);
    g_array_append_vals(headers, ours, G_N_ELEMENTS(ours));
    if (!dispatcher->dead_letters)
        dispatcher->dead_letters =
            kafka_producer_open(dispatcher->bus->kafka, (const char *[]){topic, NULL}, error);
    if (!dispatcher->dead_letters)
        return false;

    KafkaProducer *producer = dispatcher->dead_letters;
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

static bool take_request(Dispatcher *dispatcher, const KafkaMessage *message, Error **error)
{
    g_auto(Request) request = {0};
    g_autoptr(Error) cause = NULL;
    Launched launched;

    if (!request_parse(message, &request, &cause))
        return bury(dispatcher, message, cause->message, error);
    return desk_launch(dispatcher->desk, dispatcher->ledger, &request, &launched, &cause) ||
           !error_is(cause, ERROR_DISCONNECTED) || error_pass(error, &cause);
}

/* An assignment or a result only says where to look, so one that is stale or made up changes nothing. */
static bool take_notice(Dispatcher *dispatcher, const KafkaMessage *message, bool is_assignment,
                        Error **error)
{
    g_autoptr(Error) cause = NULL;
    g_autoptr(json_t) notice = message_parse(message, &cause);
    int64_t id = context_long(notice, is_assignment ? "work_id" : "execution_id", 0);

    if (id <= 0)
        return bury(dispatcher, message, cause ? cause->message : "the message names no work", error);
    if (is_assignment) {
        pool_offer(dispatcher->pool, id);
        return true;
    }
    bool decided = advance(dispatcher->ledger, id, NULL, &cause);

    relay_wake(dispatcher->desk->relay);
    return decided || !error_is(cause, ERROR_DISCONNECTED) || error_pass(error, &cause);
}

static bool handle(Dispatcher *dispatcher, const KafkaMessage *message, Error **error)
{
    const char *const *topics = dispatcher->bus->topics;

    if (strcmp(message->topic, topics[TOPIC_LAUNCH]) == 0)
        return take_request(dispatcher, message, error);
    return take_notice(dispatcher, message, strcmp(message->topic, topics[TOPIC_ASSIGNMENTS]) == 0, error);
}

static bool poll_once(Dispatcher *dispatcher, Error **error)
{
    const Bus *bus = dispatcher->bus;
    const char *topics[] = {bus->topics[TOPIC_LAUNCH], bus->topics[TOPIC_ASSIGNMENTS],
                            bus->topics[TOPIC_RESULTS], NULL};
    const KafkaMessage *message = NULL;

    if (!dispatcher->consumer && bus_ensure(bus, error))
        dispatcher->consumer = kafka_consumer_join(bus->kafka, bus->group, topics, error);
    if (!dispatcher->consumer)
        return false;
    if (!kafka_poll(dispatcher->consumer, POLL_MS, &message, error)) {
        if (!error_is(*error, ERROR_DISCONNECTED))
            g_clear_pointer(&dispatcher->consumer, kafka_consumer_close);
        return false;
    }
    if (!message)
        return true;
    if (!handle(dispatcher, message, error)) {
        kafka_put_back(dispatcher->consumer);
        return false;
    }
    kafka_handled(dispatcher->consumer);
    return true;
}

static void *dispatch(void *data)
{
    Dispatcher *dispatcher = data;
    Outage outage = {"taking messages"};
    bool announced = false;

    for (int64_t wait_ms = 0; bell_wait(&dispatcher->bell, wait_ms);) {
        g_autoptr(Error) cause = NULL;
        bool polled = poll_once(dispatcher, &cause);

        wait_ms = polled ? 0 : outage_failed(&outage, cause);
        dispatcher->ready = polled && kafka_assigned(dispatcher->consumer);
        if (polled)
            outage_over(&outage);
        if (dispatcher->ready && !announced)
            log_info("ready for requests on %s", dispatcher->bus->topics[TOPIC_LAUNCH]);
        announced |= dispatcher->ready;
    }
    return NULL;
}

Dispatcher *dispatcher_open(const Bus *bus, Ledger *ledger, const Desk *desk, Pool *pool)
{
    Dispatcher *dispatcher = g_new(Dispatcher, 1);

    *dispatcher = (Dispatcher){bus, ledger, desk, pool};
    bell_init(&dispatcher->bell);
    dispatcher->thread = g_thread_new("dispatcher", dispatch, dispatcher);
    return dispatcher;
}

void dispatcher_close(Dispatcher *dispatcher)
{
    bell_close(&dispatcher->bell);
    g_thread_join(dispatcher->thread);
    g_clear_pointer(&dispatcher->consumer, kafka_consumer_close);
    g_clear_pointer(&dispatcher->dead_letters, kafka_producer_close);
    ledger_free(dispatcher->ledger);
    bell_clear(&dispatcher->bell);
    g_free(dispatcher);
}

bool dispatcher_is_ready(const Dispatcher *dispatcher)
{
    return dispatcher->ready;
}
