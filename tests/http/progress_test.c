#include "tests/support/rows.h"

static double progress_of(const Program *program)
{
    const json_t *step = json_array_get(json_object_get(program_json(program), "steps"), 0);

    return json_is_number(json_object_get(step, "progress"))
               ? json_number_value(json_object_get(step, "progress"))
               : -1;
}

/* Four files of 25 records of one length. The table takes those up to 70. */
static void given_four_files(void)
{
    database_up();
    sql(ROWS_TABLE "; ALTER TABLE rows ADD CONSTRAINT low CHECK (id <= 70)");
    for (int file = 0; file < 4; file++) {
        const char *text = "id,name\n";

        for (int id = file * 25 + 1; id <= file * 25 + 25; id++)
            text = text_of("%s%03d,row\n", text, id);
        given_file(text_of("in/%d.csv", file), text);
    }
}

TestSuite(progress, .init = given_four_files, .fini = database_down);

static Program *load_in(int partitions)
{
    const char *job = given_job(text_of(
        "{'name': 'load', 'steps': [{'name': 'load', 'chunk': 10, 'partitions': %d,"
        " 'read': {'type': 'csv', 'path': '../in/*.csv'}, 'write': {'type': 'table', 'table': 'rows'}}]}",
        partitions));

    return tranche("run", job, "--json");
}

static void check_progress_over_restarts(int partitions)
{
    cr_assert_float_eq(progress_of(assert_exit(1, load_in(partitions))), 0.7, 0.001);
    sql("ALTER TABLE rows DROP CONSTRAINT low, ADD CONSTRAINT high CHECK (id <= 95)");
    cr_assert_float_eq(progress_of(assert_exit(1, load_in(partitions))), 0.9, 0.001);
    sql("ALTER TABLE rows DROP CONSTRAINT high");
    cr_assert_eq(progress_of(assert_exit(0, load_in(partitions))), -1);
    assert_all_rows(100);
}

Test(progress, is_the_share_of_the_files_that_is_committed)
{
    check_progress_over_restarts(1);
}

Test(progress, covers_the_partitions_of_earlier_executions)
{
    check_progress_over_restarts(2);
}
