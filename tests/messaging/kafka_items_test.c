#include "tests/support/broker.h"

#include <signal.h>

TestSuite(kafka_items, .init = broker_up, .fini = broker_down);

static const char *job_of(const char *read, const char *write, const char *more)
{
    return given_job(text_of("{'name': 'move', 'steps': [{'name': 'move', 'read': %s, 'write': %s%s}]}", read,
                             write, more));
}

static const char *topic_item(const char *more)
{
    return text_of("{'type': 'kafka', 'topic': '%s'%s}", topic_name("t"), more);
}

static void publish_trees(int from, int to)
{
    publish_keyed(
        "t", text_of("%s\n",
                     sql(text_of("SELECT format(E'%%s\\t{\"id\": %%1$s}', i) FROM generate_series(%d, %d) i",
                                 from, to))));
}

/* Runs a job until a statement of it waits for the advisory lock, and kills it there. */
static void kill_at_lock(const char *job, int lock)
{
    sql(text_of("SELECT pg_advisory_lock(%d)", lock));
    Program *run = start_tranche("run", job);

    await_query("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = "
                "'advisory'",
                "1");
    program_wait(program_signal(run, SIGKILL));
    sql("SELECT pg_advisory_unlock_all()");
    await_query("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND backend_type = "
                "'client backend'",
                "1");
}

Test(kafka_items, a_killed_read_resumes_and_keeps_to_its_window)
{
    const char *job =
        job_of(topic_item(", 'include': ['partition', 'offset', 'timestamp'], 'prefix': 'kafka_'"),
               "{'type': 'table', 'table': 'trees'}", ", 'chunk': 10, 'partitions': 1");

    sql("CREATE TABLE trees (id int CHECK (pg_advisory_xact_lock_shared(id) IS NOT NULL),"
        " kafka_partition int, kafka_offset bigint, kafka_timestamp timestamptz)");
    given_topic("t", 3);
    publish_trees(1, 200);
    kill_at_lock(job, 150);
    assert_query("SELECT count(*) BETWEEN 10 AND 199 FROM trees", "t");
    publish_trees(201, 210);

    assert_counts(assert_exit(0, tranche("run", job, "--json")), "read=200 written=200 filtered=0 skipped=0");
    assert_query("SELECT count(*), sum(id), count(DISTINCT (kafka_partition, kafka_offset)),"
                 " bool_and(now() - kafka_timestamp < '1 hour') FROM trees",
                 "200|20100|200|t");
}

Test(kafka_items, a_killed_write_loses_no_row_and_keeps_each_key_in_order)
{
    const char *job =
        job_of("{'type': 'query', 'table': 'trees', 'key': 'id'}", topic_item(", 'key': 'grove'"),
               ", 'chunk': 10, 'process': [{'type': 'sql', 'sql': "
               "'SELECT pg_advisory_xact_lock_shared(:id::int) IS NOT NULL AS seen'}]");
    int64_t last_of_grove[5] = {0};
    int fresh = 0;
    size_t i;
    json_t *message;

    sql("CREATE TABLE trees AS SELECT id, id % 5 AS grove FROM generate_series(1, 100) id");
    given_topic("t", 3);
    kill_at_lock(job, 55);
    assert_counts(assert_exit(0, tranche("run", job, "--json")), "read=100 written=100 filtered=0 skipped=0");
    const json_t *messages = topic_messages("t");

    json_array_foreach (messages, i, message) {
        int64_t id = context_long(json_object_get(message, "json"), "id", 0);

        cr_assert_str_eq(context_string(message, "key"), text_of("%d", (int)(id % 5)));
        cr_assert(id <= last_of_grove[id % 5] + 5);
        fresh += id > last_of_grove[id % 5];
        last_of_grove[id % 5] = MAX(id, last_of_grove[id % 5]);
    }
    cr_assert_eq(fresh, 100);
    cr_assert_leq(json_array_size(messages), 110);
}

Test(kafka_items, a_table_survives_the_way_through_a_topic)
{
    sql("CREATE TABLE trees (id int, name text, price numeric, seen timestamptz, tall bool, facts jsonb);"
        "CREATE TABLE copies (LIKE trees);"
        "INSERT INTO trees VALUES (1, E'silver\\n\"birch\"', 12345678901234567.890, '2026-03-04 05:06:07Z', "
        "true, '{\"a\": [1]}'),"
        " (2, '', NULL, NULL, NULL, NULL), (3, NULL, 0, NULL, false, '\"text\"')");
    given_topic("t", 3);
    assert_exit(0, tranche("run", job_of("{'type': 'query', 'table': 'trees'}", topic_item(""), "")));
    assert_exit(0,
                tranche("run", given_job(text_of(
                                   "{'name': 'back', 'steps': [{'name': 'back', 'partitions': 2, 'read': %s,"
                                   " 'write': {'type': 'table', 'table': 'copies'}}]}",
                                   topic_item("")))));
    assert_query("SELECT * FROM copies ORDER BY id", sql("SELECT * FROM trees ORDER BY id"));
}

Test(kafka_items, one_field_can_be_the_value_and_a_huge_one_is_rejected)
{
    const char *job = job_of("{'type': 'query', 'table': 'trees', 'key': 'id'}",
                             topic_item(", 'key': 'id', 'value': 'name'"), ", 'skip': {'limit': 1}");

    sql("CREATE TABLE trees (id int, name text);"
        "INSERT INTO trees VALUES (1, repeat('x', 999963)), (2, repeat('x', 999964)), (3, ''), (4, NULL)");
    given_topic("t", 1);
    assert_counts(assert_exit(0, tranche("run", job, "--json")), "read=4 written=3 filtered=0 skipped=1");
    const json_t *messages = topic_messages("t");

    cr_assert_eq(strlen(context_string(json_array_get(messages, 0), "value")), 999963);
    cr_assert_str_eq(context_string(json_array_get(messages, 1), "value"), "");
    cr_assert(json_is_null(json_object_get(json_array_get(messages, 2), "value")));
}

Test(kafka_items, a_missing_topic_or_broker_is_wrong_usage)
{
    const char *job = job_of("{'type': 'query', 'sql': 'SELECT 1 AS id'}", topic_item(""), "");

    assert_contains(assert_exit(2, tranche("run", job))->err, topic_name("t"));
    g_unsetenv("TRANCHE_BROKERS");
    assert_contains(assert_exit(2, tranche("run", job))->err, "TRANCHE_BROKERS");
}
