/* Successive windows of the `kafka` reader. A message's value is its number, and its time is a day of January
 * 2020 unless the test says otherwise. */
#include "messaging/kafka_client.h"
#include "tests/support/admin.h"

#define JANUARY_1_MS INT64_C(1577836800000)
#define DAY_MS 86400000
#define FUTURE "2999-01-01"

#define assert_values(ids) assert_query("SELECT string_agg(value::text, ',' ORDER BY value) FROM trees", ids)

static const char *job;

static void given_window_job(const char *more)
{
    job = given_job(
        text_of("{'name': 'load', 'parameters': {'since': {'type': 'string'}, 'until': {'type': 'string'}},"
                " 'steps': [{'name': 'load', 'chunk': 1, 'read': {'type': 'kafka', 'topic': '%s',"
                " 'format': 'text', 'include': 'value', 'since': '${since}', 'until': '${until}'%s},"
                " 'write': {'type': 'table', 'table': 'trees'}}]}",
                topic_name("t"), more));
}

static void windows_up(void)
{
    broker_up();
    given_topic_with("t", "retention.ms", "-1");
    sql("CREATE TABLE trees (value int)");
    given_window_job("");
}

TestSuite(windows, .init = windows_up, .fini = broker_down);

static KafkaClient *producer_with(const char *property, const char *value)
{
    return kafka_client_open(RD_KAFKA_PRODUCER,
                             kafka_config_new(test_kafka(), (KafkaProperty[]){{property, value}, {0}}, NULL),
                             NULL);
}

/* It is stamped at noon. */
static void send_with(KafkaClient *producer, int partition, int number, int day)
{
    char *text = (char *)text_of("%d", number);
    int64_t time_ms = JANUARY_1_MS + (int64_t)day * DAY_MS - DAY_MS / 2;

    cr_assert(!rd_kafka_producev(producer->handle, RD_KAFKA_V_TOPIC(topic_name("t")),
                                 RD_KAFKA_V_PARTITION(partition), RD_KAFKA_V_VALUE(text, strlen(text)),
                                 RD_KAFKA_V_TIMESTAMP(time_ms), RD_KAFKA_V_END));
    cr_assert(!rd_kafka_flush(producer->handle, 30000));
}

static void send_to(int partition, int number, int day)
{
    g_autoptr(KafkaClient) producer = producer_with("enable.idempotence", "false");
    int partitions;
    g_autoptr(rd_kafka_topic_t) topic = kafka_client_topic(producer, topic_name("t"), &partitions, NULL);

    send_with(producer, partition, number, day);
}

static void send_on(int day, int number)
{
    send_to(0, number, day);
}

static Program *run_between(const char *since, const char *until, const char *option)
{
    return tranche("run", job, text_of("since=%s", since), text_of("until=%s", until), option);
}

static Program *run_day(int day, const char *option)
{
    return run_between(text_of("2020-01-%02d", day), text_of("2020-01-%02d", day + 1), option);
}

static void load_day(int day)
{
    assert_exit(0, run_day(day, NULL));
}

static int64_t end_offset(void)
{
    g_autoptr(KafkaConsumer) consumer = kafka_consumer_open(test_kafka(), NULL);
    g_autoptr(GArray) ranges = kafka_ranges(consumer, topic_name("t"), NULL);

    return g_array_index(ranges, KafkaRange, 0).to;
}

Test(windows, what_an_open_transaction_held_back_comes_with_the_next)
{
    g_autoptr(KafkaClient) producer = producer_with("transactional.id", topic_name("t"));

    send_on(1, 1);
    cr_assert(!rd_kafka_init_transactions(producer->handle, -1) &&
              !rd_kafka_begin_transaction(producer->handle));
    send_with(producer, 0, 2, 1);
    send_on(1, 3);
    send_on(2, 4);
    load_day(1);
    assert_values("1");
    cr_assert(!rd_kafka_commit_transaction(producer->handle, -1));
    await(end_offset() == 5);
    load_day(2);
    assert_values("1,2,3,4");
}

Test(windows, a_late_message_comes_with_the_next_also_after_a_purge)
{
    send_on(1, 1);
    load_day(1);
    assert_exit(0, tranche("purge", "--older-than", "1ms"));
    assert_query("SELECT count(*) FROM tranche.batch_job_execution", "0");
    send_on(1, 2);
    send_on(2, 3);
    load_day(2);
    assert_values("1,2,3");
}

/* Replaces the repository by one of version 1 that holds only its instances and their plans. */
static void move_plans_to_first_version(void)
{
    sql("ALTER SCHEMA tranche RENAME TO later; CREATE SCHEMA tranche");
    sql(file_text(source_path("sql/spring/tables.sql")));
    sql(file_text(source_path("sql/migrations/001_repository.sql")));
    /* An upgrade asks this routine who still uses the repository. */
    sql("CREATE FUNCTION tranche.tranche_living() RETURNS SETOF tranche.tranche_worker LANGUAGE sql AS "
        "'TABLE tranche.tranche_worker'");
    sql("INSERT INTO tranche.tranche_migration VALUES (1, 'batch_');"
        "INSERT INTO tranche.tranche_instance SELECT job_instance_id + 100, job_name, base_key, generation, "
        "run_id,"
        " again, NULL, outcome FROM later.tranche_instance;"
        "INSERT INTO tranche.tranche_load SELECT load_id, job_instance_id + 100, plan, planned_by, notes, "
        "publishes,"
        " staged, parts FROM later.tranche_load; DROP SCHEMA later CASCADE");
}

