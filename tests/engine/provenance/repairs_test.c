/* What is at the path of a job that failed: its file, the repair of that, or the next file. */
#include "tests/support/arrivals.h"
#include "tests/support/deliveries.h"

#include <stdio.h>
#include <unistd.h>

TestSuite(repairs, .init = deliveries_up, .fini = database_down);

Test(repairs, repair_under_another_name_resumes_the_instance)
{
    assert_exit(1, import_file(deliver_broken("a.csv")));

    Program *repaired = assert_exit(0, import_file(gzipped(deliver("fixed.csv", lines_of(1, 200)), "-1")));

    assert_counts(repaired, "read=200 written=200 filtered=0 skipped=0");
    cr_assert_eq(context_long(program_json(repaired), "instance_id", 0), 1);
    assert_query("SELECT count(*) FROM tranche.batch_job_instance", "1");
    assert_exit(3, tranche("restart", "1"));
    assert_exit(3, import_file("fixed.csv"));
    assert_exit(2, import_file("a.csv"));
    assert_all_rows(200);
}

Test(repairs, killed_run_is_resumed_under_another_name)
{
    gate_close_at(150);
    Program *run = start_tranche("import", deliver("a.csv", lines_of(1, 300)), "rows", "--chunk", "100");

    gate_await_arrival();
    program_signal(run, SIGKILL);
    gate_open();
    sql("SET search_path = public, tranche");
    await_query("SELECT count(*) FROM tranche.tranche_worker AS w WHERE tranche.tranche_lives(w)", "0");
    cr_assert_eq(rename("a.csv", "b.csv"), 0);

    assert_counts(assert_exit(0, import_file("b.csv")), "read=300 written=300 filtered=0 skipped=0");
    assert_all_rows(300);
}

Test(repairs, unrelated_file_under_the_name_of_a_failed_one_is_a_new_instance)
{
    assert_exit(1, import_file(deliver_broken("a.csv")));
    assert_counts(assert_exit(0, import_file(deliver("a.csv", lines_of(201, 300)))),
                  "read=100 written=100 filtered=0 skipped=0");

    assert_contains(assert_exit(2, tranche("restart", "1"))->err, "have changed since");
    assert_counts(assert_exit(0, import_file(deliver("a.csv", lines_of(1, 200)))),
                  "read=200 written=200 filtered=0 skipped=0");
    assert_all_rows(300);
}

Test(repairs, repaired_upsert_ends_as_a_clean_one)
{
    sql("ALTER TABLE rows ADD PRIMARY KEY (id), ALTER name TYPE int USING 0");
    deliver("a.csv", "1,bad\n1,2\n2,2\n3,bad\n");
    assert_exit(1,
                tranche("import", "a.csv", "rows", "--mode", "upsert", "--chunk", "1", "--skip-limit", "1"));
    deliver("a.csv", "1,1\n1,2\n2,2\n3,3\n");

    assert_counts(assert_exit(0, import_file("a.csv", "--mode", "upsert")),
                  "read=4 written=4 filtered=0 skipped=0");
    assert_query("SELECT name FROM rows ORDER BY id", "2\n2\n3");
}

Test(repairs, old_load_does_not_restart_over_a_newer_one)
{
    sql("ALTER TABLE rows ADD PRIMARY KEY (id)");
    deliver("monday.csv", "1,old\nx,bad\n2,old\n");
    assert_exit(1, tranche("import", "monday.csv", "rows", "--mode", "upsert", "--chunk", "1"));
    assert_exit(0, import_file(deliver("tuesday.csv", "1,new\n2,new\n"), "--mode", "upsert"));

    assert_contains(
        assert_exit(2, import_file(deliver("monday.csv", "1,old\n2,old\n"), "--mode", "upsert"))->err,
        "would put old data over new");
    assert_contains(assert_exit(2, tranche("restart", "1"))->err, "would put old data over new");
    assert_query("SELECT DISTINCT name FROM rows", "new");
}

