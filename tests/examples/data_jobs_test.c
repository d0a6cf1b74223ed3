#include "tests/support/barrier.h"
#include "tests/support/cluster.h"

TestSuite(data_examples, .init = broker_up, .fini = broker_down);

/* Copies an example here, since it may write beside its job file, and sets up its tables. */
static void given_example(const char *name)
{
    assert_exit(0, start("cp", "-R", source_path(text_of("examples/%s/.", name)), "."));
    sql(file_text("schema.sql"));
}

Test(data_examples, export)
{
    given_example("export");
    assert_exit(0, tranche("run", "export-orders.json", "run.date=2026-03-31"));
    cr_assert_str_eq(file_text("out/orders-20260331.csv"),
                     "id,customer,total,note\n"
                     "2,Mill Lane Café,240.50,\"Ring twice, then wait\"\n"
                     "3,Harbour Books,7.25,\n"
                     "4,North Cycles,1299.00,\"Two boxes\nmarked \"\"fragile\"\"\"\n");
    cr_assert_str_eq(assert_exit(0, start("ls", "-A", "out"))->out,
                     "orders-20260331.csv\norders-20260331.done\n");
}

Test(data_examples, upsert_feed)
{
    given_example("upsert-feed");
    assert_exit(0, tranche("run", "price-feed.json", "file=monday.csv"));
    const Program *run = assert_exit(0, tranche("run", "price-feed.json", "file=tuesday.csv", "--json"));

    assert_counts(run, "read=4 written=3 filtered=0 skipped=1");
    assert_query("SELECT sku, price FROM prices ORDER BY sku", "A-100|24.90\nA-200|29.00\nA-300|4.95");
}

Test(data_examples, daily_snapshot)
{
    const char *cities = "SELECT string_agg(city, ',' ORDER BY id) FROM stores";

    given_example("daily-snapshot");
    sql("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM stores JOIN sales ON store_id = id");
    assert_exit(0, tranche("run", "store-snapshot.json", "file=stores.csv"));
    assert_query(cities, "Leeds,Porto,Turku");
    sql("COMMIT");
    assert_query(cities, "Leeds,Braga,Ghent");

    given_file("short.csv", "id,city\n1,York\n");
    assert_contains(assert_exit(1, tranche("run", "store-snapshot.json", "file=short.csv"))->err, "sales");
    assert_query(cities, "Leeds,Braga,Ghent");
    assert_query("SELECT count(*) FROM sales", "2");
}

/* The test holds up every insert at first, so that the workers take all the ranges that they may. */
Test(data_examples, migration)
{
    const char *legacy = given_database("_legacy");
    const char *ranges = "FROM tranche.batch_step_execution WHERE step_name LIKE 'copy:%'";

    given_example("migration");
    g_setenv("TRANCHE_DB_LEGACY", legacy, TRUE);
    assert_exit(0, start("psql", "-X", legacy, "-f", "source.sql"));
    given_barrier("insert", "BEFORE INSERT ON customers");
    barrier_close("insert");
    given_worker("--jobs", ".", "--slots", "2");
    given_worker("--jobs", ".", "--slots", "2");
    int64_t id = submit("migrate-customers");

    await_query("SELECT count(*) >= 3 FROM pg_stat_activity WHERE datname = current_database()"
                " AND wait_event = 'advisory' AND query LIKE 'COPY%'",
                "t");
    barrier_open("insert");
    assert_ends(id, "COMPLETED read=8000 written=8000 filtered=0 skipped=0");
    assert_query("SELECT count(*) FROM customers WHERE email = 'customer' || sqrt(id)::int || '@example.com'",
                 "8000");
    assert_query(text_of("SELECT count(*), bool_and(write_count = 1000) %s", ranges), "8|t");
    /* Three ran at once, which one worker's two slots could not do, and never four. */
    assert_query(text_of("WITH r AS (SELECT * %s) SELECT max((SELECT count(*) FROM r AS other"
                         " WHERE other.start_time <= r.start_time AND other.end_time > r.start_time)) FROM r",
                         ranges),
                 "3");
}
