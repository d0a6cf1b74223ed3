#include "tests/support/program.h"

static void set_up(void)
{
    database_up();
    sql("CREATE TABLE a (id int PRIMARY KEY, kind text); CREATE TABLE b (id int CHECK (id <> 4), kind text)");
    given_file("jobs/in.csv", "id,kind\n1,ash\n2,birch\n3,\n4,birch\nfive,ash\n6,cedar\n");
}

TestSuite(multi, .init = set_up, .fini = database_down);

static Program *run_with(const char *writer)
{
    return tranche("run",
                   given_job(text_of("{'name': 'job', 'steps': [{'name': 'only', 'skip': {'limit': 2},"
                                     " 'read': {'type': 'csv', 'path': 'in.csv'}, 'write': %s}]}",
                                     writer)),
                   "--json");
}

Test(multi, a_row_that_one_writer_rejects_goes_to_none)
{
    Program *run = run_with("[{'type': 'csv', 'path': 'out.csv'}, {'type': 'table', 'table': 'a'}, {'type': "
                            "'table', 'table': 'b'}]");

    assert_counts(assert_exit(0, run), "read=6 written=4 filtered=0 skipped=2");
    assert_query(
        "SELECT string_agg(id::text, '' ORDER BY id) FROM (TABLE a UNION ALL TABLE b) AS both_tables",
        "11223366");
    cr_assert_str_eq(file_text("jobs/out.csv"), "id,kind\n1,ash\n2,birch\n3,\n6,cedar\n");
}

Test(multi, a_field_chooses_the_writer_and_other_rows_are_filtered)
{
    Program *run = run_with("{'type': 'multi', 'writers': ["
                            "{'field': 'kind', 'values': ['ash', null], 'write': {'type': 'table', 'table': "
                            "'a', 'mode': 'sync'}},"
                            "{'field': 'kind', 'values': 'cedar', 'write': {'type': 'table', 'table': 'b', "
                            "'mode': 'replace'}}]}");

    assert_counts(assert_exit(0, run), "read=6 written=3 filtered=2 skipped=1");
    assert_query("SELECT id FROM a ORDER BY id", "1\n3");
    assert_query("SELECT id FROM b", "6");
}

Test(multi, otherwise_takes_what_no_field_chose)
{
    assert_exit(
        0,
        run_with(
            "{'type': 'multi', 'writers': [{'otherwise': true, 'write': {'type': 'csv', 'path': 'rest.csv'}},"
            "{'write': {'type': 'jsonl', 'path': 'all.jsonl'}},"
            "{'field': 'kind', 'values': ['ash', 'birch'], 'write': {'type': 'csv', 'path': "
            "'known.csv'}}]}"));
    cr_assert_str_eq(file_text("jobs/rest.csv"), "id,kind\n3,\n6,cedar\n");
    cr_assert_str_eq(file_text("jobs/known.csv"), "id,kind\n1,ash\n2,birch\n4,birch\nfive,ash\n");
}

Test(multi, a_restart_needs_the_same_writers)
{
    const char *job =
        "{'name': 'job', 'steps': [{'name': 'only', 'chunk': 2, 'skip': {'limit': %d},"
        " 'read': {'type': 'csv', 'path': 'in.csv'},"
        " 'write': [{'type': 'table', 'table': 'a'}, {'type': 'csv', 'path': 'out', 'delimiter': '%c'}]}]}";

    assert_exit(1, tranche("run", given_job(text_of(job, 0, ','))));
    assert_contains(assert_exit(2, tranche("run", given_job(text_of(job, 1, ';'))))->err,
                    "had other writers");
    assert_exit(0, tranche("run", given_job(text_of(job, 1, ','))));
    cr_assert_str_eq(file_text("jobs/out"), "id,kind\n1,ash\n2,birch\n3,\n4,birch\n6,cedar\n");
    assert_query("SELECT count(*) FROM a", "5");
}

Test(multi, writers_that_would_clash_are_refused)
{
    assert_contains(
        assert_exit(
            2, run_with(
                   "[{'type': 'table', 'table': 'a'}, {'type': 'table', 'table': 'b', 'connection': 'crm'}]"))
            ->err,
        "writers[1]: the writers share one transaction");
    assert_contains(
        assert_exit(2, run_with("[{'type': 'csv', 'path': 'out'}, {'type': 'jsonl', 'path': 'out'}]"))->err,
        "another writer has the path");
}
