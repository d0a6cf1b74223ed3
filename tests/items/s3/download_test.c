/* How many bytes of an object a load fetches. */
#include "items/source/digest.h"
#include "tests/support/minio.h"
#include "tests/support/proxy.h"
#include "tests/support/rows.h"

#define ROWS 10000
#define SEED 20270104
/* For the ranged looks at an object's start, and the replies' headers. */
#define ALLOWANCE ((int64_t)600 * 1024)

static void set_up(void)
{
    database_up();
    sql(ROWS_TABLE);
    minio_start(NULL);
    minio_behind_proxy();
}

TestSuite(s3_download, .init = set_up, .fini = database_down);

/* About 6 MB that compress little. `row` is a format for an id and a name. */
static void given_object(const char *name, const char *first, const char *row, const char *end,
                         const char *packer)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    g_autoptr(GString) text = g_string_new(first);
    char letters[601] = "";

    for (int id = 1; id <= ROWS; id++) {
        for (size_t i = 0; i + 1 < sizeof letters; i++)
            letters[i] = (char)g_rand_int_range(random, '#', '\\');
        g_string_append_printf(text, row, id, letters);
    }
    given_file(name, g_string_append(text, end)->str);
    if (packer)
        assert_exit(0, program_wait(start("bash", "-c", "\"$0\" -1 <\"$1\" >packed && mv packed \"$1\"",
                                          packer, name)));
    minio_put(name, name);
}

static void assert_fetched_twice(const char *name, const char *reader, int partitions)
{
    g_autoptr(GPtrArray) local = blob_list(name, NULL);
    int64_t size = ((const BlobInfo *)local->pdata[0])->size;

    sql("TRUNCATE rows");
    given_job(text_of(
        "{'name': 'load-%s', 'parameters': {'file': {'type': 'file'}}, 'steps': [{'name': 'only',"
        " 'partitions': %d, 'read': {'path': '${file}', %s}, 'write': {'type': 'table', 'table': 'rows'}}]}",
        name, partitions, reader));
    proxy_take_reply_bytes();
    assert_exit(0, tranche("run", text_of("load-%s", name), text_of("file=s3://pail/%s", name)));
    int64_t fetched = proxy_take_reply_bytes();

    assert_query("SELECT count(DISTINCT id), count(*) FROM rows", text_of("%d|%d", ROWS, ROWS));
    cr_expect(fetched >= size && fetched <= 2 * size + ALLOWANCE, "%s was fetched %.2f times", name,
              (double)fetched / (double)size);
}

Test(s3_download, an_object_is_fetched_at_most_twice)
{
    given_object("quoted", "id,name\n", "%d,\"%s\n\"\n", "", NULL);
    assert_fetched_twice("quoted", "'type': 'csv'", 3);
    given_object("packed-totals", "id,name\n", "%d,\"%s\"\n", "Total,7\n", "gzip");
    assert_fetched_twice("packed-totals", "'type': 'csv', 'total_row': 'filter'", 1);
    given_object("controlled", "H,day\nid,name\n", "%d,\"%s\"\n", text_of("T,%d\n", ROWS * (ROWS + 1) / 2),
                 NULL);
    assert_fetched_twice(
        "controlled",
        "'type': 'csv', 'control': {'header': {'prefix': 'H', 'columns': ['tag', 'day']},"
        " 'trailer': {'prefix': 'T', 'columns': ['tag', 'sum'], 'sums': {'sum': {'of': 'id'}}}}",
        2);
    /* A column without a key has all records searched for one. */
    sql("ALTER TABLE rows ADD note text");
    given_object("lines", "", "{\"id\": %d, \"name\": \"%s\"}\n", "", NULL);
    assert_fetched_twice("lines", "'type': 'jsonl'", 2);
}

Test(s3_download, a_head_takes_one_small_request)
{
    char head[33];

    given_object("rows", "id,name\n", "%d,%s\n", "", "gzip");
    g_autoptr(GPtrArray) found = blob_list("s3://pail/rows", NULL);

    proxy_cut_before("GET /pail", 2);
    cr_assert(source_head(found->pdata[0], head, &(bool){false}, NULL));
    cr_assert(!proxy_struck());
    cr_assert_lt(proxy_take_reply_bytes(), 256 * 1024);
}
