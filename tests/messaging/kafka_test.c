#include "messaging/consumer.h"
#include "messaging/listener.h"
#include "tests/support/broker.h"
#include "tests/support/servers.h"

#define FLUSH_MS 30000
#define TOPICS(...) ((const char *const[]){__VA_ARGS__, NULL})

static void topics_up(void)
{
    folder_up();
    given_topic_prefix();
}

TestSuite(kafka, .init = topics_up, .fini = folder_down);

static KafkaProducer *producer_of(const KafkaSettings *settings, const char *topic)
{
    g_autoptr(Error) error = NULL;
    KafkaProducer *producer = kafka_producer_open(settings, TOPICS(topic), &error);

    cr_assert(producer, "%s", error ? error->message : "");
    return producer;
}

static bool deliver(KafkaProducer *producer, const char *topic, const char *value, int timeout_ms,
                    Error **error)
{
    return kafka_send(producer, &(KafkaMessage){topic, .value = kafka_text(value)}, error) &&
           kafka_flush(producer, timeout_ms, error);
}

static const KafkaMessage *next_message(KafkaConsumer *consumer)
{
    const KafkaMessage *message;

    await(kafka_poll(consumer, 100, &message, NULL) && message);
    return message;
}

static bool has_share(KafkaConsumer *consumer)
{
    const KafkaMessage *message;

    return kafka_poll(consumer, 50, &message, NULL) && kafka_assigned(consumer);
}

static Error *failure_with(const KafkaSettings *settings, ErrorKind kind)
{
    Error *error = NULL;

    cr_assert(!kafka_ensure_topics(settings, TOPICS(topic_name("t")), 1, &error));
    cr_assert(error_is(error, kind), "%s", error->message);
    return kept(error, (GDestroyNotify)g_error_free);
}

Test(kafka, missing_topics_are_created_and_others_left_alone)
{
    const char *old = given_topic("old", 2);

    cr_assert(kafka_ensure_topics(test_kafka(), TOPICS(old, topic_name("new")), 3, NULL));
    g_autoptr(KafkaConsumer) consumer = kafka_consumer_open(test_kafka(), NULL);
    g_autoptr(GArray) of_old = kafka_ranges(consumer, old, NULL);
    g_autoptr(GArray) of_new = kafka_ranges(consumer, topic_name("new"), NULL);

    cr_assert(of_old->len == 2 && of_new->len == 3);
}

Test(kafka, a_missing_or_misnamed_topic_is_named)
{
    g_autoptr(Error) missing = NULL;
    g_autoptr(Error) misnamed = NULL;

    cr_assert(!kafka_producer_open(test_kafka(), TOPICS(topic_name("none")), &missing));
    cr_assert(error_is(missing, ERROR_NOT_FOUND));
    assert_contains(missing->message, topic_name("none"));
    cr_assert(!kafka_ensure_topics(test_kafka(), TOPICS("two words"), 1, &misnamed));
    cr_assert(error_is(misnamed, ERROR_USAGE), "%s", misnamed->message);
}

Test(kafka, a_tail_gets_later_messages_whole)
{
    const char *topic = given_topic("t", 1);

    publish("t", "earlier\n");
    g_autoptr(KafkaConsumer) tail = kafka_consumer_tail(test_kafka(), topic, NULL);
    g_autoptr(KafkaProducer) producer = producer_of(test_kafka(), topic);
    KafkaMessage sent = {topic, kafka_text("k"), {"a\0b", 3}, (KafkaHeader[]){{"trace", {"w\0y", 3}}, {0}}};

    cr_assert(kafka_send(producer, &sent, NULL) && deliver(producer, topic, NULL, FLUSH_MS, NULL));
    const KafkaMessage *got = next_message(tail);

    cr_assert_str_eq(got->topic, topic);
    cr_assert_str_eq(got->key.data, "k");
    cr_assert(got->value.len == 3 && memcmp(got->value.data, "a\0b", 4) == 0);
    cr_assert(got->headers[0].value.len == 3 && memcmp(got->headers[0].value.data, "w\0y", 4) == 0);
    cr_assert(!got->headers[1].name && got->offset == 1 && got->timestamp_ms > 0);
    got = next_message(tail);
    cr_assert(!got->key.data && !got->value.data && !got->headers[0].name);
}

