#include "messaging/relay.h"

#include "core/log.h"
#include "core/loop.h"
#include "core/outage.h"
#include "engine/manager/launch.h"
#include "engine/manager/summary.h"
#include "messaging/event.h"
#include "repo/outbox.h"

#include <stdatomic.h>

#define BATCH_MESSAGES 500
#define FLUSH_MS 2000
/* A producer that is kept through the election of a leader sends nothing twice; a new one would. */
#define ELECTION_ROUNDS 20
#define ELECTION_ROUND_MS 1000
/* If the relay that took a message dies, another takes it after this long. */
#define RESERVE_MS 4000
/* Commands that have no broker leave messages too. */
#define IDLE_MS 250
/* Each round costs the broker and the repository about the same, whatever it carries. So a relay that is busy
 * rests between rounds, the longer the more the last one carried, and an idle one never does. */
#define CALM_MESSAGES 4
#define REST_MS_A_MESSAGE 3
#define LONGEST_REST_MS 80
/* After a failure that one message may have caused, this many are reserved at a time and sent singly. */
#define SINGLE_MESSAGES 20
/* That lasts until those that failed are free again, and have had their turn. */
#define SINGLY_US (G_TIME_SPAN_MILLISECOND * RESERVE_MS * 2)

struct Relay {
    const Bus *bus;
    Ledger *ledger;
    KafkaProducer *producer;
    int64_t singly_until_us;
    atomic_bool closing;
    Loop loop;
};

static bool add_summary(Relay *relay, json_t *event, json_t *known_state, Error **error)
{
    g_autoptr(Error) cause = NULL;
    g_autoptr(JobState) state = known_state ? job_state_new(json_incref(known_state)) : NULL;
    g_autoptr(json_t) summary =
        state && state->execution.id
            ? summary_of(state)
            : summary_load(relay->ledger, context_long(event, "execution_id", 0), &cause);

    json_object_update(event, summary);
    if (!error_is(cause, ERROR_NOT_FOUND))
        return summary || error_pass(error, &cause);
    context_set_string(event, "code", refusal_code(ERROR_COMPLETE));
    context_set_string(event, "reason",
                       "this request was carried out before, and its history has been purged");
    return true;
}

static bool is_event(const json_t *entry)
{
    const char *kind = context_string(entry, "kind");

    return strcmp(kind, "assignment") != 0 && strcmp(kind, "result") != 0;
}

/* The value of an entry's message. */
static json_t *value_of(Relay *relay, const json_t *entry, Error **error)
{
    const char *kind = context_string(entry, "kind");
    json_t *facts = json_object_get(entry, "facts");

    if (!is_event(entry))
        return json_incref(facts);
    g_autoptr(json_t) event = json_pack("{ss}", "event", kind);
    bool launched = json_object_get(facts, "execution_id") && !json_object_get(facts, "code");

    json_object_update(event, facts);
    if (launched && strcmp(kind, "accepted") != 0 &&
        !add_summary(relay, event, json_object_get(entry, "state"), error))
        return NULL;
    return g_steal_pointer(&event);
}

/* Shortens the value for as long as Kafka finds it too large. Only if it goes `alone`, and so is flushed,
 * does the broker have a say in that. */
static bool send_entry(Relay *relay, const json_t *entry, bool alone, Error **error)
{
    g_autoptr(json_t) value = value_of(relay, entry, error);
    Topic topic = g_str_equal(context_string(entry, "kind"), "result") ? TOPIC_RESULTS : TOPIC_ASSIGNMENTS;

    while (value) {
        g_autoptr(Error) cause = NULL;
        g_autofree char *text = json_format(value);
        const KafkaMessage message =
            is_event(entry) ? event_message(relay->bus, value, text)
                            : (KafkaMessage){relay->bus->topics[topic], .value = kafka_text(text)};

        if (kafka_send(relay->producer, &message, &cause) &&
            (!alone || kafka_flush(relay->producer, FLUSH_MS, &cause)))
            return true;
        if (!kafka_was_too_large(relay->producer) || !event_shorten(value))
            return error_pass(error, &cause);
    }
    return false;
}

