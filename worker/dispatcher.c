#include "worker/dispatcher.h"

#include "core/log.h"
#include "core/loop.h"
#include "core/outage.h"
#include "engine/manager/advance.h"
#include "messaging/listener.h"

struct Dispatcher {
    const Bus *bus;
    Ledger *ledger;
    const Desk *desk;
    Pool *pool;
    Listener listener;
    atomic_bool ready;
    Loop loop;
};

static bool take_request(Dispatcher *dispatcher, const KafkaMessage *message, Error **error)
{
    g_auto(Request) request = {0};
    g_autoptr(Error) cause = NULL;
    Launched launched;

    if (!request_parse(message, &request, &cause))
        return listener_bury(&dispatcher->listener, message, cause->message, error);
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
        return listener_bury(&dispatcher->listener, message,
                             cause ? cause->message : "the message names no work", error);
    if (is_assignment) {
        pool_offer(dispatcher->pool, id);
        return true;
    }
    bool decided = advance(dispatcher->ledger, id, NULL, &cause);

    relay_wake(dispatcher->desk->relay);
    return decided || !error_is(cause, ERROR_DISCONNECTED) || error_pass(error, &cause);
}

static bool handle(void *self, const KafkaMessage *message, Error **error)
{
    Dispatcher *dispatcher = self;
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
    Listener *listener = &dispatcher->listener;

    if (!listener->consumer && bus_ensure(bus, error))
        listener->consumer = kafka_consumer_join(bus->kafka, bus->group, topics, error);
    return listener->consumer && listener_take(listener, handle, dispatcher, error);
}

static void *dispatch(void *data)
{
    Dispatcher *dispatcher = data;
    Outage outage = {"taking messages"};
    bool announced = false;

    for (int64_t wait_ms = 0; bell_wait(&dispatcher->loop.bell, wait_ms);) {
        g_autoptr(Error) cause = NULL;
        bool polled = poll_once(dispatcher, &cause);

        wait_ms = polled ? 0 : outage_failed(&outage, cause);
        dispatcher->ready = polled && kafka_assigned(dispatcher->listener.consumer);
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

    *dispatcher = (Dispatcher){bus, ledger, desk, pool, {bus}};
    loop_start(&dispatcher->loop, "dispatcher", dispatch, dispatcher);
    return dispatcher;
}

void dispatcher_close(Dispatcher *dispatcher)
{
    loop_stop(&dispatcher->loop);
    listener_clear(&dispatcher->listener);
    ledger_free(dispatcher->ledger);
    g_free(dispatcher);
}

bool dispatcher_is_ready(const Dispatcher *dispatcher)
{
    return dispatcher->ready;
}
