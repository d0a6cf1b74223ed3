#include "tests/support/program.h"

TestSuite(init, .init = database_up, .fini = database_down);

#define TYPES                                                                                                \
    "SELECT string_agg(attname || ' ' || atttypid::regtype, ', ' ORDER BY attnum) FROM pg_attribute "        \
    "WHERE attrelid = 'new_trees'::regclass AND attnum > 0"

/* Only the last record shows that the codes are text. */
static const char *given_trees(void)
{
    g_autoptr(GString) content = g_string_new("Code;Planted On;Height\n");

    for (int i = 0; i < 12000; i++)
        g_string_append(content, "7;31.01.2026;1,5\n");
    return given_file("New Trees.csv",
                      g_string_append(content, "007;01.02.2026;12345678901234567,89\n")->str);
}

Test(init, the_table_and_the_job_load_the_whole_file)
{
    json_t *both = program_json(assert_exit(0, tranche("init", given_trees(), "--json")));

    sql(context_string(both, "sql"));
    assert_query(TYPES, "code text, planted_on date, height numeric");
    given_file("job.json", kept(json_format(json_object_get(both, "job")), g_free));
    assert_exit(0, tranche("run", "job.json", "file=New Trees.csv"));
    assert_query("SELECT * FROM new_trees WHERE code = '007'", "007|2026-02-01|12345678901234567.89");
    assert_contains(assert_exit(0, tranche("init", "New Trees.csv", "woods"))->out,
                    "CREATE TABLE \"woods\" (\n");
    assert_contains(assert_exit(1, tranche("init", given_file("empty.csv", "")))->err, "no columns to go by");
}

Test(init, import_creates_a_missing_table_and_keeps_one_that_is_there)
{
    assert_exit(0, tranche("import", given_trees(), "new_trees", "--create", "--ignore", "height"));
    assert_query(TYPES, "code text, planted_on date");
    assert_exit(3, tranche("import", "New Trees.csv", "new_trees", "--create", "--ignore", "height"));
    assert_exit(0, tranche("import", given_file("more.jsonl", "{\"code\":1}"), "new_trees", "--create"));
    assert_query("SELECT count(*) FROM new_trees", "12002");
}
