/* A managed PostgreSQL: a role without superuser, with time-outs and a connection limit, a publication, and
 * PgBouncer. */
#include "tests/support/managed.h"
#include "tests/support/servers.h"
#include "tests/support/trial.h"

#define CSV "'read': {'type': 'csv', 'path': 'in.csv'}"
#define QUERY(table, more) "'read': {'type': 'query', 'table': '" table "'" more "}"
#define TABLE(more) ", 'write': {'type': 'table', 'table': 't#'" more "}"
#define TO_FILE(type) ", 'write': {'type': '" type "', 'path': 'out/#'}"
#define KEYED ", 'key': 'id'"
#define COMPLETED "SELECT count(*) FROM tranche.batch_job_execution WHERE status = 'COMPLETED'"

/* A # stands for the step's number. Its table t# has some rows, and is slow when it gets row 500. */
static const char *const STEPS[] = {
    CSV TABLE(""),
    CSV TABLE("") ", 'partitions': 3",
    CSV TABLE(", 'atomic': true"),
    CSV TABLE(", 'mode': 'upsert'"),
    CSV TABLE(", 'mode': 'upsert', 'atomic': true"),
    CSV TABLE(", 'mode': 'ignore'"),
    CSV TABLE(", 'mode': 'replace'"),
    CSV TABLE(", 'mode': 'sync'"),
    CSV TABLE(", 'connection': 'far'"),
    CSV TABLE(", 'connection': 'far', 'mode': 'sync'"),
    CSV ", 'write': {'type': 'sql', 'sql': 'INSERT INTO t# VALUES (:id, :name)'}",
    CSV TABLE("") ", 'process': [{'type': 'sql', 'sql': 'SELECT upper(:name::text) AS name'}]",
    CSV TO_FILE("json"),
    QUERY("source", KEYED) TABLE(""),
    QUERY("source", KEYED) TABLE("") ", 'partitions': 2",
    QUERY("slow_source", KEYED) TO_FILE("csv"),
    QUERY("slow_source", "") TABLE(""),
    "'task': {'type': 'command', 'argv': ['sh', '-c', 'sleep $PAUSE']}",
    "'task': {'type': 'sql', 'sql': 'SELECT pause(0.9); SELECT pause(0.9); SELECT pause(0.9); DELETE FROM "
    "t#'}",
    "'task': {'type': 'sql', 'transaction': false, 'sql': 'DELETE FROM t#; VACUUM t#'}",
};

static void managed_down(void)
{
    role_down();
    broker_down();
}

TestSuite(managed, .init = broker_up, .fini = managed_down);

static void given_steps(const char *role)
{
    sql(text_of("SET ROLE %s; CREATE FUNCTION pause(s float) RETURNS boolean LANGUAGE sql AS"
                "  $$ SELECT count(pg_sleep(s)) >= 0 WHERE current_user = '%s' $$;"
                "CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pause(2.5); "
                "RETURN NEW; END $$;"
                "CREATE TABLE source AS SELECT id, md5(id::text) AS name FROM generate_series(1, 600) AS id;"
                "CREATE VIEW slow_source AS SELECT * FROM source WHERE CASE WHEN id = 500 THEN pause(2.5) "
                "ELSE true END",
                role, role));
    given_file("jobs/in.csv",
               text_of("id,name\n%s\nnone,weed\n", sql("SELECT id || ',' || name FROM source ORDER BY id")));
    for (size_t i = 0; i < G_N_ELEMENTS(STEPS); i++) {
        g_autoptr(GString) step = g_string_new(STEPS[i]);

        g_string_replace(step, "#", text_of("%zu", i), 0);
        given_job(text_of("{'name': 'job%zu', 'steps': [{'name': 'only', 'retry': {'limit': 0}, %s%s}]}", i,
                          step->str,
                          strstr(step->str, "'read'") ? ", 'chunk': 100, 'skip': {'limit': 20}" : ""));
        sql(text_of("CREATE TABLE t%zu (id int PRIMARY KEY, name text);"
                    "CREATE TRIGGER slow BEFORE INSERT ON t%zu FOR EACH ROW WHEN (NEW.id = 500) EXECUTE "
                    "FUNCTION slow()",
                    i, i));
    }
    sql("RESET ROLE");
}

/* Has a worker run all the jobs at once, and returns what they leave. */
static const char *load_all(const char *conninfo, const char *schema)
{
    g_autoptr(GString) left = g_string_new(NULL);
    const char *count = text_of("%zu", G_N_ELEMENTS(STEPS));

    assert_exit(0, start("rm", "-rf", "jobs/out"));
    g_setenv("TRANCHE_DB_FAR", conninfo, TRUE);
    g_setenv("TRANCHE_SCHEMA", schema, TRUE);
    Program *worker = given_worker("--db", conninfo, "--slots", "10", "--topic-prefix", topic_name(schema));

    for (size_t i = 0; i < G_N_ELEMENTS(STEPS); i++) {
        sql(text_of("TRUNCATE t%zu; INSERT INTO t%zu VALUES (700, 'old')", i, i));
        if (strstr(STEPS[i], "'mode'"))
            sql(text_of("INSERT INTO t%zu VALUES (1, 'old'), (400, 'old')", i));
        publish_json(text_of("%s.launch", schema), text_of("{'job': 'job%zu'}", i));
    }
    await_query(text_of("SELECT count(end_time) FROM %s.batch_job_execution", schema), count);
    assert_query(
        text_of("SELECT exit_message FROM %s.batch_job_execution WHERE status <> 'COMPLETED'", schema), "");
    cr_assert(!strstr(program_log(worker), "PostgreSQL") && !strstr(program_log(worker), "SQLSTATE"), "%s",
              program_log(worker));
    assert_exit(0, program_wait(program_signal(worker, SIGTERM)));
    for (size_t i = 0; i < G_N_ELEMENTS(STEPS); i++)
        g_string_append(
            left,
            sql(text_of("SELECT count(*), md5(string_agg(t::text, '' ORDER BY id)) FROM t%zu AS t", i)));
    return text_of("%s %s %s", left->str, assert_exit(0, start("sh", "-ec", "cksum jobs/out/*"))->out,
                   sql(text_of("SELECT count(*) FROM %s.tranche_reject", schema)));
}

