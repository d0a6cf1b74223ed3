#include "items/s3/address.h"
#include "items/source/blob.h"
#include "items/write/destination.h"
#include "tests/support/minio.h"
#include "tests/support/proxy.h"
#include "tests/support/rows.h"

#include <signal.h>

#define SLOW_DOWN                                                                                            \
    "HTTP/1.1 503 Slow Down\r\nConnection: close\r\n\r\n"                                                    \
    "<Error><Code>SlowDown</Code><Message>Reduce your rate.</Message></Error>"
/* Enough for two parts of a multipart upload. */
#define LARGE "SELECT id, repeat(md5(id::text), 300) AS name FROM generate_series(1, 1000) AS id"

static void set_up(void)
{
    database_up();
    sql(ROWS_TABLE);
}

TestSuite(s3, .init = set_up, .fini = database_down);

static void assert_url(const char *path, const char *expected)
{
    g_autofree char *url = s3_url(path, false, NULL);

    cr_assert_str_eq(url ? url : "refused", expected);
}

Test(s3_address, paths_become_urls)
{
    g_unsetenv("AWS_ENDPOINT_URL");
    g_unsetenv("AWS_ENDPOINT_URL_S3");
    g_setenv("AWS_REGION", "eu-west-1", TRUE);
    assert_url("s3://pail/a b+é%2F?", "https://pail.s3.eu-west-1.amazonaws.com/a%20b%2B%C3%A9%252F%3F");
    assert_url("s3://my.pail/a/b", "https://s3.eu-west-1.amazonaws.com/my.pail/a/b");
    g_setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:9/", TRUE);
    assert_url("s3://pail/..a/b..", "http://127.0.0.1:9/pail/..a/b..");
    for (const char *const *path =
             (const char *const[]){"s3://pail", "s3:///a", "s3://a@b/c", "s3://../a", "s3://pail/a/../b",
                                   "s3://pail/.", "gs://pail/a", NULL};
         *path; path++)
        assert_url(*path, "refused");
}

Test(s3, an_object_is_a_file_with_an_identity)
{
    const char *path = "s3://pail/in/a b+é %2B&=[1].csv";

    minio_start(NULL);
    minio_put(path + strlen("s3://pail/"), given_rows(20000));
    assert_exit(0, tranche("import", path, "rows", "--partitions", "3"));
    assert_all_rows(20000);
    assert_exit(3, tranche("import", path, "rows"));
    minio_put(path + strlen("s3://pail/"), given_file("more.csv", "id,name\n20001,oak\n"));
    assert_exit(0, tranche("import", path, "rows"));
    assert_all_rows(20001);
    minio_put("empty.csv", given_file("empty.csv", ""));
    assert_contains(assert_exit(0, tranche("import", "s3://pail/empty.csv", "rows"))->err, "is empty");
}

Test(s3, patterns_match_as_in_a_folder)
{
    minio_start(NULL);
    given_file("bad", "id,name\nx,y\n");
    minio_put("in é+/a +1.csv", given_file("1", "id,name\n1,ash\n"));
    minio_put("in é+/deeper/c.csv", given_file("3", "id,name\n3,cedar\n"));
    minio_put("in é+/.hidden.csv", "bad");
    minio_put("in é+/a.txt", "bad");
    assert_exit(0,
                tranche("export", "--query", "SELECT 2 AS id, 'birch' AS name", "s3://pail/in é+/b.csv.gz"));
    assert_exit(0, tranche("import", "s3://pail/in é+/*.csv*", "rows"));
    assert_all_rows(2);
    assert_exit(0, tranche("import", "s3://pail/in*/*/?.csv", "rows"));
    assert_all_rows(3);
}

Test(s3, a_listing_goes_on_past_its_first_page)
{
    const char *page =
        "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n<ListBucketResult><Contents><Key>a.txt</Key>"
        "</Contents><IsTruncated>true</IsTruncated><NextContinuationToken>%s"
        "</NextContinuationToken></ListBucketResult>";

    minio_start(NULL);
    minio_put("a.csv", given_file("bad", "id,name\nx,y\n"));
    minio_put("b.csv", given_rows(3));
    g_auto(GStrv) cut = g_regex_split_simple("</?NextContinuationToken>",
                                             minio_call("GET", "?list-type=2&max-keys=1", NULL), 0, 0);
    g_autoptr(GPtrArray) found = NULL;

    minio_behind_proxy();
    proxy_answer("list-type=2", 1, text_of(page, cut[1]));
    found = blob_list("s3://pail/*.csv", NULL);
    cr_assert(found && found->len == 1);
    cr_assert_str_eq(((BlobInfo *)found->pdata[0])->name, "s3://pail/b.csv");
}

