/* What the probes say when PostgreSQL has no connection to spare. */
#include "tests/support/http.h"
#include "tests/support/managed.h"

static void tear_down(void)
{
    role_down();
    broker_down();
}

TestSuite(crowded, .init = broker_up, .fini = tear_down);

Test(crowded, readiness_blames_the_connection_limit_and_not_kafka)
{
    const char *role = given_login("");

    given_job("{'name': 'tick', 'steps': [{'name': 'tick', 'task': {'type': 'sql', 'sql': 'SELECT 1'}}]}");
    given_http_worker("--db", login_conninfo());
    sql(text_of("ALTER ROLE %s CONNECTION LIMIT 1", role));
    publish_json("launch", "{'job': 'tick'}");
    await(strstr(http_get("/readyz").body, "PostgreSQL, which has too many connections"));
    sql(text_of("ALTER ROLE %s CONNECTION LIMIT -1", role));
    await_query("SELECT status FROM tranche.batch_job_execution", "COMPLETED");
    await(http_get("/readyz").status == 200);
}
