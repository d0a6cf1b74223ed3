#include "tests/support/trial.h"

static const char JOB[] =
    "{'name': 'trial', 'parameters': {'batch': {'type': 'long'}, 'file': {'type': 'file', 'default': "
    "'../trees.csv'}},"
    " 'steps': ["
    "  {'name': 'load', 'read': {'type': 'csv', 'path': '${file}'},"
    "   'process': [{'type': 'filter', 'field': 'name', 'when': 'blank'},"
    "               {'type': 'set', 'field': 'batch', 'value': '${batch}'}],"
    "   'write': {%s %s 'type': 'table', 'table': 'trees'},"
    "   'chunk': %d, 'partitions': %d, 'skip': {'limit': 10}, 'retry': {'limit': 0}},"
    "  {'name': 'tally', 'retry': {'limit': 0}, 'task': {%s 'type': 'sql', 'sql':"
    "   'INSERT INTO tally SELECT :batch::int, count(*) FROM trees WHERE batch = :batch::int'}}]}";

static const char *repository;

static void given_trees(int name_bytes)
{
    g_autoptr(GString) text = g_string_new("id,name\n");

    for (int id = 1; id <= 1000; id++) {
        if (id % 100 == 0)
            g_string_append(text, "none,weed\n");
        else if (id % 50 == 25)
            g_string_append_printf(text, "%d,\n", id);
        else
            g_string_append_printf(text, "%d,\"silver\nbirch %0*d\"\n", id, name_bytes, id);
    }
    given_file("trees.csv", text->str);
}

void trial_prepare(Trial trial)
{
    const char *connection = trial.repository ? "'connection': 'far'," : "";

    repository = trial.repository ? trial.repository : g_getenv("TRANCHE_DB");
    g_setenv("TRANCHE_DB_FAR", g_getenv("TRANCHE_DB"), TRUE);
    given_trees(trial.name_bytes);
    given_job(text_of(JOB, connection, trial.table ? trial.table : "", trial.chunk ? trial.chunk : 100,
                      MAX(trial.partitions, 1), connection));
    sql("CREATE TABLE trees (batch int, id int, name text); CREATE INDEX ON trees (batch);"
        "CREATE TABLE tally (batch int, trees int)");
    assert_counts(assert_exit(0, tranche("run", "trial", "batch=0", "--json", "--db", repository)),
                  TRIAL_COUNTS);
}

void given_midway_barrier(void)
{
    given_barrier("midway", "BEFORE INSERT ON trees FOR EACH ROW WHEN (NEW.id = 551)");
    barrier_close("midway");
}

void assert_batches(int last)
{
    const char *expected = text_of("%d|1", last + 1);

    assert_query(
        "SELECT count(*), count(DISTINCT content) FROM ("
        "  SELECT md5(string_agg(id || name, ',' ORDER BY id)) AS content FROM trees GROUP BY batch) AS b",
        expected);
    assert_query("SELECT count(*), count(DISTINCT trees) FROM tally", expected);
    assert_query("SELECT count(DISTINCT batch), count(DISTINCT trees) FROM tally", expected);
}

static void assert_summary(const json_t *summary)
{
    const char *id = text_of("%s", DB_LONG(context_long(summary, "execution_id", 0)));

    cr_assert(strcmp(outcome_of(summary), TRIAL_OUTCOME) == 0, "%s",
              (char *)kept(json_format(summary), g_free));
    cr_assert_str_eq(effects_of(summary), "inserted=970 updated=0 unchanged=0 deleted=0");
    assert_batches(1);
    cr_assert_str_eq(assert_exit(0, tranche("rejects", id, "--json", "--db", repository))->out,
                     assert_exit(0, tranche("rejects", "1", "--json", "--db", repository))->out);
}

void assert_undisturbed(int64_t execution_id)
{
    assert_summary(await_execution(execution_id));
}

void assert_ran_undisturbed(Program *program)
{
    assert_summary(program_json(assert_exit(0, program)));
}
