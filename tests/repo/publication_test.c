/* Settings of a database that Tranche must work under: a publication, and commits that do not wait. */
#include "tests/support/loading.h"

TestSuite(publication, .init = database_up, .fini = database_down);

#define FAR "'connection':'far'"

Test(publication, every_table_of_ours_has_a_replica_identity)
{
    sql("CREATE TABLE t (id int PRIMARY KEY)");
    g_setenv("TRANCHE_DB_FAR", g_getenv("TRANCHE_DB"), TRUE);
    assert_exit(0, load("id\n1\n", FAR));

    assert_query("SELECT to_regclass('tranche.tranche_remote') IS NOT NULL", "t");
    assert_query("SELECT relname FROM pg_class c WHERE relnamespace = 'tranche'::regnamespace "
                 "AND relkind = 'r' AND relreplident <> 'f' AND NOT EXISTS (SELECT FROM pg_index "
                 "WHERE indrelid = c.oid AND (indisprimary AND indimmediate OR indisreplident))",
                 "");
}

static void assert_all_works_under(const char *publication)
{
    static const char *const writers[] = {"'mode':'sync'", "'mode':'upsert','atomic':true",
                                          "'mode':'sync'," FAR};

    assert_exit(0, tranche("migrate"));
    g_setenv("TRANCHE_DB_FAR", g_getenv("TRANCHE_DB"), TRUE);
    sql(text_of("CREATE TABLE t (id int PRIMARY KEY, v int); CREATE PUBLICATION p FOR %s", publication));
    for (size_t i = 0; i < G_N_ELEMENTS(writers); i++) {
        assert_exit(0, load(text_of("id,v\n1,0\n1,%zu\n2,bad\n", i + 1), writers[i], .step = SKIPPING));
        assert_query("TABLE t", text_of("1|%zu", i + 1));
    }
    assert_exit(1, load("id,v\n2,bad\n3,3\n4,bad\n", .step = "'chunk':1,'skip':{'limit':1}"));
    given_file("in.csv", "id,v\n2,2\n3,3\n4,4\n");
    assert_exit(0, load_again(.step = "'chunk':1,'skip':{'limit':1}"));
    assert_query("SELECT count(*) FROM t", "4");
    assert_exit(0, tranche("import", given_file("more.csv", "id\n5\n"), "t"));
    assert_exit(0, tranche("purge", "--older-than", "1ms"));
    assert_query("SELECT count(*) FROM tranche.batch_job_execution_params", "0");
    assert_query("SELECT count(*) FROM tranche.tranche_reject", "0");
}

Test(publication, of_all_tables)
{
    assert_all_works_under("ALL TABLES");
}

Test(publication, of_whole_schemas)
{
    if (PQserverVersion(db_conn(test_db())) < 150000)
        cr_skip_test("PostgreSQL 15 brought publications of schemas");
    assert_all_works_under("TABLES IN SCHEMA tranche, public");
}

Test(publication, commits_are_synchronous_whatever_the_default)
{
    static const char *const defaults[][2] = {
        {"off", "on"}, {"local", "on"}, {"remote_apply", "remote_apply"}};

    sql("CREATE TABLE t (id int, setting text DEFAULT current_setting('synchronous_commit'))");
    g_setenv("TRANCHE_DB_FAR", g_getenv("TRANCHE_DB"), TRUE);
    for (size_t i = 0; i < G_N_ELEMENTS(defaults); i++) {
        sql(text_of("TRUNCATE t; ALTER DATABASE \"%s\" SET synchronous_commit = %s", PQdb(db_conn(test_db())),
                    defaults[i][0]));
        assert_exit(0, load("id\n1\n", NULL));
        assert_exit(0, load("id\n2\n", FAR));
        assert_query("SELECT setting, count(*) FROM t GROUP BY 1", text_of("%s|2", defaults[i][1]));
    }
}
