#include "tests/support/cluster.h"
#include "tests/support/latin1.h"
#include "tests/support/minio.h"
#include "tests/support/rows.h"
#include "worker/triggers/notification.h"

#define RECORD(event, bucket, key)                                                                           \
    "{'eventVersion': '2.1', 'eventName': '" event "', 's3': {'bucket': {'name': '" bucket "'},"             \
    " 'object': {'key': '" key "', 'eTag': 'e', 'sequencer': '0A'}}}"
#define CREATED(bucket, key) "{'Records': [" RECORD("ObjectCreated:Put", bucket, key) "]}"
#define BRIDGED(type, key)                                                                                   \
    "{'source': 'aws.s3', 'detail-type': '" type "', 'detail': {'bucket': {'name': 'pail'},"                 \
    " 'object': {'key': '" key "', 'etag': '%s', 'sequencer': '0A'}}}"
#define EXECUTIONS                                                                                           \
    "SELECT string_agg(exit_code, ' ' ORDER BY job_execution_id) FROM tranche.batch_job_execution"

TestSuite(bucket, .init = broker_up, .fini = broker_down);

/* The keys that a message announces, or why it is no notification. */
static const char *keys_in(const char *written)
{
    g_autofree char *text = json_format(json_of(written));
    g_autoptr(Error) error = NULL;
    g_autoptr(json_t) created = notification_parse(&(KafkaMessage){.value = kafka_text(text)}, &error);
    const char *keys = error ? text_of("%s", error->message) : "";

    for (size_t i = 0; i < json_array_size(created); i++)
        keys = text_of("%s[%s]", keys, context_string(json_array_get(created, i), "key"));
    return keys;
}

Test(notification, keys_are_decoded_once_and_only_creations_count, .init = folder_up, .fini = folder_down)
{
    cr_assert_str_eq(keys_in(CREATED("b", "in%2Fa+b%2B%C3%A9%2520")), "[in/a b+é%20]");
    cr_assert_str_eq(keys_in("{'specversion': '1.0', 'data': " CREATED("b", "k") "}"), "[k]");
    cr_assert_str_eq(keys_in("{'specversion': '1.0', 'data': " RECORD("ObjectCreated:Copy", "b", "k") "}"),
                     "[k]");
    cr_assert_str_eq(keys_in(text_of("{'Records': [%s, %s, %s]}", RECORD("ObjectRemoved:Delete", "b", "1"),
                                     RECORD("s3:ObjectCreated:CompleteMultipartUpload", "b", "2"),
                                     RECORD("s3:ObjectCreated:PutTagging", "b", "3"))),
                     "[2]");
    cr_assert_str_eq(keys_in("{'Event': 's3:TestEvent'}"), "");
    assert_contains(keys_in("{'specversion': '1.0'}"), "needs \"Records\"");
    assert_contains(keys_in("{'Records': [7]}"), "a record needs eventName");
    assert_contains(keys_in(CREATED("b", "a%00b")), "is not URL-encoded UTF-8");
    assert_contains(keys_in(CREATED("b", "%E9")), "is not URL-encoded UTF-8");
}

static const char *keys_through_sns(const char *written)
{
    g_autofree char *text = json_format(json_of(written));
    g_autoptr(json_t) envelope = json_pack("{ss ss}", "Type", "Notification", "Message", text);

    return keys_in(kept(json_format(envelope), g_free));
}

Test(notification, envelopes_of_sns_and_eventbridge_are_opened, .init = folder_up, .fini = folder_down)
{
    cr_assert_str_eq(keys_through_sns(CREATED("b", "a+b")), "[a b]");
    cr_assert_str_eq(keys_through_sns("{'Event': 's3:TestEvent'}"), "");
    cr_assert_str_eq(keys_through_sns(BRIDGED("Object Created", "k")), "[k]");
    cr_assert_str_eq(keys_in(BRIDGED("Object Created", "100%")), "[100%]");
    cr_assert_str_eq(keys_in("{'specversion': '1.0', 'data': " BRIDGED("Object Created", "k") "}"), "[k]");
    cr_assert_str_eq(keys_in(BRIDGED("Object Deleted", "k")), "");
    assert_contains(keys_in("{'source': 'aws.s3', 'detail-type': 'Object Created'}"),
                    "needs detail.bucket.name");
    assert_contains(keys_in("{'Type': 'Notification', 'Message': 'hello'}"), "needs \"Records\"");
}

static void given_loading_job(const char *filters, int partitions)
{
    sql(ROWS_TABLE);
    given_job(text_of("{'name': 'load', 'parameters': {'file': {'type': 'file'}},"
                      " 'triggers': [{'type': 'bucket', 'topic': '%s'%s}], 'steps': [{'name': 'only',"
                      " 'partitions': %d, 'read': {'type': 'csv', 'path': '${file}'},"
                      " 'write': {'type': 'table', 'table': 'rows'}}]}",
                      given_topic("uploads", 1), filters, partitions));
}

