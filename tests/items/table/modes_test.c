#include "tests/support/loading.h"

TestSuite(table_modes, .init = database_up, .fini = database_down);

#define ROWS "SELECT * FROM t ORDER BY 1"
#define STAGING_TABLES "SELECT count(*) FROM pg_tables WHERE tablename LIKE 'stage\\_%'"

static void given_trees(void)
{
    sql("CREATE TABLE t (id int PRIMARY KEY, name text CHECK (name <> 'weed'));"
        "INSERT INTO t VALUES (1, 'ash'), (2, 'beech'), (3, 'cedar')");
}

/* Each key from 1 to 1000 three times, with the values 1, 2 and 3. */
static const char *thrice(void)
{
    return text_of("%s%s", numbered_csv("id,v", "#,1\n#,2", 1000), numbered_csv("", "#,3", 1000) + 1);
}

Test(table_modes, the_last_record_wins_an_upsert_and_the_first_an_ignore)
{
    static const Loading ways[] = {
        {"", NULL, "'chunk':5000"},
        {"", NULL, "'chunk':700"},
        {"", NULL, "'chunk':250"},
        {",'atomic':true", NULL, "'chunk':400,'partitions':3"},
    };

    sql("CREATE TABLE t (id int PRIMARY KEY, v int, other text DEFAULT 'new')");
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        sql("TRUNCATE t; INSERT INTO t VALUES (5, 0, 'old')");
        assert_exit(0, load(thrice(), text_of("'mode':'ignore'%s", ways[i].write), .step = ways[i].step));
        assert_query("SELECT v, other, count(*) FROM t GROUP BY 1, 2 ORDER BY 1", "0|old|1\n1|new|999");
        assert_exit(0, load(thrice(), text_of("'mode':'upsert'%s", ways[i].write), .step = ways[i].step));
        assert_query("SELECT v, other, count(*) FROM t GROUP BY 1, 2 ORDER BY 2", "3|new|999\n3|old|1");
    }
}

Test(table_modes, an_upsert_of_known_keys_and_then_new_ones)
{
    sql("CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t SELECT generate_series(1, 1700), 0");

    assert_exit(0, load(numbered_csv("id,v", "#,#", 4000), "'mode':'upsert'", .step = "'chunk':400"));
    assert_query("SELECT count(*), bool_and(id = v) FROM t", "4000|t");
}

Test(table_modes, an_upsert_fires_each_trigger_once)
{
    sql("CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (900, 0); CREATE SEQUENCE fired;"
        "CREATE FUNCTION tally() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN PERFORM nextval('fired'); "
        "RETURN NEW; END$$;"
        "CREATE TRIGGER tally BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION tally()");

    assert_exit(0, load(numbered_csv("id,v", "#,#", 1000), "'mode':'upsert'"));
    assert_query("SELECT count(*), max(last_value) FROM t, fired WHERE id = v", "1000|1000");
}

Test(table_modes, an_upsert_skips_bad_rows_and_keeps_rows_without_a_key)
{
    sql("CREATE TABLE t (id int UNIQUE, v int CHECK (v <> 500), j json); INSERT INTO t VALUES (1, 0), (500, "
        "0)");
    const char *csv = text_of("%s,1,\n,2,\n", numbered_csv("id,v,j", "#,#,{}", 1000));

    assert_contains(rejects_of(load(csv, "'mode':'upsert','key':'ID'", .step = SKIPPING)),
                    "501: new row for relation \"t\"");
    assert_query("SELECT count(*), sum(v) FROM t", "1002|500003");
}

Test(table_modes, a_key_must_be_fed_and_indexed)
{
    sql("CREATE TABLE t (id serial PRIMARY KEY, code text UNIQUE, name text); CREATE TABLE loose (code "
        "text)");

    assert_refused(2, load("code\na\n", "'mode':'upsert'"), "no field feeds key column \"id\"");
    assert_refused(2, load("name\na\n", "'mode':'upsert','key':'name'"), "needs a unique index");
    assert_refused(2, load("code\na\n", "'mode':'sync','table':'loose'"), "has no primary key; set \"key\"");
    assert_exit(0, load("code,name\na,first\na,second\n", "'mode':'ignore'"));
    assert_query("SELECT code, name FROM t", "a|first");
}

