/* Targets that are more than one plain table, and the constraints of PostgreSQL 18. */
#include "tests/support/loading.h"

TestSuite(table_kinds, .init = database_up, .fini = database_down);

static void given_foreign_table(void)
{
    const PGconn *conn = db_conn(test_db());

    sql(text_of(
        "CREATE EXTENSION postgres_fdw; CREATE TABLE behind (id int);"
        "CREATE SERVER here FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '%s', port '%s', dbname '%s');"
        "CREATE USER MAPPING FOR CURRENT_USER SERVER here;"
        "CREATE FOREIGN TABLE far (id int) SERVER here OPTIONS (table_name 'behind')",
        PQhost(conn), PQport(conn), PQdb(conn)));
}

Test(table_kinds, rows_are_not_added_to_a_foreign_table)
{
    static const char *const writers[] = {"'table':'far'", "'table':'far','atomic':true", "'table':'parted'",
                                          "'table':'parted','mode':'ignore'", "'table':'seen'"};

    given_foreign_table();
    sql("CREATE TABLE parted (id int) PARTITION BY RANGE (id); ALTER TABLE parted ATTACH PARTITION far "
        "DEFAULT;"
        "CREATE VIEW seen AS TABLE parted");
    for (size_t i = 0; i < G_N_ELEMENTS(writers); i++) {
        Program *run = load("id\n1\n", writers[i]);

        assert_refused(2, run, "would go to foreign table far,");
        assert_contains(run->err, "set the writer's \"connection\"");
    }
    assert_query("TABLE behind", "");
    g_setenv("TRANCHE_DB_THERE", g_getenv("TRANCHE_DB"), TRUE);
    assert_exit(0, load_again("'table':'behind','connection':'there'"));
    assert_query("TABLE far", "1");
}

Test(table_kinds, a_foreign_table_can_be_replaced_and_synced)
{
    given_foreign_table();
    assert_exit(0, load("id\n1\n2\n", "'table':'far','mode':'replace'"));
    assert_effects(load("id\n2\n3\n", "'table':'far','mode':'sync','key':'id'"),
                   "inserted=1 updated=0 unchanged=1 deleted=1");
    assert_query("TABLE behind ORDER BY 1", "2\n3");
}

static void given_heirs(void)
{
    sql("CREATE TABLE t (id int PRIMARY KEY, v int); CREATE TABLE child (PRIMARY KEY (id)) INHERITS (t);"
        "CREATE TABLE grandchild () INHERITS (child); INSERT INTO t VALUES (1, 0);"
        "INSERT INTO child VALUES (2, 0), (3, 0); INSERT INTO grandchild VALUES (4, 0), (5, 0)");
}

Test(table_kinds, replace_and_sync_cover_the_tables_that_inherit)
{
    given_heirs();
    assert_effects(load("id,v\n2,2\n4,0\n6,6\n", "'mode':'sync'"),
                   "inserted=1 updated=1 unchanged=1 deleted=3");
    assert_query("SELECT tableoid::regclass, * FROM t ORDER BY id", "child|2|2\ngrandchild|4|0\nt|6|6");
    assert_effects(load("id,v\n2,9\n", "'mode':'replace'"), "inserted=1 updated=0 unchanged=0 deleted=3");
    assert_query("TABLE t", "2|9");
}

Test(table_kinds, an_upsert_does_not_double_the_keys_of_tables_that_inherit)
{
    given_heirs();
    assert_refused(2, load("id,v\n2,2\n", "'mode':'ignore'"), "other tables inherit from \"t\"");
    assert_refused(2, load("id,v\n1,1\n", "'mode':'upsert'"), "a view of SELECT * FROM ONLY public.\"t\"");
    sql("CREATE VIEW own AS SELECT * FROM ONLY t");
    assert_effects(load_again("'mode':'upsert','table':'own','key':'id'"),
                   "inserted=0 updated=1 unchanged=0 deleted=0");
}

Test(table_kinds, deleting_from_a_table_that_inherits_does_not_cascade_unasked)
{
    given_heirs();
    sql("CREATE TABLE notes (id int REFERENCES child ON DELETE CASCADE); INSERT INTO notes VALUES (3)");

    assert_refused(2, load("id,v\n1,1\n", "'mode':'replace'"), "table notes refers to it");
    assert_refused(1, load("id,v\n1,1\n", "'mode':'sync'"), "would cascade to table notes");
    assert_query("TABLE notes", "3");
}

static void need_version_18(void)
{
    if (PQserverVersion(db_conn(test_db())) < 180000)
        cr_skip_test("these constraints came with PostgreSQL 18");
}

Test(table_kinds, staging_passes_over_constraints_that_are_not_enforced)
{
    need_version_18();
    sql("CREATE TABLE p (id int PRIMARY KEY);"
        "CREATE TABLE t (id int PRIMARY KEY CHECK (id > 5) NOT ENFORCED, p int REFERENCES p NOT ENFORCED);"
        "CREATE TABLE c (t int REFERENCES t NOT ENFORCED)");

    assert_counts(assert_exit(0, load("id,p\n1,9\n", "'mode':'replace'")),
                  "read=1 written=1 filtered=0 skipped=0");
}

Test(table_kinds, staging_tests_periods_as_the_table_does)
{
    static const char CSV[] =
        "id,valid\n1,\"[2,4)\"\n1,\"[5,15)\"\n1,\"[3,5)\"\n1,\"[18,25)\"\n1,\"[0,2)\"\n";

    need_version_18();
    sql("CREATE EXTENSION btree_gist; CREATE TABLE p (id int, valid int4range, PRIMARY KEY (id, valid "
        "WITHOUT OVERLAPS));"
        "INSERT INTO p VALUES (1, '[0,10)'), (1, '[10,20)');"
        "CREATE TABLE t (valid int4range, id int, PRIMARY KEY (id, valid WITHOUT OVERLAPS),"
        " FOREIGN KEY (id, PERIOD valid) REFERENCES p); INSERT INTO t VALUES ('[0,1)', 1)");
    const char *rejects = rejects_of(load(CSV, "'atomic':true", .step = SKIPPING));

    assert_contains(rejects, "4: conflicting key value violates exclusion constraint \"t_pkey\"");
    assert_contains(rejects, "5: insert or update on table \"t\" violates foreign key");
    assert_contains(rejects, "6: conflicting key value violates exclusion constraint \"t_pkey\"");
    assert_query("SELECT valid FROM t ORDER BY 1", "[0,1)\n[2,4)\n[5,15)");
    assert_effects(load("id,valid\n1,\"[3,4)\"\n1,\"[16,17)\"\n", "'mode':'ignore','atomic':true"),
                   "inserted=1 updated=0 unchanged=1 deleted=0");
    assert_effects(load("id,valid\n1,\"[2,4)\"\n1,\"[5,17)\"\n", "'mode':'sync'"),
                   "inserted=1 updated=0 unchanged=1 deleted=3");
    assert_refused(2, load(CSV, "'mode':'upsert'"), "needs a unique index");
}
