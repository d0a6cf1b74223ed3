#include "messaging/kafka_client.h"
#include "messaging/kafka_items.h"
#include "tests/support/broker.h"
#include "tests/support/transcript.h"

static void reader_up(void)
{
    folder_up();
    given_topic_prefix();
    cr_assert(kafka_items_register(test_kafka(), NULL));
}

TestSuite(read_kafka, .init = reader_up, .fini = folder_down);

static const char *read_topic(const char *more, Way way)
{
    const json_t *settings = json_of(text_of("{'type': 'kafka', 'topic': '%s'%s}", topic_name("t"), more));

    return kept(transcript_of(settings, way), g_free);
}

#define assert_read(more, expected) cr_assert_str_eq(read_topic(more, (Way){0}), expected)

Test(read_kafka, json_values_become_fields)
{
    given_topic("t", 1);
    publish_keyed("t", "a\t{\"id\":1,\"price\":19.990}\nb\t\nc\t[1]\n\t{\"id\":4,\"late\":true}\n\xff\t{}\n");
    assert_read(", 'include': ['key', 'offset'], 'prefix': 'kafka_'",
                "id, price, late, kafka_key, kafka_offset\n"
                "0: 1|19.990|NULL|a|0\n"
                "1: filtered\n"
                "2: rejected: the record is not a JSON object\n"
                "3: 4|NULL|true|NULL|3\n"
                "4: rejected: the message's key is not UTF-8 text");
}

Test(read_kafka, text_gives_every_part_of_a_message)
{
    given_topic("t", 1);
    publish_keyed("t", "a\tash\n");
    const char *read = read_topic(", 'format': 'text'", (Way){0});

    cr_assert(g_regex_match_simple(
                  "^key, value, partition, offset, timestamp\n"
                  "0: a\\|ash\\|0\\|0\\|20\\d\\d-\\d\\d-\\d\\d \\d\\d:\\d\\d:\\d\\d\\.\\d{3}\\+00$",
                  read, 0, 0),
              "%s", read);
}

Test(read_kafka, an_empty_topic_has_the_wanted_fields)
{
    given_topic("t", 2);
    cr_assert_str_eq(read_topic(", 'include': 'offset'", (Way){.wanted = "offset,id", .partitions = 2}),
                     "id, offset");
}

Test(read_kafka, offsets_and_times_narrow_the_window)
{
    const char *values = ", 'format': 'text', 'include': 'value'";

    given_topic("t", 1);
    publish("t", "a\nb\n");
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autoptr(GDateTime) next = g_date_time_add(now, G_TIME_SPAN_MILLISECOND);
    g_autofree char *between = g_date_time_format_iso8601(next);

    publish("t", "c\nd\n");
    assert_read(text_of("%s, 'from': 1, 'to': 3", values), "value\n1: b\n2: c");
    assert_read(text_of("%s, 'partition': 0, 'from': 3, 'to': 99", values), "value\n3: d");
    assert_read(text_of("%s, 'since': '%s', 'until': '2999-01-01'", values, between), "value\n2: c\n3: d");
    assert_read(text_of("%s, 'since': '2000-01-01', 'until': '%s'", values, between), "value\n0: a\n1: b");
    assert_read(text_of("%s, 'since': '2999-01-01'", values), "value");
}

Test(read_kafka, splits_and_restarts_change_nothing)
{
    GString *lines = g_string_new(NULL);

    given_topic("t", 5);
    for (int i = 0; i < 40; i++)
        g_string_append_printf(lines, "k%d\t{\"id\":%d}\n", i % 7, i);
    publish_keyed("t", kept(g_string_free(lines, FALSE), g_free));
    const char *whole = read_topic("", (Way){.places = true});
    g_auto(GStrv) rows = g_strsplit(whole, "\n", -1);

    cr_assert_eq(g_strv_length(rows), 41);
    cr_assert_str_eq(read_topic("", (Way){.places = true, .partitions = 2, .chunk = 7, .restart_every = 1}),
                     whole);
    cr_assert_str_eq(read_topic("", (Way){.places = true, .partitions = 64}), whole);
}

Test(read_kafka, aborted_transactions_and_their_markers_are_passed_over)
{
    const char *topic = given_topic("t", 1);
    rd_kafka_conf_t *conf =
        kafka_config_new(test_kafka(), (KafkaProperty[]){{"transactional.id", topic}, {0}}, NULL);
    g_autoptr(KafkaClient) client = kafka_client_open(RD_KAFKA_PRODUCER, conf, NULL);
    int partitions;
    g_autoptr(rd_kafka_topic_t) handle = kafka_client_topic(client, topic, &partitions, NULL);

    cr_assert(!rd_kafka_init_transactions(client->handle, -1));
    for (int i = 0; i < 3; i++) {
        cr_assert(!rd_kafka_begin_transaction(client->handle));
        cr_assert(!rd_kafka_produce(handle, 0, RD_KAFKA_MSG_F_COPY, &"abc"[i], 1, NULL, 0, NULL));
        cr_assert(!rd_kafka_flush(client->handle, -1));
        cr_assert(!(i == 1 ? rd_kafka_abort_transaction : rd_kafka_commit_transaction)(client->handle, -1));
    }
    await(g_str_equal(read_topic(", 'format': 'text', 'include': 'value'", (Way){0}), "value\n0: a\n4: c"));
}

Test(read_kafka, wrong_settings_say_what_to_do)
{
    assert_contains(read_topic("", (Way){0}), "Unknown topic");
    given_topic("t", 2);
    publish("t", "{\"key\":1}\n");
    assert_contains(read_topic(", 'include': 'ofset'", (Way){0}), "did you mean \"offset\"?");
    assert_read(", 'include': 'key'",
                "error: the values have a key \"key\" too; set \"prefix\" to tell them apart");
    assert_read(", 'partition': 2", "error: \"partition\": the topic has only the partitions 0 to 1");
    assert_contains(read_topic(", 'since': 'monday'", (Way){0}), "\"since\": \"monday\" is not a date");
}