Test(table_modes, an_atomic_load_shows_all_or_nothing)
{
    given_trees();

    assert_refused(1, load("id,name\n4,fir\n5,oak\n6,weed\n", "'atomic':true", .step = "'chunk':1"),
                   "in.csv:4");
    assert_query("SELECT count(*) FROM t", "3");
    assert_query("SELECT relnamespace::regnamespace, relpersistence FROM pg_class WHERE relname LIKE "
                 "'stage\\_%' AND relkind = 'r'",
                 "tranche|p");
    sql("ALTER TABLE t RENAME name TO \"Name\"");
    assert_refused(2, load_again("'atomic':true"), "this load began for public.\"t\" (\"id\", \"name\")");
    sql("ALTER TABLE t RENAME \"Name\" TO name");
    assert_exit(0, load_again("'atomic':true", .step = SKIPPING));
    assert_query("SELECT string_agg(name, ',' ORDER BY id) FROM t", "ash,beech,cedar,fir,oak");
    assert_query(STAGING_TABLES, "0");
}

Test(table_modes, an_atomic_load_skips_what_the_table_would_refuse)
{
    sql("CREATE TABLE p (id int PRIMARY KEY); INSERT INTO p VALUES (1);"
        "CREATE TABLE t (id int PRIMARY KEY, p int REFERENCES p, mail text NOT NULL); INSERT INTO t VALUES "
        "(1, 1, 'a');"
        "CREATE UNIQUE INDEX one_mail ON t (lower(mail))");
    const char *rejects = rejects_of(
        load("id,p,mail\n1,1,b\n2,9,c\n3,,d\n3,1,e\n4,1,D\n5,1,\n", "'atomic':true", .step = SKIPPING));

    assert_contains(
        rejects,
        "2: duplicate key value violates unique constraint \"t_pkey\": Key (id)=(1) already exists.");
    assert_contains(rejects, "3: insert or update on table \"t\" violates foreign key constraint "
                             "\"t_p_fkey\": Key (p)=(9) is not present in table p.");
    assert_contains(rejects, "5: duplicate key value violates unique constraint \"t_pkey\"");
    assert_contains(rejects, "6: duplicate key value violates unique constraint \"one_mail\"");
    assert_contains(rejects, "7 mail: null value in column \"mail\" of relation \"t\"");
    assert_query(ROWS, "1|1|a\n3|NULL|d");
}

Test(table_modes, a_split_atomic_load_generates_ids_in_order)
{
    sql("CREATE TABLE t (id serial, n int)");

    assert_exit(0, load(numbered_csv("n", "#", 5000), "'atomic':true", .step = "'partitions':4,'chunk':200"));
    assert_query("SELECT count(*) FROM t WHERE id = n", "5000");
}

Test(table_modes, a_row_may_come_before_its_parent)
{
    sql("CREATE TABLE t (id int PRIMARY KEY, boss int REFERENCES t ON DELETE CASCADE)");

    assert_exit(0, load("id,boss\n1,2\n2,3\n3,\n", .step = "'chunk':1"));
    assert_refused(1, load("id,boss\n1,2\n3,\n", "'mode':'sync'"),
                   "the row with key (2) is not in the input");
    assert_exit(0, load("id,boss\n1,4\n4,\n", "'mode':'sync'"));
    assert_query(ROWS, "1|4\n4|NULL");
    assert_exit(0, load("id,boss\n5,6\n6,\n", "'mode':'replace'"));
    assert_query(ROWS, "5|6\n6|NULL");
}

Test(table_modes, a_long_reader_keeps_the_old_rows_and_holds_nobody_up)
{
    given_trees();
    sql("CREATE VIEW names AS SELECT string_agg(name, ',' ORDER BY id) FROM t");

    assert_query("BEGIN ISOLATION LEVEL REPEATABLE READ; TABLE names", "ash,beech,cedar");
    assert_exit(0, load("id,name\n1,fir\n9,oak\n", "'mode':'replace'"));
    assert_exit(0, load("id,name\n1,elm\n8,yew\n", "'mode':'sync'"));
    assert_query("TABLE names", "ash,beech,cedar");
    assert_query("COMMIT; TABLE names", "elm,yew");
    assert_query(STAGING_TABLES, "0");
}

Test(table_modes, an_empty_input_empties_a_table_only_if_allowed)
{
    given_trees();

    assert_refused(2, load("id,name\n", "'mode':'replace'"), "set \"allow_empty\" to true");
    assert_refused(2, load("id,name\nx,fir\n", "'mode':'sync'", .step = SKIPPING),
                   "the input has no rows to load");
    assert_query("SELECT count(*) FROM t", "3");
    assert_exit(0, load("id,name\n", "'mode':'sync','allow_empty':true"));
    assert_query(ROWS, "");
}

Test(table_modes, sync_touches_only_what_differs)
{
    given_trees();
    const char *version = sql("SELECT xmin FROM t WHERE id = 1");

    assert_exit(0, load("id,name\n1,ash\n2,box\n4,fir\n2,birch\n", "'mode':'sync'"));
    assert_query(ROWS, "1|ash\n2|birch\n4|fir");
    assert_query("SELECT xmin FROM t WHERE id = 1", version);
}

