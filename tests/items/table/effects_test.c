/* What a summary says that a load did to the table. */
#include "tests/support/loading.h"
#include "tests/support/proxy.h"

TestSuite(table_effects, .init = database_up, .fini = database_down);

#define KEYS 900
#define RECORDS 1500
#define BAD (-1)

typedef struct {
    const char *csv;
    int inserted, updated, unchanged, absent;
} Feed;

/* Records with repeated keys and a few bad values, applied one by one to a table in which each even key has
 * the value 0. */
static Feed given_feed(bool updates)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    GString *csv = g_string_new("id,v\n");
    int values[KEYS];
    bool seen[KEYS] = {0};
    Feed feed = {0};

    for (int key = 0; key < KEYS; key++)
        values[key] = key % 2 ? BAD : 0;
    for (int i = 0; i < RECORDS; i++) {
        int key = g_rand_int_range(random, 0, KEYS);
        int value = g_rand_int_range(random, 0, 2);

        if (updates && i % 700 == 650)
            g_string_append_printf(csv, "%d,%d\n", KEYS + i, BAD);
        g_string_append_printf(csv, "%d,%d\n", key, value);
        if (values[key] == BAD)
            feed.inserted++;
        else if (updates && values[key] != value)
            feed.updated++;
        else
            feed.unchanged++;
        values[key] = value;
        seen[key] = true;
    }
    for (int key = 0; key < KEYS; key += 2)
        feed.absent += !seen[key];
    feed.csv = kept(g_string_free(csv, FALSE), g_free);
    return feed;
}

static const char *expected_of(Feed feed, int deleted)
{
    return text_of("inserted=%d updated=%d unchanged=%d deleted=%d", feed.inserted, feed.updated,
                   feed.unchanged, deleted);
}

static void reset_table(void)
{
    sql(text_of("DELETE FROM t; INSERT INTO t SELECT generate_series(0, %d, 2), 0", KEYS - 1));
}

static void assert_counted_alike(const char *definition, bool stages_checks)
{
    static const Loading ways[] = {
        {"'mode':'upsert'", NULL, "'chunk':5000"},
        {"'mode':'upsert'", NULL, "'chunk':400"},
        {"'mode':'upsert'", NULL, "'chunk':100"},
        {"'mode':'upsert','atomic':true", NULL, "'chunk':400,'partitions':2"},
        {"'mode':'sync','cascade':true", NULL, "'partitions':2"},
        {"'mode':'ignore'", NULL, "'chunk':700"},
        {"'mode':'ignore','atomic':true", NULL, "'chunk':700"},
    };

    sql(definition);
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        bool syncs = strstr(ways[i].write, "sync");
        Feed feed = given_feed(!strstr(ways[i].write, "ignore"));
        bool staged = syncs || strstr(ways[i].write, "atomic");

        reset_table();
        Program *run = load(
            feed.csv, text_of("%s,'key':'id'", ways[i].write),
            .step = text_of("%s," SKIPPING "%s", ways[i].step,
                            staged && !stages_checks
                                ? ",'process':[{'type':'filter','field':'v','when':'equals','value':'-1'}]"
                                : ""));

        cr_assert_str_eq(effects_of(program_json(assert_exit(0, run))),
                         expected_of(feed, syncs ? feed.absent : 0), "%s, %s: %s", ways[i].write,
                         ways[i].step, run->out);
        assert_query("SELECT count(*) FROM t",
                     text_of("%d", KEYS / 2 + feed.inserted - (syncs ? feed.absent : 0)));
    }
}

#define COLUMNS "(id int PRIMARY KEY, v int CHECK (v >= 0))"

Test(table_effects, do_not_depend_on_how_a_table_is_loaded)
{
    assert_counted_alike("CREATE TABLE t " COLUMNS, true);
}

Test(table_effects, of_a_partitioned_table_with_a_trigger)
{
    assert_counted_alike("CREATE TABLE t " COLUMNS " PARTITION BY RANGE (id);"
                         "CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (500);"
                         "CREATE TABLE high PARTITION OF t DEFAULT;"
                         "CREATE TRIGGER lazy BEFORE UPDATE ON t FOR EACH ROW "
                         "EXECUTE FUNCTION suppress_redundant_updates_trigger()",
                         true);
}

Test(table_effects, of_a_view)
{
    assert_counted_alike("CREATE TABLE behind " COLUMNS "; CREATE VIEW t AS TABLE behind", false);
}