static void given_timeouts(const char *role)
{
    sql(text_of(
        "DO $$ DECLARE setting text; BEGIN FOR setting IN SELECT name FROM pg_settings WHERE name IN ("
        "'statement_timeout', 'lock_timeout', 'idle_session_timeout', 'transaction_timeout', "
        "'idle_in_transaction_session_timeout') LOOP EXECUTE format('ALTER ROLE %s SET %%s = 2000', "
        "setting); "
        "END LOOP; END $$",
        role));
}

Test(managed, jobs_of_every_kind_outlast_the_time_outs_and_leave_what_they_do_elsewhere)
{
    const char *role = given_login("");

    given_steps(role);
    g_setenv("PAUSE", "0", TRUE);
    const char *expected = load_all(g_getenv("TRANCHE_DB"), "plain");

    given_timeouts(role);
    sql("CREATE PUBLICATION everything FOR ALL TABLES");
    g_setenv("PAUSE", "2.5", TRUE);
    const char *pooled = given_pooler("pool_mode = session\ndefault_pool_size = 50");

    cr_assert_str_eq(load_all(pooled, "tranche"), expected);
    await_query("SELECT now() > max(end_time) AT TIME ZONE 'UTC' + '1 s' FROM tranche.batch_job_execution",
                "t");
    assert_exit(0, tranche("purge", "--older-than", "1s", "--db", pooled));
    assert_query("SELECT count(*) FROM tranche.tranche_reject", "0");
}

Test(managed, doctor_names_the_settings_that_still_matter_and_its_advice_works)
{
    static const char SLOW[] = "{'name': 'slow', 'steps': [{'name': 'slow', 'task': {'type': 'sql', "
                               "'sql': '%s SELECT pg_sleep(0.6)'}}]}";
    const char *role = given_login("CONNECTION LIMIT 9");

    given_timeouts(role);
    sql(text_of("ALTER ROLE %s SET statement_timeout = 500", role));
    const char *out = assert_exit(0, tranche("doctor", "--db", login_conninfo(), "--slots", "4"))->out;

    assert_contains(out, "statement_timeout is 500 ms");
    assert_contains(out, "lock_timeout is 2000 ms");
    assert_contains(out, "the role's connection limit is 9, so slots will take turns");
    cr_assert(!strstr(out, "idle_"), "%s", out);
    assert_contains(
        assert_exit(1, tranche("run", given_job(text_of(SLOW, "")), "--db", login_conninfo()))->err, "57014");
    assert_exit(
        0, tranche("run", given_job(text_of(SLOW, "SET statement_timeout = 0;")), "--db", login_conninfo()));
}

static void given_copy(const char *role)
{
    sql(text_of("CREATE TABLE copies (batch int, id int); GRANT ALL ON copies TO %s", role));
    given_job("{'name': 'copy', 'parameters': {'batch': {'type': 'long'}}, 'steps': [{'name': 'copy',"
              " 'read': {'type': 'query', 'key': 'id',"
              "          'sql': 'SELECT :batch::int AS batch, id FROM generate_series(1, 1000) AS id'},"
              " 'write': {'type': 'table', 'table': 'copies'}, 'partitions': 4, 'retry': {'limit': 0}}]}");
}

Test(managed, a_workers_slots_take_turns_under_a_connection_limit)
{
    given_copy(given_login("CONNECTION LIMIT 6"));
    given_worker("--db", login_conninfo(), "--slots", "6");
    for (int batch = 1; batch <= 6; batch++)
        publish_json("launch", text_of("{'job': 'copy', 'parameters': {'batch': %d}}", batch));
    await_query(COMPLETED, "6");
    assert_query("SELECT count(*), count(DISTINCT copies) FROM copies", "6000|6000");
}

Test(managed, a_runs_slots_take_turns_under_a_connection_limit)
{
    given_copy(given_login("CONNECTION LIMIT 3"));
    assert_exit(0, tranche("run", "copy", "batch=1", "--db", login_conninfo(), "--slots", "4"));
    assert_query("SELECT count(*), count(DISTINCT copies) FROM copies", "1000|1000");
}

Test(managed, slots_take_turns_in_a_small_pool)
{
    given_copy(given_login(""));
    assert_exit(0, tranche("run", "copy", "batch=1", "--slots", "4", "--db",
                           text_of("%s connect_timeout=2", given_pooler("default_pool_size = 3"))));
    assert_query("SELECT count(*), count(DISTINCT copies) FROM copies", "1000|1000");
}

static void private_postgres_up(void)
{
    folder_up();
    given_topic_prefix();
    server_start(SERVER_POSTGRES);
}

Test(pooled_outage, a_crash_behind_pgbouncer_fails_no_job, .init = private_postgres_up, .fini = folder_down)
{
    given_trial(.partitions = 2);
    given_midway_barrier();
    Program *worker = start_worker("--db", given_pooler("pool_mode = session\nserver_login_retry = 1"));
    int64_t id = submit("trial", "batch=1");

    await_barrier("midway");
    server_crash(SERVER_POSTGRES);
    cr_assert(!db_exec(test_db(), "SELECT", NULL));
    await_log(worker, "is waiting");
    server_start(SERVER_POSTGRES);
    assert_undisturbed(id);
}