/* Keeps the entries reserved for as long as it waits. */
static bool flush(Relay *relay, const json_t *taken, Error **error)
{
    for (int round = 0; round < ELECTION_ROUNDS && !relay->closing &&
                        kafka_is_delivering(relay->producer, ELECTION_ROUND_MS);
         round++)
        outbox_renew(relay->ledger->repo, taken, RESERVE_MS);
    return kafka_flush(relay->producer, FLUSH_MS, error);
}

/* Sends what is taken with one flush. */
static bool publish_together(Relay *relay, const json_t *taken, Error **error)
{
    size_t index;
    json_t *entry;

    json_array_foreach (taken, index, entry) {
        if (!send_entry(relay, entry, false, error))
            return false;
    }
    return json_array_size(taken) == 0 ||
           (flush(relay, taken, error) && outbox_delete(relay->ledger->repo, taken, error));
}

/* Passes over an entry that fails, which stays in the outbox, and keeps the first such error in *first. */
static bool publish_singly(Relay *relay, const json_t *taken, Error **first, Error **error)
{
    g_autoptr(json_t) sent = json_array();
    size_t index;
    json_t *entry;

    json_array_foreach (taken, index, entry) {
        g_autoptr(Error) cause = NULL;

        if (send_entry(relay, entry, true, &cause))
            json_array_append(sent, entry);
        else if (error_is(cause, ERROR_DISCONNECTED))
            return error_pass(error, &cause);
        else if (!*first)
            error_pass(first, &cause);
    }
    return json_array_size(sent) == 0 || outbox_delete(relay->ledger->repo, sent, error);
}

static bool publish_all(Relay *relay, int64_t *published, Error **error)
{
    bool singly = g_get_monotonic_time() < relay->singly_until_us;
    size_t most = singly ? SINGLE_MESSAGES : BATCH_MESSAGES;
    g_autoptr(Error) first = NULL;

    if (!relay->producer)
        relay->producer = kafka_producer_open(relay->bus->kafka, relay->bus->topics, error);
    for (size_t count = most; relay->producer && count == most && !first;) {
        g_autoptr(json_t) taken = outbox_take(relay->ledger->repo, (int)most, RESERVE_MS, !singly, error);

        count = json_array_size(taken);
        *published += (int64_t)count;
        if (!taken ||
            !(singly ? publish_singly(relay, taken, &first, error) : publish_together(relay, taken, error)))
            return false;
    }
    return relay->producer && (!first || error_pass(error, &first));
}

static void rest(int64_t published)
{
    if (published > CALM_MESSAGES)
        g_usleep(MIN((published - CALM_MESSAGES) * REST_MS_A_MESSAGE, LONGEST_REST_MS) *
                 G_TIME_SPAN_MILLISECOND);
}

static void *relay_messages(void *data)
{
    Relay *relay = data;
    Outage outage = {"the outbox"};

    for (bool open = true;;) {
        g_autoptr(Error) cause = NULL;
        int64_t wait_ms = IDLE_MS;
        int64_t published = 0;

        if (publish_all(relay, &published, &cause)) {
            outage_over(&outage);
        } else {
            wait_ms = outage_failed(&outage, cause);
            if (error_is(cause, ERROR_NOT_FOUND))
                bus_ensure(relay->bus, NULL);
            else if (!error_is(cause, ERROR_DISCONNECTED))
                relay->singly_until_us = g_get_monotonic_time() + SINGLY_US;
        }
        if (!open)
            return NULL;
        rest(published);
        open = bell_wait(&relay->loop.bell, wait_ms);
        if (!open && cause)
            return NULL;
    }
}

Relay *relay_open(const Bus *bus, Ledger *ledger)
{
    Relay *relay = g_new0(Relay, 1);

    relay->bus = bus;
    relay->ledger = ledger;
    loop_start(&relay->loop, "relay", relay_messages, relay);
    return relay;
}

void relay_close(Relay *relay)
{
    relay->closing = true;
    loop_stop(&relay->loop);
    g_clear_pointer(&relay->producer, kafka_producer_close);
    ledger_free(relay->ledger);
    g_free(relay);
}

void relay_wake(Relay *relay)
{
    bell_ring(&relay->loop.bell);
}
