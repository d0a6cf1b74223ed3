#include "tests/support/program.h"

TestSuite(check, .init = database_up, .fini = database_down);

#define RELATIONS "SELECT string_agg(relname, ',') FROM pg_class WHERE oid > 16383"

static const char *given_load(const char *earlier_steps, const char *more)
{
    return given_job(text_of(
        "{'name': 'load', 'parameters': {'file': {'type': 'file'}}, 'steps': [%s {'name': 'load',"
        "'read': {'type': 'csv', 'path': '${file}'}, 'process': [{'type': 'upper', 'fields': 'name'}], %s}]}",
        earlier_steps, more));
}

Test(check, previews_rows_and_leaves_nothing_behind)
{
    const char *job = given_load(
        "", "'skip': {'limit': 1}, 'write': {'type': 'table', 'table': 'trees', 'mode': 'replace'}");

    sql("CREATE TABLE trees (id int, name text)");
    given_file("trees.csv", "id,name\n1,ash\nx,elm\n\n3,\n");
    const char *out = assert_exit(0, tranche("check", job, "file=trees.csv"))->out;

    assert_contains(out,
                    "of all 4 records, 1 would be filtered and 1 rejected\nid  name\n1   ASH\n3   NULL\n");
    assert_contains(out, "trees.csv:3: column \"id\": \"x\" is not a");
    assert_query("SELECT count(*) FROM trees", "0");
    assert_query(RELATIONS " AND relkind = 'r'", "trees");

    given_file("worse.csv", "id,name\nx,ash\ny,elm\n");
    cr_assert(json_is_false(json_object_get(
        program_json(assert_exit(1, tranche("check", job, "file=worse.csv", "--json"))), "valid")));
    given_file("other.csv", "id,name,height\n");
    assert_contains(assert_exit(2, tranche("check", job, "file=other.csv"))->err,
                    "field \"height\" has no column");
}

Test(check, finds_a_missing_table_without_parameters)
{
    const char *job = given_load("", "'write': {'type': 'table', 'table': 'trees'}");

    assert_contains(assert_exit(2, tranche("check", job))->err, "\"trees\"");
    sql("CREATE TABLE trees (id int, name text)");
    assert_contains(assert_exit(0, tranche("check", job))->out,
                    "not previewed: steps[0].read.path: ${file} has no value");
}

Test(check, runs_no_task_and_allows_for_what_one_may_make)
{
    const char *job =
        given_load("{'name': 'make', 'task': {'type': 'sql', 'sql': 'CREATE TABLE trees (name text)'}},",
                   "'write': {'type': 'table', 'table': 'trees'}");

    assert_contains(assert_exit(0, tranche("check", job))->out, "it may need an earlier step");
    assert_query(RELATIONS, "NULL");
}

Test(check, writes_no_file)
{
    const char *job = given_load("", "'write': {'type': 'csv', 'path': '../out/trees.csv'}");

    given_file("out/kept", "");
    given_file("trees.csv", "name\nash\n");
    assert_contains(assert_exit(0, tranche("check", job, "file=trees.csv"))->out, "ASH");
    cr_assert_str_eq(program_wait(start("ls", "-A", "out"))->out, "kept\n");
}