Test(table_effects, of_an_upsert_that_changes_little)
{
    sql("CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t SELECT i, i + (i % 50 = 0)::int "
        "FROM generate_series(1, 1900) i");

    assert_effects(load(numbered_csv("id,v", "#,#", 2000), "'mode':'upsert'"),
                   "inserted=100 updated=38 unchanged=1862 deleted=0");
    assert_query("SELECT count(*), bool_and(id = v) FROM t", "2000|t");
}

Test(table_effects, a_sync_counts_records_where_rows_share_a_key)
{
    sql("CREATE TABLE t (id int, v int); INSERT INTO t VALUES (1, 0), (1, 0), (2, 2), (3, 0), (3, 0)");

    assert_effects(load("id,v\n1,1\n2,2\n", "'mode':'sync','key':'id'"),
                   "inserted=0 updated=1 unchanged=1 deleted=2");
}

Test(table_effects, survive_lost_commits_and_restarts)
{
    static const char *const writers[] = {"'mode':'upsert'", "'mode':'upsert','connection':'far'",
                                          "'mode':'sync','connection':'far'"};
    Feed feed = given_feed(true);

    sql("CREATE TABLE t " COLUMNS);
    g_setenv("TRANCHE_DB_FAR", proxy_start(), TRUE);
    for (size_t i = 0; i < G_N_ELEMENTS(writers); i++) {
        bool syncs = strstr(writers[i], "sync");

        reset_table();
        assert_exit(1, load(feed.csv, writers[i], .step = "'chunk':500"));
        /* In the sync this is the commit that publishes. */
        proxy_drop_reply_to("COMMIT", syncs ? 5 : 2);
        assert_effects(assert_exit(0, load_again(writers[i], .step = "'chunk':500," SKIPPING)),
                       expected_of(feed, syncs ? feed.absent : 0));
        cr_assert(i == 0 || proxy_struck());
    }
}

Test(table_effects, staged_rows_are_not_written_until_they_are_published)
{
    sql("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (7)");
    given_file("in.csv", "id\n1\n2\nbad\n");

    assert_contains(
        assert_exit(1, tranche("import", "in.csv", "t", "--mode", "replace", "--chunk", "1"))->out,
        "2 read, 0 written, 0 filtered, 0 skipped. 2 staged, not published.\n");
    json_t *failed = program_json(tranche("status", "--json"));
    const json_t *step = json_array_get(json_object_get(failed, "steps"), 0);

    cr_assert_str_eq(counts_of(step), "read=2 written=0 filtered=0 skipped=0");
    cr_assert_eq(context_long(step, "staged", 0), 2);
    assert_contains(
        assert_exit(0, tranche("import", "in.csv", "t", "--mode", "replace", "--skip-limit", "1"))->out,
        "3 read, 2 written, 0 filtered, 1 skipped. 2 inserted, 0 updated, 0 unchanged, 1 deleted.\n");
}

Test(table_effects, in_memory)
{
    sql("CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (1, 1), (2, 0), (9, 9)");
    given_file("in.csv", "id,v\n1,1\n2,2\n3,3\n");

    assert_effects(tranche("import", "in.csv", "t", "--mode", "ignore", "--repo", "memory", "--json"),
                   "inserted=1 updated=0 unchanged=2 deleted=0");
    assert_effects(
        tranche("import", "in.csv", "t", "--mode", "sync", "--repo", "memory", "--partitions", "2", "--json"),
        "inserted=0 updated=1 unchanged=2 deleted=1");
}

/* The first table takes a row that the second then refuses, and the third shows nothing before the end. */
Test(table_effects, of_several_writers_add_up)
{
    const char *write = "'type':'multi','writers':["
                        "{'field':'kind','values':'now','write':{'type':'table','table':'a'}},"
                        "{'field':'kind','values':'now','write':{'type':'table','table':'b'}},"
                        "{'otherwise':true,'write':{'type':'table','table':'c','mode':'replace'}}]";

    sql("CREATE TABLE a (id int, kind text); CREATE TABLE b (id int CHECK (id <> 4), kind text);"
        "CREATE TABLE c AS SELECT 0 AS id, 'old' AS kind");
    Program *failed =
        assert_exit(1, load("id,kind\n1,now\n2,later\n3,now\n4,now\n", write, .step = "'chunk':2"));

    assert_counts(failed, "read=2 written=1 filtered=0 skipped=0");
    cr_assert_eq(context_long(program_json(failed), "staged", 0), 1);
    Program *run = assert_exit(0, load_again(write, .step = SKIPPING));

    assert_counts(run, "read=4 written=3 filtered=0 skipped=1");
    assert_effects(run, "inserted=5 updated=0 unchanged=0 deleted=1");
}