Test(bucket, two_workers_load_what_minio_announces)
{
    given_loading_job(", 'bucket': 'pail', 'prefix': 'in/', 'pattern': '*.csv'", 2);
    minio_start(topic_name("uploads"));
    Program *workers[] = {start_worker("--slots", "1"), start_worker("--slots", "1")};

    for (size_t i = 0; i < G_N_ELEMENTS(workers); i++)
        await_log(workers[i], "ready for requests");
    given_rows(20000);
    for (const char *const *key = (const char *const[]){"out/a.csv", "in/a.txt", "in/.tranche-1/a.csv", NULL};
         *key; key++)
        minio_put(*key, "rows.csv");
    minio_call("DELETE", "/in/gone.csv", NULL);

    /* While the gate holds one worker's only slot, the other half can only be the other worker's. */
    gate_close_at(1);
    minio_put("in/Q1 a+é.csv", "rows.csv");
    await_query("SELECT max(id) FROM rows", "20000");
    gate_open();
    assert_ends(1, "COMPLETED read=20000 written=20000 filtered=0 skipped=0");
    assert_all_rows(20000);
    assert_query("SELECT parameter_value FROM tranche.batch_job_execution_params", "s3://pail/in/Q1 a+é.csv");
    assert_query("SELECT count(*) FROM tranche.tranche_request", "1");
}

Test(bucket, repeats_start_nothing_and_a_new_upload_waits_its_turn)
{
    given_loading_job("", 1);
    minio_start(topic_name("uploads"));
    Program *worker = given_worker("--buckets", "s3://pail/in");

    gate_close_at(1);
    minio_put("in/a.csv", given_rows(3));
    gate_await_arrival();
    const char *first = context_string(await_message("uploads", "a.csv"), "value");

    publish("uploads", text_of("%s\n{\"specversion\": \"1.0\", \"data\": %s}\nnonsense\n", first, first));
    assert_contains(context_string(json_object_get(await_message("dead", "nonsense"), "headers"), "origin"),
                    topic_name("uploads"));
    publish_json("uploads", CREATED("pail", "in%2F*.csv"));
    publish_json("uploads", CREATED("pail", "inner%2Fa.csv"));
    await_message("events", "is outside the buckets");

    minio_put("in/a.csv", given_file("next.csv", "id,name\n4,oak\n"));
    await_log(worker, "an upload waits its turn");
    gate_open();
    await_query(EXECUTIONS, "COMPLETED COMPLETED");
    assert_all_rows(4);
    assert_query("SELECT count(*) FROM tranche.tranche_request", "3");
}

/* Gives its ETag. */
static const char *put_row(const char *key, int id)
{
    const char *text = text_of("id,name\n%d,row %d\n", id, id);

    minio_put(key, given_file("row.csv", text));
    return kept(g_compute_checksum_for_string(G_CHECKSUM_MD5, text, -1), g_free);
}

Test(bucket, an_eventbridge_key_is_the_one_that_the_bucket_has)
{
    given_loading_job(", 'bucket': 'pail'", 1);
    minio_start(NULL);
    given_worker();
    put_row("a 1.csv", 8);
    put_row("b+2.csv", 9);
    publish_json("uploads", text_of(BRIDGED("Object Created", "a+1.csv"), put_row("a+1.csv", 1)));
    publish_json("uploads", text_of(BRIDGED("Object Created", "b+2.csv"), put_row("b 2.csv", 2)));
    await_query(EXECUTIONS, "COMPLETED COMPLETED");
    assert_all_rows(2);
}

Test(bucket, a_key_that_the_repository_cannot_hold_is_refused_and_blocks_nothing)
{
    given_loading_job(", 'bucket': 'pail'", 1);
    minio_start(NULL);
    Program *worker = given_worker("--db", given_latin1_database(ROWS_TABLE));

    publish_json("uploads", text_of(BRIDGED("Object Created", "5€.csv"), put_row("5€.csv", 1)));
    publish_json("uploads", text_of(BRIDGED("Object Created", "é.csv"), put_row("é.csv", 2)));
    await_message("events", "COMPLETED");
    assert_contains(context_string(await_message("events", "refused"), "value"), "LATIN1");
    await_log(worker, "s3://pail/5€.csv");
}

static void assert_answer(int status, const char *job, const char *argument, const char *reason)
{
    const Program *request = assert_exit(status, tranche("submit", job, argument, "--wait"));

    assert_contains(request->err, reason);
}

static void given_export(const char *name, const char *path)
{
    given_job(
        text_of("{'name': '%s', 'steps': [{'name': 'only', 'read': {'type': 'query', 'sql': 'SELECT 1'},"
                " 'write': {'type': 'csv', 'path': '%s'}}]}",
                name, path));
}

Test(bucket, requests_name_only_what_the_worker_allows)
{
    minio_start(NULL);
    given_export("anywhere", "${to}");
    given_export("any-bucket", "s3://pa${to}/x.csv");
    given_export("below", "s3://pail/own/${to}");
    assert_contains(assert_exit(2, tranche("worker", "--buckets", "s3://pail/*"))->err, "without patterns");
    given_worker("--buckets", "s3://other,s3://pail/in");
    for (const char *const *to =
             (const char *const[]){"to=s3://pail/x.csv", "to=s3://pail/inner/x.csv", "to=s3://pail/in*/x.csv",
                                   "to=s3://pail/in/../x.csv", "to=s3://others/x.csv", NULL};
         *to; to++)
        assert_answer(2, "anywhere", *to, "is outside the buckets");
    assert_answer(2, "any-bucket", "to=il", "is outside the buckets");
    assert_answer(2, "below", "to=../x.csv", "leads out of the folder");
    assert_answer(0, "anywhere", "to=s3://pail/in/x.csv", "");
    assert_answer(0, "below", "to=x.csv", "");
    await(strcmp(minio_keys(), "in/x.csv own/x.csv ") == 0);
}

Test(bucket, without_the_setting_no_bucket_is_allowed)
{
    minio_start(NULL);
    given_export("anywhere", "${to}");
    given_worker();
    assert_answer(2, "anywhere", "to=s3://pail/x.csv", "is outside the buckets");
}