static void assert_refused(const char *path, const char *reason)
{
    const Program *run = assert_exit(2, tranche("import", path, "rows"));

    assert_contains(run->err, reason);
    cr_assert(!strstr(run->err, "secret"), "%s", run->err);
}

Test(s3, mistakes_are_named)
{
    minio_start(NULL);
    minio_put("rows.csv", given_rows(3));
    assert_refused("s3://pail/none.csv", "s3://pail/none.csv: no such object");
    assert_refused("s3://pail/x*.csv", "no object matches");
    assert_refused("s3://other/*.csv", "no such bucket");
    assert_refused("s3://pail/in/", "a pattern such as \"s3://pail/in/*.csv\"");
    assert_refused("s3://pail/in/../*.csv", "leave them out");
    assert_contains(assert_exit(1, tranche("export", "rows", "s3://other/a.csv"))->err, "no such bucket");
    given_job("{'name': 'tidy', 'steps': [{'name': 'only', 'task': {'type': 'file', 'action': 'delete',"
              " 'path': '${path}'}}]}");
    assert_contains(assert_exit(2, tranche("run", "tidy", "path=s3://pail/rows.csv"))->err,
                    "local files only");

    minio_behind_proxy();
    proxy_answer(
        "HEAD", 1,
        text_of("HTTP/1.1 307 Moved\r\nLocation: %s/pail/rows.csv\r\n\r\n", g_getenv("AWS_ENDPOINT_URL")));
    assert_refused("s3://pail/rows.csv", "redirects are not followed");
    g_setenv("AWS_SESSION_TOKEN", "a secret token", TRUE);
    assert_refused("s3://pail/*.csv", "InvalidTokenId");
    g_unsetenv("AWS_SESSION_TOKEN");
    g_setenv("AWS_SECRET_ACCESS_KEY", "another secret", TRUE);
    assert_refused("s3://pail/*.csv", "SignatureDoesNotMatch); check the AWS_* credentials");
    g_unsetenv("AWS_SECRET_ACCESS_KEY");
    assert_refused("s3://pail/rows.csv", "there are no credentials");
}

/* The new object differs in its last row. */
static Program *load_while_replaced(void)
{
    const char *job =
        given_job("{'name': 'load', 'parameters': {'file': {'type': 'file'}}, 'steps': [{'name':"
                  " 'only', 'chunk': 1000, 'partitions': 1, 'read': {'type': 'csv', 'path':"
                  " '${file}'}, 'write': {'type': 'table', 'table': 'rows'}}]}");

    minio_put("rows.csv", given_rows(40000));
    gate_close_at(1500);
    Program *run = start_tranche("run", job, "file=s3://pail/rows.csv");

    gate_await_arrival();
    edit_file("rows.csv", "row 40000", "new 40000");
    minio_put("rows.csv", "rows.csv");
    gate_open();
    return program_wait(run);
}

Test(s3, an_object_replaced_during_the_load_fails_cleanly)
{
    minio_start(NULL);
    assert_contains(assert_exit(1, load_while_replaced())->err,
                    "s3://pail/rows.csv was replaced or deleted while it was being read");
    assert_query("SELECT count(*) = max(id), max(id) < 40000 FROM rows", "t|t");

    assert_exit(0, tranche("run", "load", "file=s3://pail/rows.csv"));
    assert_all_rows(40000);
    assert_query("SELECT name FROM rows WHERE id = 40000", "new 40000");
}

Test(s3, with_versioning_a_load_keeps_to_its_version)
{
    minio_start(NULL);
    minio_call(
        "PUT", "?versioning=",
        given_file("on", "<VersioningConfiguration><Status>Enabled</Status></VersioningConfiguration>"));
    assert_exit(0, load_while_replaced());
    assert_all_rows(40000);
    assert_query("SELECT name FROM rows WHERE id = 40000", "row 40000");
}