Test(repairs, advice_for_an_old_load_keeps_the_answer_that_was_given)
{
    sql("ALTER TABLE rows ADD PRIMARY KEY (id)");
    assert_exit(1, import_file(deliver_broken("monday.csv"), "--mode", "upsert"));
    assert_exit(0, import_file(deliver("tuesday.csv", "1,new\n"), "--mode", "upsert"));
    sql("TRUNCATE rows");
    deliver("monday.csv", lines_of(1, 200));

    assert_contains(assert_exit(2, tranche("restart", "1", "--again"))->err,
                    "`tranche restart 3 --from-start --again`");
    assert_exit(0, tranche("restart", "3", "--from-start", "--again"));
    assert_all_rows(200);
}

Test(repairs, upserts_that_failed_in_turn_end_as_the_last_one)
{
    sql("ALTER TABLE rows ADD PRIMARY KEY (id)");
    deliver("monday.csv", "1,old\nx,bad\n2,old\n");
    deliver("tuesday.csv", "2,new\nx,bad\n1,new\n");
    assert_exit(1, tranche("import", "monday.csv", "rows", "--mode", "upsert", "--chunk", "1"));
    assert_exit(1, tranche("import", "tuesday.csv", "rows", "--mode", "upsert", "--chunk", "1"));
    assert_exit(0, import_file(deliver("monday.csv", "1,old\n2,old\n"), "--mode", "upsert"));

    assert_counts(assert_exit(0, import_file(deliver("tuesday.csv", "2,new\n1,new\n"), "--mode", "upsert")),
                  "read=2 written=2 filtered=0 skipped=0");
    assert_query("SELECT DISTINCT name FROM rows", "new");
}

Test(repairs, corrected_archive_is_unpacked_again)
{
    given_file_job("{'name': 'unpack', 'task': {'type': 'command', 'argv': ['tar', 'xf', '${file}', '-C', "
                   "'${file}.d']}}, " LOAD_STEP("${file}.d/rows.csv"));
    given_file("a.tar.d/other", "");
    assert_exit(0, program_wait(start("tar", "cf", "a.tar", deliver_broken("rows.csv"))));
    assert_exit(1, tranche("run", "j", "file=a.tar"));
    assert_exit(0, program_wait(start("tar", "cf", "a.tar", deliver("rows.csv", lines_of(1, 200)))));

    assert_counts(assert_exit(0, tranche("run", "j", "file=a.tar", "--json")),
                  "read=200 written=200 filtered=0 skipped=0");
    assert_exit(3, tranche("run", "j", "file=a.tar"));
    assert_all_rows(200);
}

static void fail_after_the_load(const char *last_step)
{
    given_file_job(text_of(LOAD_STEP("${file}") ", " LATER_STEP ", %s", last_step));
    assert_exit(1, tranche("run", "j", text_of("file=%s", deliver("a.csv", lines_of(1, 10)))));
    sql("CREATE TABLE later ()");
    deliver("a.csv", lines_of(11, 20));
}

Test(repairs, next_file_is_not_deleted_unloaded)
{
    fail_after_the_load("{'name': 'tidy', 'task': {'type': 'file', 'action': 'delete', 'path': '${file}'}}");

    assert_contains(assert_exit(0, tranche("restart", "1"))->err, "a.csv stays where it is");
    assert_all_rows(10);
    assert_exit(0, tranche("run", "j", "file=a.csv"));
    assert_all_rows(20);
    cr_assert_not(exists("a.csv"));
}

Test(repairs, next_file_is_not_given_to_a_command_unasked)
{
    fail_after_the_load("{'name': 'tidy', 'task': {'type': 'command', 'argv': ['rm', '${file}']}}");

    Program *refused = assert_exit(2, tranche("restart", "1"));

    assert_contains(refused->err, "has changed since step \"load\" loaded 10 rows from it");
    cr_assert(exists("a.csv"));
    assert_exit(0, follow_advice(refused->err, "--from-start"));
    assert_all_rows(20);
}

