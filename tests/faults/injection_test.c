/* Each class of database error, at each statement of a launch through Kafka in turn. */
#include "tests/support/cluster.h"
#include "tests/support/proxy.h"

#define CUT "cut"
#define LOST_REPLY "lost"

static const char *const FAULTS[] = {
    "08006", "08P01", "0A000", "22P05", "23505", "25006", "25P03", "28000",
    "3D000", "40001", "40P01", "42501", "53100", "53200", "54000", "55000",
    "55P03", "57014", "57P01", "58030", "P0001", "XX000", CUT,     LOST_REPLY,
};

static Program *worker;
static KafkaProducer *producer;
static int sent;

static void given_loading_job(const char *name, const char *more)
{
    given_job(text_of("{'name': '%s'%s, 'parameters': {'n': {'type': 'long'}}, 'steps': [{'name': 'load',"
                      " 'read': {'type': 'query', 'sql': 'SELECT :n::int AS n, generate_series(1, 3) AS id'},"
                      " 'write': {'type': 'table', 'table': 'trees'}}]}",
                      name, more));
}

static void injection_up(void)
{
    broker_up();
    sql("CREATE TABLE trees (n int, id int)");
    given_loading_job("load", "");
    given_loading_job("queued", ", 'concurrency': 1000");
    worker = given_worker("--db", proxy_start());
    producer = kept(kafka_producer_open(test_kafka(), (const char *[]){topic_name("launch"), NULL}, NULL),
                    (GDestroyNotify)kafka_producer_close);
}

TestSuite(injection, .init = injection_up, .fini = broker_down);

static void set_fault(const char *fault, const char *text)
{
    if (g_str_equal(fault, CUT))
        proxy_cut_before(text, 1);
    else if (g_str_equal(fault, LOST_REPLY))
        proxy_drop_reply_to(text, 1);
    else
        proxy_raise(text, 1, fault);
}

/* Sends the next request, and returns once it has its answer and the launch is over or the fault has struck.
 */
static void send_request(const char *job, int n, bool next)
{
    const char *text =
        text_of("{\"job\": \"%s\", \"request_id\": \"r%d\", \"parameters\": {\"n\": %d}, \"next\": %s}", job,
                ++sent, n, next ? "true" : "false");
    const char *logged = text_of("request r%d ", sent);

    cr_assert(kafka_send(producer, &(KafkaMessage){topic_name("launch"), .value = kafka_text(text)}, NULL) &&
              kafka_flush(producer, 30000, NULL));
    await(proxy_struck() || strstr(program_log(worker), logged));
    await_query(text_of("SELECT count(*) FROM tranche.tranche_request WHERE request_id = 'r%d'", sent), "1");
}

/* The launch's first statement names its job. A fault is moved on from there until it comes too late. */
static void inject_everywhere(const char *job, int n, bool next, int statements)
{
    for (size_t i = 0; i < G_N_ELEMENTS(FAULTS); i++) {
        int passing = 0;

        do {
            set_fault(FAULTS[i], text_of("\"job\":\"%s\"", job));
            proxy_postpone(passing++);
            send_request(job, n ? n : sent + 1, next);
        } while (proxy_struck());
        cr_assert_gt(passing, statements, "%s struck only %d statements", FAULTS[i], passing - 1);
    }
    proxy_cut_before("nothing sends this", 1);
}

/* Checks how many events of each kind and outcome there are, and that no request has two of one kind. */
static void assert_events(const char *expected, bool may_repeat)
{
    size_t index;
    json_t *message;

    await_query("SELECT count(*) FROM tranche.tranche_execution WHERE stage <> 'ended'", "0");
    await_query("SELECT count(*) FROM tranche.tranche_outbox", "0");
    sql("CREATE TABLE events (e jsonb)");
    const json_t *messages = topic_messages("events");

    json_array_foreach (messages, index, message)
        PQclear(db_query(test_db(), "INSERT INTO events VALUES ($1)",
                         DB_ARGS(context_string(message, "value")), NULL));
    assert_query(text_of("SELECT e ->> 'event', coalesce(e ->> 'code', e ->> 'status'), count(*),"
                         " count(*) = count(DISTINCT e -> 'request_id')"
                         " FROM (SELECT %s e FROM events) AS events GROUP BY 1, 2 ORDER BY 1, 2",
                         may_repeat ? "DISTINCT" : ""),
                 expected);
    cr_assert_eq(json_array_size(topic_messages("dead")), 0);
}

static void assert_each_loaded_once(bool may_repeat)
{
    assert_events(text_of("accepted|NULL|%d|t\nfinished|COMPLETED|%d|t", sent, sent), may_repeat);
    assert_query(
        "SELECT n, id FROM trees ORDER BY 1, 2",
        sql(text_of("SELECT * FROM generate_series(1, %d) AS n, generate_series(1, 3) AS id ORDER BY 1, 2",
                    sent)));
}

Test(injection, a_new_instance_is_accepted_once)
{
    inject_everywhere("load", 0, false, 2);
    assert_each_loaded_once(false);
}

Test(injection, a_queued_next_run_is_accepted_once_and_skips_no_run_id)
{
    inject_everywhere("queued", 0, true, 5);
    assert_each_loaded_once(false);
    assert_query("SELECT count(DISTINCT run_id), max(run_id) FROM tranche.tranche_instance",
                 text_of("%d|%d", sent, sent));
}

Test(injection, a_refusal_is_given_once_and_for_its_own_reason)
{
    send_request("load", 1, false);
    await_message("events", "finished");
    inject_everywhere("load", 1, false, 2);
    int complete = sent - 1;

    inject_everywhere("unknown", 1, false, 1);
    assert_events(
        text_of("accepted|NULL|1|t\nfinished|COMPLETED|1|t\nrefused|complete|%d|t\nrefused|unknown_job|%d|t",
                complete, sent - 1 - complete),
        false);
    assert_query("SELECT count(*) FROM trees", "3");
}

Test(injection, an_answer_outlasts_errors_of_the_outbox)
{
    static const char *const STATEMENTS[] = {"WITH taken AS", "WHERE outbox_id = ANY ($1"};

    for (size_t i = 0; i < G_N_ELEMENTS(FAULTS) * 2; i++) {
        set_fault(FAULTS[i / 2], STATEMENTS[i % 2]);
        send_request("load", sent + 1, false);
        await(proxy_struck());
    }
    assert_each_loaded_once(true);
}
