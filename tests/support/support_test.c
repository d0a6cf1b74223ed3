/* Fault tests prove nothing unless the faults really happen. */
#include "tests/support/proxy.h"
#include "tests/support/servers.h"

TestSuite(faults_support, .init = database_up, .fini = database_down);

static Db *through_proxy(void)
{
    sql("CREATE TABLE trees (id int)");
    Db *db = db_open(proxy_start(), NULL);

    cr_assert(db);
    return db;
}

static bool plant(Db *db, Error **error)
{
    return db_exec(db, "BEGIN; INSERT INTO trees VALUES (1)", error) && db_exec(db, "COMMIT", error);
}

Test(faults_support, a_dropped_reply_is_committed_unknown_to_the_client)
{
    g_autoptr(Db) db = through_proxy();
    g_autoptr(Error) error = NULL;

    proxy_drop_reply_to("COMMIT", 2);
    cr_assert(plant(db, NULL) && !proxy_struck());
    cr_assert(!plant(db, &error) && proxy_struck());
    cr_assert(error_is(error, ERROR_DISCONNECTED));
    assert_query("SELECT count(*) FROM trees", "2");
}

Test(faults_support, a_request_that_is_cut_never_arrives)
{
    g_autoptr(Db) db = through_proxy();

    proxy_cut_before("COMMIT", 1);
    cr_assert(!plant(db, NULL));
    assert_query("SELECT count(*) FROM trees", "0");
}

Test(faults_support, a_frozen_connection_goes_on_when_thawed)
{
    g_autoptr(Db) db = through_proxy();

    proxy_freeze_after("INSERT", 1);
    cr_assert(PQsendQuery(db_conn(db), "INSERT INTO trees VALUES (1)"));
    await_query("SELECT count(*) FROM trees", "1");
    cr_assert(PQconsumeInput(db_conn(db)) && PQisBusy(db_conn(db)));
    proxy_thaw();
    cr_assert(db_exec(db, "SELECT", NULL));

    proxy_freeze_before("INSERT", 1);
    cr_assert(PQsendQuery(db_conn(db), "INSERT INTO trees VALUES (2)"));
    await(proxy_struck());
    assert_query("SELECT count(*) FROM trees", "1");
    proxy_thaw();
    await_query("SELECT count(*) FROM trees", "2");
}

Test(faults_support, a_crashed_postgres_comes_back_with_its_data)
{
    server_start(SERVER_POSTGRES);
    sql("CREATE TABLE trees AS SELECT 7 AS id");
    server_crash(SERVER_POSTGRES);
    cr_assert(!db_exec(test_db(), "SELECT", NULL));
    server_start(SERVER_POSTGRES);
    assert_query("SELECT id, current_setting('fsync') FROM trees", "7|on");
}