Test(kafka, messages_without_a_key_take_turns)
{
    const char *topic = given_topic("t", 4);
    g_autoptr(KafkaProducer) producer = producer_of(test_kafka(), topic);

    for (int i = 0; i < 8; i++)
        cr_assert(kafka_send(producer, &(KafkaMessage){topic, .value = kafka_text("x")}, NULL));
    cr_assert(kafka_flush(producer, FLUSH_MS, NULL));
    const json_t *messages = topic_messages("t");

    for (int i = 0; i < 8; i++)
        cr_assert_eq(context_long(json_array_get(messages, i), "partition", -1), i / 2);
}

Test(kafka, a_message_that_is_too_large_spoils_no_other)
{
    const char *topic = given_topic("t", 1);
    g_autoptr(KafkaProducer) producer = producer_of(test_kafka(), topic);
    g_autoptr(Error) error = NULL;

    cr_assert(kafka_send(producer, &(KafkaMessage){topic, .value = kafka_text("small")}, NULL));
    cr_assert(!deliver(producer, topic, text_of("%2000000s", ""), FLUSH_MS, &error));
    cr_assert(error_is(error, ERROR_FAILED));
    cr_assert(kafka_flush(producer, FLUSH_MS, NULL));
    cr_assert_eq(json_array_size(topic_messages("t")), 1);
}

Test(kafka, a_group_sees_again_only_what_was_not_handled)
{
    const char *topic = given_topic("t", 1);

    publish("t", "a\nb\nc\n");
    KafkaConsumer *first = kafka_consumer_join(test_kafka(), topic, TOPICS(topic), NULL);

    cr_assert(!kafka_assigned(first));
    cr_assert_str_eq(next_message(first)->value.data, "a");
    cr_assert(kafka_assigned(first));
    kafka_handled(first);
    for (int i = 0; i < 3; i++) {
        cr_assert_str_eq(next_message(first)->value.data, "b");
        cr_assert(kafka_put_back(first));
    }
    kafka_consumer_close(first);
    g_autoptr(KafkaConsumer) second = kafka_consumer_join(test_kafka(), topic, TOPICS(topic), NULL);

    cr_assert_str_eq(next_message(second)->value.data, "b");
}

/* A partition that is no longer assigned cannot be sought in. */
static bool lose_partition_and_fail(void *self, const KafkaMessage *message G_GNUC_UNUSED, Error **error)
{
    rd_kafka_assign(((Listener *)self)->consumer->client->handle, NULL);
    return error_set(error, ERROR_TRANSIENT, "not now");
}

Test(kafka, a_message_that_cannot_be_put_back_comes_to_the_next_member)
{
    const char *topic = given_topic("t", 1);
    Listener listener = {.consumer = kafka_consumer_join(test_kafka(), topic, TOPICS(topic), NULL)};

    publish("t", "a\nb\n");
    await(!listener_take(&listener, lose_partition_and_fail, &listener, NULL));
    cr_assert_null(listener.consumer);
    g_autoptr(KafkaConsumer) next = kafka_consumer_join(test_kafka(), topic, TOPICS(topic), NULL);

    cr_assert_str_eq(next_message(next)->value.data, "a");
}

Test(kafka, an_offset_that_is_not_kept_is_an_error_and_not_a_jump)
{
    const char *topic = given_topic("t", 1);
    g_autoptr(KafkaConsumer) consumer = kafka_consumer_open(test_kafka(), NULL);
    g_autoptr(GArray) ranges = kafka_ranges(consumer, topic, NULL);
    g_autoptr(Error) error = NULL;
    const KafkaMessage *message;

    g_array_index(ranges, KafkaRange, 0).from = 7;
    cr_assert(kafka_assign(consumer, topic, ranges, NULL));
    await(!kafka_poll(consumer, 100, &message, &error));
    cr_assert_str_eq(error->message, "partition 0 no longer has the messages that were to be read next");
}

