/* Every reader, writer, table mode and partitioner, killed in mid-run and run again, must end as
 * if left alone. */
#include "tests/support/barrier.h"
#include "tests/support/broker.h"
#include "tests/support/minio.h"

#include <signal.h>

#define CSV "'read': {'type': 'csv', 'path': 'in.csv'}"
#define QUERY(more) "'read': {'type': 'query', 'table': 'source'" more "}"
#define TABLE(more) ", 'write': {'type': 'table', 'table': 'target'" more "}"
#define TO_FILE(type, name) ", 'write': {'type': '" type "', 'path': 'out/" name "'}"
#define COLUMNS                                                                                              \
    "'columns': [{'name': 'id', 'width': 5}, {'name': 'bin', 'width': 3}, {'name': 'name', 'width': 99}]"

/* Whatever passes the gate waits while the test holds it: a range's third checkpoint, and a query's row
 * 500. So the kill comes with some chunks committed, and one written but not committed. */
#define ROW_GATE PASSES_BARRIER("gate")
static const char GATE[] = "BEFORE UPDATE ON tranche.batch_step_execution FOR EACH ROW"
                           " WHEN (NEW.write_count > 120 AND OLD.write_count < NEW.write_count)";

static const char SOURCE[] =
    "CREATE TABLE source AS SELECT id, nullif(id % 40, 0) AS bin, repeat(md5(id::text), 3) AS name"
    " FROM generate_series(1, 600) AS id;"
    "CREATE VIEW slow_source AS SELECT * FROM source WHERE CASE WHEN id = 500 THEN " ROW_GATE
    " ELSE true END;"
    "CREATE TABLE target (id int NOT NULL CHECK (id % 97 <> 0), bin int, name text)";

static void given_input(const char *name, const char *writer, const char *condition)
{
    const char *job =
        given_job(text_of("{'name': 'input', 'steps': [{'name': 'only', 'write': {'path': '%s', %s}, 'read':"
                          " {'type': 'query', 'sql': 'SELECT * FROM source WHERE %s'}}]}",
                          name, writer, condition));

    assert_exit(0, tranche("run", job, "--next"));
}

static void set_up(void)
{
    broker_up();
    sql(SOURCE);
    given_input("in.csv", "'type': 'csv'", "true");
    given_barrier("gate", GATE);
}

TestSuite(kill, .init = set_up, .fini = broker_down);

/* The statements' result in the database that holds the target. */
static const char *in_target(const char *statements)
{
    const char *other = g_getenv("TRANCHE_DB_OTHER");

    return other ? assert_exit(0, start("psql", "-XAt", other, "-c", statements))->out : sql(statements);
}

static const char *given_case(const char *step, const char *before)
{
    static int jobs;

    in_target(text_of("TRUNCATE target; %s", before));
    assert_exit(0, start("rm", "-rf", "jobs/out"));
    return given_job(
        text_of("{'name': 'job-%d', 'steps': [{'name': 'only', 'chunk': 50, 'skip': {'limit': 20}, %s}]}",
                ++jobs, step));
}

static const char *result_of(const char *job)
{
    const Program *run = assert_exit(0, tranche("run", job, "--json"));
    const char *files = "mkdir -p jobs/out; cd jobs/out; for f in $(ls -A); do echo $f; zstdcat -f $f; done";

    cr_assert_eq(context_long(program_json(run), "read", 0), 600, "%s", run->out);
    return text_of("%s\n%s\n%s", counts_of(program_json(run)),
                   in_target("SELECT * FROM target ORDER BY id, name"),
                   assert_exit(0, start("sh", "-ec", files))->out);
}

static bool waits_at_gate(Program *run)
{
    cr_assert(program_running(run), "it ended before the gate: %s", run->err);
    return *barrier_waiter("gate");
}

/* Returns the job, once its process and its connections are gone. */
static const char *killed(const char *job)
{
    barrier_close("gate");
    Program *run = start_tranche("run", job);

    await(waits_at_gate(run));
    program_wait(program_signal(run, SIGKILL));
    cr_assert_str_eq(program_wait(start("ls", "jobs/out"))->out, "", "a file showed early: %s",
                     file_text(job));
    barrier_open("gate");
    await_query("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
                " AND backend_type = 'client backend'",
                "1");
    return job;
}

static void assert_survives(const char *step, const char *before)
{
    const char *expected = result_of(given_case(step, before));
    const char *found = result_of(killed(given_case(step, before)));

    cr_assert(strcmp(found, expected) == 0, "%s\nexpected %.200s\nfound %.200s", step, expected, found);
}

#define assert_all_survive(before, ...)                                                                      \
    for (const char *const *step = (const char *const[]){__VA_ARGS__, NULL}; *step; step++)                  \
    assert_survives(*step, before)