Test(windows, the_first_after_an_upgrade_begins_where_the_last_before_it_ended)
{
    send_on(1, 1);
    send_on(2, 2);
    load_day(2);
    load_day(1);
    move_plans_to_first_version();
    send_on(2, 3);
    send_on(3, 4);
    load_day(3);
    assert_values("1,2,3,4");
}

Test(windows, one_that_ends_in_the_future_leaves_the_rest_to_the_next)
{
    send_on(1, 1);
    assert_exit(0, run_between("2020-01-01", FUTURE, NULL));
    send_on(2, 2);
    assert_exit(0, run_between(FUTURE, "2999-01-02", NULL));
    assert_values("1,2");
}

Test(windows, a_time_in_the_future_never_passes_for_a_window_that_was_read)
{
    send_on(1, 1);
    assert_contains(assert_exit(1, run_between(FUTURE, "2999-01-02", NULL))->err, "has not come yet");
    assert_exit(0, run_between("2020-01-01", FUTURE, NULL));
    send_on(1, 2);
    send_on(2, 3);
    assert_contains(assert_exit(1, run_between("2020-01-01", FUTURE, "--again"))->err, "Run that window");
    assert_contains(assert_exit(2, run_between("2020-01-03", "2020-01-02", NULL))->err, "swap them");
    /* As after a mistyped year. */
    load_day(2);
    assert_values("1,3");
}

Test(windows, days_in_any_order_and_again_keep_their_messages)
{
    for (int day = 1; day <= 4; day++)
        send_on(day, day);
    load_day(4);
    send_on(4, 5);
    load_day(2);
    assert_values("2,4");
    send_on(1, 6);
    load_day(5);
    load_day(1);
    load_day(3);
    assert_values("1,2,3,4,5,6");
    sql("TRUNCATE trees");
    assert_exit(0, run_day(4, "--again"));
    assert_values("4");
}

Test(windows, a_failed_or_abandoned_day_keeps_its_messages_while_later_ones_go_on)
{
    sql("ALTER TABLE trees ADD CONSTRAINT fussy CHECK (value NOT IN (2, 4))");
    send_on(1, 1);
    send_on(1, 2);
    assert_exit(1, run_day(1, NULL));
    send_on(1, 4);
    send_on(2, 3);
    assert_exit(1, run_day(2, NULL));
    assert_exit(0, tranche("abandon", "2"));
    send_on(2, 5);
    load_day(3);
    assert_values("1,5");
    sql("ALTER TABLE trees DROP CONSTRAINT fussy");
    load_day(1);
    assert_exit(0, run_day(2, "--again"));
    assert_values("1,2,3,4,5");
}

Test(windows, an_added_partition_is_read_from_its_start)
{
    send_on(1, 1);
    load_day(1);
    grow_topic("t", 2);
    send_to(1, 2, 1);
    send_to(1, 3, 2);
    load_day(2);
    assert_values("1,2,3");
}

Test(windows, days_that_are_planned_at_once_share_their_boundaries)
{
    Program *runs[4];

    send_on(1, 1);
    load_day(1);
    for (int day = 2; day <= 5; day++)
        runs[day - 2] = start_tranche("run", job, text_of("since=2020-01-%02d", day),
                                      text_of("until=2020-01-%02d", day + 1));
    for (int number = 2; number <= 30; number++)
        send_on(1, number);
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++)
        assert_exit(0, program_wait(runs[i]));
    load_day(6);
    assert_query("SELECT count(*), count(DISTINCT value) FROM trees", "30|30");
}

static void assert_advice_works(int day, const char *cause)
{
    const char *before = sql("SELECT count(*) FROM trees");
    const char *said = assert_exit(1, run_day(day, NULL))->err;

    assert_contains(said, cause);
    assert_contains(said, "\"missing\": \"skip\"");
    assert_query("SELECT count(*) FROM trees", before);
    given_window_job(", 'missing': 'skip'");
    load_day(day);
    given_window_job("");
}

Test(windows, messages_deleted_since_the_last_window_fail_the_next)
{
    send_on(1, 1);
    load_day(1);
    send_on(2, 2);
    send_on(2, 3);
    delete_messages("t", 0, 2);
    assert_advice_works(2, "offsets 1 to 1");
    assert_values("1,3");
    /* What has been read may go. */
    delete_messages("t", 0, 3);
    load_day(3);
}

Test(windows, a_first_window_fails_only_if_it_may_begin_among_deleted_messages)
{
    send_on(1, 1);
    send_on(1, 2);
    send_on(2, 3);
    delete_messages("t", 0, 1);
    load_day(2);
    assert_advice_works(1, "offsets 0 to 0");
    assert_values("2,3");
}

Test(windows, messages_deleted_before_a_restart_fail_it)
{
    sql("ALTER TABLE trees ADD CONSTRAINT fussy CHECK (value <> 2)");
    for (int number = 1; number <= 3; number++)
        send_on(1, number);
    assert_exit(1, run_day(1, NULL));
    delete_messages("t", 0, 2);
    assert_advice_works(1, "offsets 1 to 1");
    assert_values("1,3");
}

Test(windows, a_topic_that_was_made_anew_fails_the_next)
{
    send_on(1, 1);
    send_on(1, 2);
    load_day(1);
    delete_topic("t");
    given_topic_with("t", "retention.ms", "-1");
    send_on(2, 3);
    assert_advice_works(2, "made anew");
    send_on(2, 4);
    load_day(3);
    assert_values("1,2,3,4");
}