Test(repairs, next_file_loads_though_the_last_job_is_unfinished)
{
    fail_after_the_load("{'name': 'count', 'task': {'type': 'sql', 'sql': 'SELECT 1'}}");

    assert_exit(0, tranche("run", "j", "file=a.csv"));
    assert_exit(0, tranche("restart", "1"));
    assert_exit(3, tranche("run", "j", text_of("file=%s", deliver("b.csv", lines_of(1, 10)))));
    assert_all_rows(20);
}

Test(repairs, file_that_changes_while_it_loads_fails_the_step)
{
    given_rows(1000);
    gate_close_at(150);
    Program *run = start_tranche("import", "rows.csv", "rows", "--chunk", "100");

    gate_await_arrival();
    FILE *file = fopen("rows.csv", "a");

    cr_assert(file && fputs("1001,late\n", file) >= 0 && fclose(file) == 0);
    gate_open();

    assert_contains(assert_exit(1, run)->err, "changed");
    assert_exit(0, tranche("import", "rows.csv", "rows"));
    assert_all_rows(1001);
}

Test(repairs, damaged_archive_fails_its_step_and_loads_once_it_is_whole)
{
    given_file_job(
        "{'name': 'look', 'task': {'type': 'command', 'argv': ['test', '-f', '${file}']}}, " LOAD_STEP(
            "${file}"));
    cr_assert_eq(truncate(gzipped(deliver("a.csv", lines_of(1, 200)), "-1"), 50), 0);

    assert_contains(assert_exit(1, tranche("run", "j", "file=a.csv.gz"))->err, "step \"load\": ");
    assert_exit(0, tranche("run", "j", text_of("file=%s", gzipped("a.csv", "-1"))));
    assert_all_rows(200);
}

Test(repairs, repair_that_a_spreadsheet_saved_or_sorted_does_not_load_twice)
{
    g_autoptr(GString) broken = g_string_new(NULL);
    g_autoptr(GString) saved = g_string_new(NULL);
    g_autoptr(GString) sorted = g_string_new(NULL);

    for (int id = 1; id <= 500; id++) {
        g_string_append_printf(broken, "%s%04d,%d.50\n", id == 350 ? "x" : "", id, id);
        g_string_append_printf(saved, "%d,%d.5\n", id, id);
        g_string_append_printf(sorted, "%04d,%d.50\n", 501 - id, 501 - id);
    }
    assert_exit(1, import_file(deliver("a.csv", broken->str)));

    assert_refusal(import_file(deliver("a.csv", saved->str)),
                   "300 records were committed, and some have changed");
    assert_refusal(import_file(deliver("a.csv", sorted->str)), "repeats records");
    assert_all_rows(300);
}

Test(repairs, completed_task_that_is_renamed_does_not_run_again)
{
    given_job("{'name': 'j', 'steps': [{'name': 'merge', 'task': " SQL_TASK(
        "INSERT INTO rows VALUES (1)") "}, " LATER_STEP "]}");
    assert_exit(1, tranche("run", "j"));
    edit_file("jobs/j.json", "merge", "publish");
    sql("CREATE TABLE later ()");

    assert_exit(0, tranche("run", "j"));
    assert_all_rows(1);
}

Test(repairs, staged_load_goes_on_after_its_table_was_loosened)
{
    for (const char *const *mode = (const char *const[]){"sync", "replace", NULL}; *mode; mode++) {
        sql("DROP TABLE rows; CREATE TABLE rows (id smallint PRIMARY KEY, name varchar(7) NOT NULL)");
        const char *path =
            deliver(text_of("%s.csv", *mode), text_of("%s40000,%s name\n40001,\n", lines_of(1, 200), *mode));

        assert_exit(1, import_file(path, "--mode", *mode));
        sql("ALTER TABLE rows ALTER id TYPE bigint, ALTER name TYPE text, ALTER name DROP NOT NULL");

        assert_counts(assert_exit(0, import_file(path, "--mode", *mode)),
                      "read=202 written=202 filtered=0 skipped=0");
        assert_query("SELECT count(*), max(id) FROM rows", "202|40001");
    }
}