Test(kill, file_readers)
{
    given_input("in.csv.gz", "'type': 'csv'", "true");
    given_input("in.jsonl.zst", "'type': 'jsonl'", "true");
    given_input("in.json", "'type': 'json'", "true");
    given_input("in.txt", "'type': 'fixed', " COLUMNS, "true");
    assert_all_survive("", CSV TABLE(""), "'read': {'type': 'csv', 'path': 'in.csv.gz'}" TABLE(""),
                       "'read': {'type': 'jsonl', 'path': 'in.jsonl.zst'}" TABLE(""),
                       "'read': {'type': 'json', 'path': 'in.json'}" TABLE(""),
                       "'read': {'type': 'fixed', 'path': 'in.txt', " COLUMNS "}" TABLE(""));
}

Test(kill, queries)
{
    assert_all_survive("", QUERY(", 'key': 'id'") TABLE(""), QUERY(", 'key': 'bin'") TABLE(""),
                       "'read': {'type': 'query', 'table': 'slow_source'}" TABLE(""),
                       "'read': {'type': 'query', 'table': 'slow_source'}" TO_FILE("csv", "a.csv"));
}

Test(kill, table_modes)
{
    sql("ALTER TABLE target ADD PRIMARY KEY (id)");
    assert_all_survive("INSERT INTO target VALUES (700, 0, 'old')", CSV TABLE(", 'atomic': true"),
                       CSV
                       ", 'write': {'type': 'sql', 'sql': 'INSERT INTO target VALUES (:id, :bin, :name)'}");
    assert_all_survive("INSERT INTO target VALUES (1, 0, 'old'), (400, 0, 'old'), (700, 0, 'old')",
                       CSV TABLE(", 'mode': 'upsert'"), CSV TABLE(", 'mode': 'ignore'"),
                       CSV TABLE(", 'mode': 'replace'"), CSV TABLE(", 'mode': 'sync'"));
}

Test(kill, file_writers)
{
    assert_all_survive(
        "", CSV TO_FILE("csv", "a.csv.zst"), QUERY(", 'key': 'id'") TO_FILE("jsonl", "a.jsonl"),
        CSV TO_FILE("json", "a.json"),
        CSV ", 'write': {'type': 'fixed', 'path': 'out/a', 'trailer': '{rows}', " COLUMNS "}",
        CSV ", 'write': [{'type': 'csv', 'path': 'out/a.csv'}, {'type': 'table', 'table': 'target'}]");
}

Test(kill, partitioners)
{
    given_input("in/1.csv", "'type': 'csv'", "id <= 350");
    given_input("in/2.csv", "'type': 'csv'", "id > 350");
    assert_all_survive("", CSV TABLE("") ", 'partitions': 3",
                       "'read': {'type': 'csv', 'path': 'in/*.csv', 'partition_by': 'file'}" TABLE(""),
                       QUERY(", 'key': 'bin'") TABLE("") ", 'partitions': 3",
                       QUERY(", 'key': 'id'") TO_FILE("json", "a.json") ", 'partitions': 3",
                       "'read': {'type': 'query', 'key': 'id', 'ranges': 'VALUES (0), (1)',"
                       " 'sql': 'SELECT * FROM source WHERE id % 2 = :column1'}" TO_FILE("csv", "a.csv"));
}

Test(kill, named_connections)
{
    g_setenv("TRANCHE_DB_OTHER", given_database("_other"), TRUE);
    in_target(SOURCE);
    assert_all_survive(
        "", CSV TABLE(", 'connection': 'other'"), CSV TABLE(", 'connection': 'other', 'mode': 'replace'"),
        QUERY(", 'key': 'id', 'connection': 'other'") TABLE(", 'connection': 'other'") ", 'partitions': 2");
}

Test(kill, buckets)
{
    const char *export = "'read': {'type': 'csv', 'path': 's3://pail/in.csv'}, 'partitions': 3,"
                         " 'write': {'type': 'csv', 'path': 's3://pail/out.csv'}";

    minio_start(NULL);
    minio_put("in.csv", "jobs/in.csv");
    assert_survives("'read': {'type': 'csv', 'path': 's3://pail/in.csv'}" TABLE(""), "");

    const char *job = killed(given_case(export, ""));

    cr_assert(!strstr(minio_keys(), "out.csv"), "the object showed early");
    result_of(job);
    cr_assert_str_eq(minio_keys(), "in.csv out.csv ");
    cr_assert_str_eq(minio_get("out.csv"), file_text("jobs/in.csv"));
}

/* The writer may repeat the chunk that was cut short, but no more than that. */
Test(kill, kafka)
{
    const char *read = "'read': {'type': 'kafka', 'topic': '%s'}" TABLE("");

    given_input("in.jsonl", "'type': 'jsonl'", "true");
    given_topic("in", 1);
    publish("in", file_text("jobs/in.jsonl"));
    assert_survives(text_of(read, topic_name("in")), "");

    result_of(killed(
        given_case(text_of(CSV ", 'write': {'type': 'kafka', 'topic': '%s'}", given_topic("out", 2)), "")));
    assert_exit(0, tranche("run", given_case(text_of(read, topic_name("out")), "")));
    assert_query("SELECT count(DISTINCT id), count(*) <= 650 FROM target", "594|t");
}