static bool is_away(KafkaConsumer *consumer)
{
    g_autoptr(Error) error = NULL;
    const KafkaMessage *message;

    return !kafka_poll(consumer, 50, &message, &error) && error_is(error, ERROR_DISCONNECTED);
}

Test(kafka, clients_outlast_a_broker_that_is_killed)
{
    server_start(SERVER_KAFKA);
    const char *topic = given_topic("t", 1);
    g_autoptr(KafkaProducer) producer = producer_of(test_kafka(), topic);
    g_autoptr(KafkaConsumer) member = kafka_consumer_join(test_kafka(), "stays", TOPICS(topic), NULL);
    g_autoptr(KafkaConsumer) tail = kafka_consumer_tail(test_kafka(), topic, NULL);
    KafkaConsumer *leaver = kafka_consumer_join(test_kafka(), "leaves", TOPICS(topic), NULL);
    g_autoptr(Error) error = NULL;

    await(has_share(member) && has_share(leaver));
    server_crash(SERVER_KAFKA);
    await(is_away(member) && is_away(tail) && is_away(leaver));
    kafka_consumer_close(leaver);
    cr_assert(!deliver(producer, topic, "lost", 200, &error) && error_is(error, ERROR_DISCONNECTED));
    assert_contains(failure_with(test_kafka(), ERROR_DISCONNECTED)->message, "Connection refused");

    server_start(SERVER_KAFKA);
    await(!is_away(member) && !is_away(tail));
    await(deliver(producer, topic, "after", FLUSH_MS, NULL));
    cr_assert_str_eq(next_message(member)->value.data, "after");
    cr_assert_str_eq(next_message(tail)->value.data, "after");
}

static const char *secure_properties(void)
{
    const char *path = g_getenv("TRANCHE_TEST_SECURE_KAFKA");

    cr_assert(path, "TRANCHE_TEST_SECURE_KAFKA is not set; run scripts/test");
    return file_text(path);
}

Test(kafka, logs_in_over_tls_from_a_file_saved_on_windows)
{
    const char *text = text_of("\xEF\xBB\xBF# ours\r\n\r\n linger.ms = 1\r\n%s", secure_properties());
    KafkaSettings settings = {.config_file = given_file("kafka.properties", text)};
    const char *topic = topic_name("t");

    cr_assert(kafka_ensure_topics(&settings, TOPICS(topic), 1, NULL));
    g_autoptr(KafkaProducer) producer = producer_of(&settings, topic);
    g_autoptr(KafkaConsumer) consumer = kafka_consumer_join(&settings, topic, TOPICS(topic), NULL);

    cr_assert(deliver(producer, topic, "sealed", FLUSH_MS, NULL));
    cr_assert_str_eq(next_message(consumer)->value.data, "sealed");
}

Test(kafka, a_wrong_password_is_a_refusal_that_does_not_repeat_it)
{
    const char *file =
        given_file("kafka.properties", text_of("%ssasl.password=hunter2\n", secure_properties()));
    const Error *error = failure_with(&(KafkaSettings){.config_file = file}, ERROR_FAILED);

    assert_contains(error->message, "Invalid username or password");
    cr_assert(!strstr(error->message, "hunter2"));
}

Test(kafka, a_bad_line_is_located_but_not_repeated)
{
    static const char *const LINES[] = {"hunter2",
                                        "hunter2=", "sasl.password: hunter2=", "security.protocol=hunter2"};

    for (size_t i = 0; i < G_N_ELEMENTS(LINES); i++) {
        const char *file = given_file("kafka.properties", text_of("# ours\n%s\n", LINES[i]));
        const Error *error = failure_with(&(KafkaSettings){test_kafka()->brokers, file}, ERROR_USAGE);

        assert_contains(error->message, "kafka.properties:2: ");
        cr_assert(!strstr(error->message, "hunter2"), "%s", error->message);
    }
    assert_contains(failure_with(&(KafkaSettings){.config_file = "none"}, ERROR_USAGE)->message, "none");
    assert_contains(failure_with(&(KafkaSettings){0}, ERROR_USAGE)->message, "TRANCHE_BROKERS");
}
