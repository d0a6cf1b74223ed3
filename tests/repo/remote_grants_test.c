/* A role that may write a table in another database, but not keep checkpoints there. */
#include "tests/support/managed.h"

static void tear_down(void)
{
    role_down();
    database_down();
}

TestSuite(remote_grants, .init = database_up, .fini = tear_down);

Test(remote_grants, the_error_names_the_connection_and_grants_that_work)
{
    const char *role = given_login("");
    const char *repository = given_database("repository");

    sql(text_of("CREATE SCHEMA tranche; CREATE TABLE trees (id int); GRANT ALL ON trees TO %s", role));
    g_setenv("TRANCHE_DB_FAR", login_conninfo(), TRUE);
    given_file("jobs/trees.csv", "id\n1\n");
    given_job("{'name': 'load', 'steps': [{'name': 'load', 'read': {'type': 'csv', 'path': 'trees.csv'},"
              " 'write': {'type': 'table', 'connection': 'far', 'table': 'trees'}}]}");
    const char *message = context_string(
        program_json(assert_exit(1, tranche("run", "load", "--db", repository, "--json"))), "exit_message");

    assert_contains(message, "connection \"far\": permission denied for schema tranche");
    assert_contains(message, "run there: CREATE SCHEMA");
    sql(strstr(message, "CREATE SCHEMA"));
    assert_exit(0, tranche("run", "load", "--db", repository));
    assert_query("SELECT id FROM trees", "1");
}
