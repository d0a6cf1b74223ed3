#include "messaging/relay.h"

#include "core/log.h"
#include "core/loop.h"
#include "core/outage.h"
#include "engine/manager/launch.h"
#include "engine/manager/summary.h"
#include "repo/outbox.h"

#define BATCH_MESSAGES 500
#define FLUSH_MS 3000
/* If the relay that took a message dies, another takes it after this long. */
#define RESERVE_MS 4000
/* Commands that have no broker leave messages too. */
#define IDLE_MS 250
/* Each round costs the broker and the repository about the same, whatever it carries. So a relay that is busy
 * rests between rounds, the longer the more the last one carried, and an idle one never does. */
#define CALM_MESSAGES 4
#define REST_MS_A_MESSAGE 3
#define LONGEST_REST_MS 80
/* Beyond this many, an event leaves out its steps, so that it stays under Kafka's limit. */
#define EVENT_STEPS_MAX 200

struct Relay {
    const Bus *bus;
    Ledger *ledger;
    KafkaProducer *producer;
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

    if (json_array_size(json_object_get(summary, "steps")) > EVENT_STEPS_MAX)
        json_object_del(summary, "steps");
    json_object_update(event, summary);
    if (!error_is(cause, ERROR_NOT_FOUND))
        return summary || error_pass(error, &cause);
    context_set_string(event, "code", refusal_code(ERROR_COMPLETE));
    context_set_string(event, "reason",
                       "this request was carried out before, and its history has been purged");
    return true;
}

static bool send_event(Relay *relay, const char *kind, json_t *facts, json_t *state, Error **error)
{
    g_autoptr(json_t) event = json_pack("{ss}", "event", kind);
    bool launched = json_object_get(facts, "execution_id") && !json_object_get(facts, "code");

    json_object_update(event, facts);
    if (launched && strcmp(kind, "accepted") != 0 && !add_summary(relay, event, state, error))
        return false;
    g_autofree char *text = json_format(event);

    return kafka_send(relay->producer,
                      &(KafkaMessage){relay->bus->topics[TOPIC_EVENTS],
                                      kafka_text(context_string(event, "job")), kafka_text(text)},
                      error);
}

static bool send_entry(Relay *relay, const json_t *entry, Error **error)
{
    const char *kind = context_string(entry, "kind");
    json_t *facts = json_object_get(entry, "facts");
    bool is_assignment = strcmp(kind, "assignment") == 0;

    if (!is_assignment && strcmp(kind, "result") != 0)
        return send_event(relay, kind, facts, json_object_get(entry, "state"), error);
    g_autofree char *text = json_format(facts);

    return kafka_send(relay->producer,
                      &(KafkaMessage){relay->bus->topics[is_assignment ? TOPIC_ASSIGNMENTS : TOPIC_RESULTS],
                                      .value = kafka_text(text)},
                      error);
}

static bool publish_all(Relay *relay, int64_t *published, Error **error)
{
    if (!relay->producer)
        relay->producer = kafka_producer_open(relay->bus->kafka, relay->bus->topics, error);
    for (size_t count = BATCH_MESSAGES; relay->producer && count == BATCH_MESSAGES;) {
        g_autoptr(json_t) taken = outbox_take(relay->ledger->repo, BATCH_MESSAGES, RESERVE_MS, error);
        size_t index;
        json_t *entry;

        count = json_array_size(taken);
        *published += (int64_t)count;
        json_array_foreach (taken, index, entry) {
            if (!send_entry(relay, entry, error))
                return false;
        }
        if (!taken || (count > 0 && !(kafka_flush(relay->producer, FLUSH_MS, error) &&
                                      outbox_delete(relay->ledger->repo, taken, error))))
            return false;
    }
    return relay->producer != NULL;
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
    loop_stop(&relay->loop);
    g_clear_pointer(&relay->producer, kafka_producer_close);
    ledger_free(relay->ledger);
    g_free(relay);
}

void relay_wake(Relay *relay)
{
    bell_ring(&relay->loop.bell);
}