Test(table_modes, sync_never_deletes_the_row_of_a_skipped_record)
{
    given_trees();

    assert_exit(0, load("id,name\n1,elm\n2,weed\n", "'mode':'sync'", .step = SKIPPING));
    assert_query(ROWS, "1|elm\n2|beech");
    assert_contains(
        assert_exit(0, load("id,name\n1,yew\n2,too,many\n", "'mode':'sync'", .step = SKIPPING))->err,
        "no row was deleted");
    assert_query(ROWS, "1|yew\n2|beech");
}

Test(table_modes, nothing_cascades_unasked)
{
    given_trees();
    sql("CREATE TABLE leaves (tree int REFERENCES t ON DELETE CASCADE); INSERT INTO leaves VALUES (1), (2)");

    assert_refused(2, load("id\n1\n", "'mode':'replace'"), "table leaves refers to it; use mode \"sync\"");
    assert_exit(0, load("id\n1\n2\n", "'mode':'sync'"));
    assert_refused(1, load("id\n1\n", "'mode':'sync'"),
                   "key (2) is not in the input, and deleting it would cascade to table leaves");
    assert_query("TABLE leaves", "1\n2");
    assert_exit(0, load_again("'mode':'sync','cascade':true"));
    assert_query("TABLE leaves", "1");
    assert_query(ROWS, "1|ash");
}

Test(table_modes, partitioned_tables_take_every_mode)
{
    sql("CREATE TABLE t (id int PRIMARY KEY, v int) PARTITION BY HASH (id);"
        "CREATE TABLE even PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 0);"
        "CREATE TABLE odd PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 1)");

    assert_exit(0, load(thrice(), "'mode':'upsert'"));
    assert_exit(0, load(numbered_csv("id,v", "#,4", 600), "'mode':'sync'"));
    assert_query("SELECT count(*), sum(v) FROM t", "600|2400");
    assert_exit(0, load("id,v\n1,1\n", "'mode':'replace'"));
    assert_query(ROWS, "1|1");
}

Test(table_modes, an_upsert_leaves_unchanged_rows_alone_and_the_last_record_still_wins)
{
    g_autoptr(GString) text = g_string_new("id,name\n7,changed and changed back\n");

    sql("CREATE TABLE trees (id int PRIMARY KEY, name text); "
        "INSERT INTO trees SELECT generate_series(1, 1000), 'ash'; CREATE TABLE before AS SELECT id, ctid AS "
        "place FROM trees");
    for (int id = 1; id <= 1001; id++)
        g_string_append_printf(text, "%d,ash\n", id);
    g_string_append(text, "8,birch\n");

    assert_counts(assert_exit(0, tranche("import", given_file("trees.csv", text->str), "trees", "--mode",
                                         "upsert", "--json")),
                  "read=1003 written=1003 filtered=0 skipped=0");
    assert_query("SELECT id, name FROM trees LEFT JOIN before USING (id) WHERE place IS DISTINCT FROM "
                 "trees.ctid ORDER BY id",
                 "8|birch\n1001|ash");
}

Test(table_modes, seeded_mixes_of_new_changed_unchanged_and_repeated_keys_upsert_as_row_by_row)
{
    for (int seed = 1; seed <= 6; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed((guint32)seed);
        g_autoptr(GString) text = g_string_new("id,v\n");
        g_autoptr(GString) singly = g_string_new(NULL);

        sql("DROP TABLE IF EXISTS t, expected; CREATE TABLE t (id int PRIMARY KEY, v int);"
            "INSERT INTO t SELECT generate_series(1, 2000, 2), 0;"
            "CREATE TABLE expected (LIKE t INCLUDING ALL); INSERT INTO expected TABLE t");
        for (int n = 1; n <= 2000; n++) {
            int id =
                g_rand_int_range(random, 0, 100 * seed) ? n : MAX(1, n - g_rand_int_range(random, 1, 50));
            int v = seed % 2 ? n : 0;

            g_string_append_printf(text, "%d,%d\n", id, id == n ? v : -n);
            g_string_append_printf(
                singly, "INSERT INTO expected VALUES (%d, %d) ON CONFLICT (id) DO UPDATE SET v = excluded.v;",
                id, id == n ? v : -n);
        }
        sql(singly->str);

        assert_exit(0, load(text->str, "'mode':'upsert'", .step = "'chunk':400"));
        assert_query(ROWS, sql("SELECT * FROM expected ORDER BY 1"));
    }
}
