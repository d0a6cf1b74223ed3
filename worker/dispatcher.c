#include "worker/dispatcher.h"

#include "core/log.h"
#include "core/loop.h"
#include "core/outage.h"
#include "engine/manager/advance.h"
#include "messaging/listener.h"
#include "worker/slots/sweeper.h"

#include <inttypes.h>

/* A message that takes longer than this to follow the one before was not waiting behind it. */
#define PAUSE_US (20 * G_TIME_SPAN_MILLISECOND)
/* A message that was put back has come again within this time, so trouble that has not is over. */
#define CALM_US (3 * G_TIME_SPAN_SECOND)

struct Dispatcher {
    const Bus *bus;
    Ledger *ledger;
    const Desk *desk;
    bool swept;
    Listener listener;
    int64_t busy_since_us, handled_us;
    Condition hindrance; /* what to blame when it is not receiving */
    _Atomic Condition condition;
    Loop loop;
};

/* Fails a message for a cause that is not the broker. */
static bool hold_up(Dispatcher *dispatcher, Error **cause, Error **error)
{
    bool unconnected = error_is(*cause, ERROR_DISCONNECTED) && connect_is_crowded();

    dispatcher->hindrance = unconnected ? CONDITION_NO_CONNECTION : CONDITION_HELD_UP;
    return error_pass(error, cause);
}

static bool take_request(Dispatcher *dispatcher, const KafkaMessage *message, Error **error)
{
    g_auto(Request) request = {0};
    g_autoptr(Error) cause = NULL;
    Launched launched;

    if (!request_parse(message, &request, &cause))
        return listener_bury(&dispatcher->listener, message, cause->message, error);
    LaunchOutcome outcome = desk_launch(dispatcher->desk, dispatcher->ledger, &request, &launched, &cause);

    if (outcome != LAUNCH_DEAD_LETTER)
        return launch_is_final(outcome) || hold_up(dispatcher, &cause, error);
    /* The repository cannot hold this answer, so it does not go through the outbox. */
    g_autoptr(json_t) event = json_pack("{ss ss ss ss ss}", "event", "dead_letter", "request_id", request.id,
                                        "job", context_string(request.body, "job"), "code",
                                        refusal_code(ERROR_FAILED), "reason", cause->message);

    return listener_bury(&dispatcher->listener, message, cause->message, error) &&
           listener_announce(&dispatcher->listener, event, error);
}

/* Behind a backlog of requests, a notice comes long after the sweepers have seen to its matter. Its age alone
 * would not tell, since that comes from another machine's clock. */
static bool is_overtaken(const Dispatcher *dispatcher, const KafkaMessage *message)
{
    int64_t busy_ms = (g_get_monotonic_time() - dispatcher->busy_since_us) / G_TIME_SPAN_MILLISECOND;
    int64_t age_ms = g_get_real_time() / G_TIME_SPAN_MILLISECOND - message->timestamp_ms;

    return dispatcher->swept && MIN(busy_ms, age_ms) > SWEPT_WITHIN_MS;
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
    if (is_overtaken(dispatcher, message))
        return true;
    if (is_assignment) {
        pool_offer(dispatcher->desk->pool, id);
        return true;
    }
    bool decided = advance(dispatcher->ledger, id, NULL, &cause);

    relay_wake(dispatcher->desk->relay);
    if (decided)
        return true;
    /* Only where no sweeper would see to it is a result worth holding up its partition. */
    if (!dispatcher->swept && (error_is(cause, ERROR_DISCONNECTED) || error_is(cause, ERROR_TRANSIENT)))
        return hold_up(dispatcher, &cause, error);
    log_warn("execution %" PRId64 " is left to the sweeper: %s", id, cause->message);
    return true;
}

static bool handle(void *self, const KafkaMessage *message, Error **error)
{
    Dispatcher *dispatcher = self;
    const char *const *topics = dispatcher->bus->topics;

    if (g_get_monotonic_time() - dispatcher->handled_us > PAUSE_US)
        dispatcher->busy_since_us = g_get_monotonic_time();
    bool handled =
        strcmp(message->topic, topics[TOPIC_LAUNCH]) == 0
            ? take_request(dispatcher, message, error)
            : take_notice(dispatcher, message, strcmp(message->topic, topics[TOPIC_ASSIGNMENTS]) == 0, error);

    dispatcher->handled_us = g_get_monotonic_time();
    return handled;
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
    int64_t calm_at_us = 0;

    for (int64_t wait_ms = 0; bell_wait(&dispatcher->loop.bell, wait_ms);) {
        g_autoptr(Error) cause = NULL;

        dispatcher->hindrance = CONDITION_NO_BROKER;
        bool polled = poll_once(dispatcher, &cause);
        bool ready = polled && kafka_assigned(dispatcher->listener.consumer);

        wait_ms = polled ? 0 : outage_failed(&outage, cause);
        dispatcher->condition = ready ? CONDITION_READY : dispatcher->hindrance;
        if (!polled)
            calm_at_us = g_get_monotonic_time() + CALM_US;
        else if (g_get_monotonic_time() >= calm_at_us)
            outage_over(&outage);
        if (ready && !announced)
            log_info("ready for requests on %s", dispatcher->bus->topics[TOPIC_LAUNCH]);
        announced |= ready;
    }
    return NULL;
}

Dispatcher *dispatcher_open(const Bus *bus, Ledger *ledger, const Desk *desk, bool swept)
{
    Dispatcher *dispatcher = g_new(Dispatcher, 1);

    *dispatcher = (Dispatcher){bus, ledger, desk, swept, {bus}, .condition = CONDITION_NO_BROKER};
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

Condition dispatcher_condition(const Dispatcher *dispatcher)
{
    return dispatcher->condition;
}
