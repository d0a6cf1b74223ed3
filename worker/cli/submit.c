/* `submit`: a launch request through Kafka. It needs no database. */
#include "core/log.h"
#include "core/outage.h"
#include "messaging/request.h"
#include "worker/cli/launching.h"
#include "worker/cli/report.h"

#include <inttypes.h>

#define FLUSH_MS 15000
#define POLL_MS 500
#define SILENCE_US (10 * G_TIME_SPAN_SECOND)

static bool send_request(const Bus *bus, const json_t *request, Error **error)
{
    const char *topic = bus->topics[TOPIC_LAUNCH];
    g_autofree char *text = json_format(request);
    const KafkaMessage message = {topic, kafka_text(context_string(request, "job")), kafka_text(text)};
    g_auto(Request) parsed = {0};

    /* What a worker could not answer is better refused here. */
    if (!request_parse(&message, &parsed, error))
        return false;
    g_autoptr(KafkaProducer) producer = kafka_producer_open(bus->kafka, (const char *[]){topic, NULL}, error);

    return producer && kafka_send(producer, &message, error) && kafka_flush(producer, FLUSH_MS, error);
}

/* Returns whether the event is the last for its request, and then sets `status` or the error. */
static bool take_event(const json_t *event, bool json, ExitStatus *status, Error **error)
{
    const char *refusal = context_string(event, "code");
    const char *job_status = context_string(event, "status");

    if (refusal) {
        if (json)
            print_json(event);
        error_raise(error, refusal_kind(refusal), "%s", context_string(event, "reason"));
        return true;
    }
    if (!job_status || status_is_running(status_parse(job_status))) {
        log_info("accepted as execution %" PRId64, context_long(event, "execution_id", 0));
        return false;
    }
    *status = report_end(event, json, false);
    return true;
}

static ExitStatus await_end(KafkaConsumer *events, const char *request_id, bool json, Error **error)
{
    int64_t silent_since_us = g_get_monotonic_time();
    Outage outage = {"submit"};

    for (ExitStatus status = EXIT_FAILED;;) {
        const KafkaMessage *message = NULL;
        g_autoptr(Error) cause = NULL;

        if (kafka_poll(events, POLL_MS, &message, &cause)) {
            outage_over(&outage);
        } else if (error_is(cause, ERROR_DISCONNECTED)) {
            outage_failed(&outage, cause);
        } else {
            error_pass(error, &cause);
            return EXIT_FAILED;
        }
        g_autoptr(json_t) event =
            message && message->value.data ? json_parse(message->value.data, message->value.len, NULL) : NULL;

        if (g_strcmp0(context_string(event, "request_id"), request_id) == 0) {
            silent_since_us = 0;
            if (take_event(event, json, &status, error))
                return status;
        } else if (silent_since_us && g_get_monotonic_time() - silent_since_us > SILENCE_US) {
            silent_since_us = 0;
            log_warn("no worker has answered yet; the request waits in Kafka until one does");
        }
    }
}

static ExitStatus submit(const Invocation *invocation, Error **error)
{
    const json_t *flags = invocation->flags;
    g_autofree char *fresh_id = g_uuid_string_random();
    const char *id = context_string_or(flags, "request-id", fresh_id);
    g_autoptr(json_t) arguments = parse_arguments(invocation->arguments + 1, error);
    g_autoptr(Context) answers = arguments ? parse_answers(invocation, error) : NULL;
    g_autoptr(Bus) bus = answers ? config_bus(invocation->config, error) : NULL;

    if (!bus || !bus_ensure(bus, error))
        return EXIT_FAILED;
    g_autoptr(json_t) request = json_pack(
        "{so sO ss sO* sO*}", "job", json_text(invocation->arguments[0]), "parameters", arguments,
        "request_id", id, "next", json_object_get(flags, "next"), "again", json_object_get(flags, "again"));

    json_object_update(request, answers);
    /* Listening starts first, so that no answer is missed. */
    g_autoptr(KafkaConsumer) events = context_bool(flags, "wait")
                                          ? kafka_consumer_tail(bus->kafka, bus->topics[TOPIC_EVENTS], error)
                                          : NULL;

    if (*error || !send_request(bus, request, error))
        return EXIT_FAILED;
    if (events)
        return await_end(events, id, invocation->json, error);
    if (invocation->json)
        print_json(request);
    else
        print_line("Sent request %s.", id);
    return EXIT_COMPLETED;
}

static const Flag FLAGS[] = {
    {"wait", FLAG_SWITCH, NULL, "Wait for the job to end, and exit as `run` would."},
    {"request-id", FLAG_VALUE, "ID", "Act on the request once, however often it is sent under this id."},
    FLAG_NEXT,
    FLAG_AGAIN,
    FLAG_FROM_START,
    FLAG_RESUME,
    FLAG_DUPLICATES,
    {0},
};

const Command submit_command = {
    "submit", "JOB [name=value ...] [--wait]", "Ask the workers, through Kafka, to run a job.", 1, -1, FLAGS,
    submit,
};