/* Returns the log. */
static const char *import_despite_fault(void)
{
    sql("TRUNCATE rows");
    const Program *run = assert_exit(0, tranche("import", "s3://pail/rows.csv", "rows", "--again"));

    cr_assert(proxy_struck());
    assert_all_rows(10000);
    return run->err;
}

Test(s3, throttling_and_dropped_connections_are_retried)
{
    minio_start(NULL);
    minio_put("rows.csv", given_rows(10000));
    minio_behind_proxy();
    proxy_answer("GET /pail", 3, SLOW_DOWN);
    cr_assert(!strstr(import_despite_fault(), "object store"));
    proxy_answer("GET /pail", 4,
                 "HTTP/1.1 206 Partial Content\r\nContent-Length: 65536\r\n\r\nid,name\n7,cu");
    cr_assert(!strstr(import_despite_fault(), "object store"));
    proxy_cut_before("HEAD /pail", 1);
    cr_assert(!strstr(import_despite_fault(), "object store"));
}

Test(s3, a_long_outage_is_waited_out)
{
    Program *server = minio_start(NULL);

    minio_put("rows.csv", given_rows(3));
    program_wait(program_signal(server, SIGKILL));
    Program *run = start_tranche("import", "s3://pail/rows.csv", "rows");

    await(strstr(program_log(run), "the object store is away"));
    minio_start(NULL);
    assert_exit(0, program_wait(run));
    assert_all_rows(3);
}

static void assert_large_export(void)
{
    cr_assert(proxy_struck());
    cr_assert_str_eq(minio_keys(), "out é/a+b.csv ");
    cr_assert(strcmp(minio_get("out é/a+b.csv"), file_text("local.csv")) == 0);
    minio_call("DELETE", "/out%20%C3%A9/a%2Bb.csv", NULL);
}

Test(s3, a_multipart_export_appears_whole_and_leaves_nothing_else)
{
    const char *path = "s3://pail/out é/a+b.csv";

    minio_start(NULL);
    minio_behind_proxy();
    assert_exit(0, tranche("export", "--query", LARGE, "local.csv"));
    proxy_drop_reply_to("<CompleteMultipartUpload>", 1);
    assert_exit(0, tranche("export", "--query", LARGE, path));
    assert_large_export();

    proxy_answer("<CompleteMultipartUpload>", 1,
                 "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n<Error><Code>InternalError</Code></Error>");
    assert_exit(0, tranche("export", "--query", LARGE, path));
    assert_large_export();

    for (const char *const *body = (const char *const[]){"", " \n <?xml version=\"1.0\"?>\n",
                                                         "<CompleteMultipartUploadResult><Loc", NULL};
         *body; body++) {
        proxy_answer("<CompleteMultipartUpload>", 1,
                     text_of("HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n%s", *body));
        assert_exit(0, tranche("export", "--query", LARGE, path));
        assert_large_export();
    }

    proxy_freeze_before("partNumber=2", 1);
    Program *run = start_tranche("export", "--query", LARGE, path);

    await(proxy_struck());
    program_wait(program_signal(run, SIGKILL));
    cr_assert(!strstr(minio_call("GET", "", NULL), "a+b.csv"));
    proxy_thaw();
    await(tranche("export", "--query", LARGE, path)->status != 4);
    assert_large_export();
}

Test(s3, publishing_again_does_not_bring_back_what_was_taken)
{
    const Destination destination = {"s3://pail/a.csv", "load"};
    const Piece pieces[] = {{NULL, "id\n", 3}, {"first", NULL, 4}};

    minio_start(NULL);
    Part *part = part_open(destination, "first", NULL);

    for (const char *row = "1\n2\n3\n"; *row; row += 2)
        cr_assert(part_append(part, row, 2, NULL) && part_sync(part, NULL));
    part_close(part);
    cr_assert(destination_publish(destination, pieces, 2, NULL));
    cr_assert_str_eq(minio_get("a.csv"), "id\n1\n2\n");
    minio_call("DELETE", "/a.csv", NULL);
    cr_assert(destination_publish(destination, pieces, 2, NULL) && destination_discard(destination, NULL));
    cr_assert(destination_mark("s3://pail/a.done", NULL));
    cr_assert_str_eq(minio_keys(), "a.done ");
}
