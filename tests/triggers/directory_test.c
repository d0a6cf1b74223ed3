#include "tests/support/arrivals.h"

#include <stdio.h>

TestSuite(directory, .init = broker_up, .fini = broker_down);

static const char *here(const char *path)
{
    return kept(g_canonicalize_filename(path, NULL), g_free);
}

static void append(FILE *file, const char *text)
{
    cr_assert(fputs(text, file) >= 0 && fflush(file) == 0);
}

/* The one file that is being loaded. */
static const char *file_aside(void)
{
    return sql("SELECT location FROM tranche.tranche_arrival WHERE stage = 'open'");
}

Test(directory, the_same_name_loads_with_new_content_and_says_so_with_the_same)
{
    given_inbox_job("", "");
    Program *worker = given_worker();

    drop("März [1].csv", "id,name\n1,ash\n");
    await_put_away(1);
    drop("März [1].csv", "id,name\n2,birch\n");
    await_put_away(2);
    drop("März [1].csv", "id,name\n1,ash\n");
    await_put_away(3);

    assert_trees("1,2");
    cr_assert_str_eq(file_text("inbox/done/März [1].csv"), "id,name\n1,ash\n");
    cr_assert_str_eq(file_text("inbox/done/2/März [1].csv"), "id,name\n2,birch\n");
    cr_assert(exists("inbox/done/3/März [1].csv") && !exists("inbox/done/März [1].csv.reason.txt"));
    assert_contains(file_text("inbox/done/3/März [1].csv.reason.txt"),
                    "Nothing was loaded: already complete: execution 1 loaded this content");
    assert_contains(program_log(worker), "Nothing was loaded");
    assert_query("SELECT DISTINCT parameter_value FROM tranche.batch_job_execution_params "
                 "WHERE parameter_name = 'file'",
                 here("inbox/März [1].csv"));
}

Test(directory, an_upload_that_pauses_is_not_loaded_early_nor_one_that_was_cut_short_twice)
{
    given_inbox_job(", 'quiet': '50ms'", "");
    Program *worker = given_worker();
    FILE *upload = fopen("inbox/slow.csv", "we");

    append(upload, "id,name\n1,ash\n");
    await_log(worker, "slow.csv is not taken: it is still open for writing");
    append(upload, "2,birch\n");
    cr_assert_eq(fclose(upload), 0);
    await_put_away(1);
    assert_trees("1,2");

    write_in_place("inbox/cut.csv", "id,name\n3,cedar\n");
    await_put_away(2);
    write_in_place("inbox/cut.csv", "id,name\n3,cedar\n4,elm\n");
    await_put_away(3);
    assert_trees("1,2,3");
    assert_contains(file_text("inbox/failed/cut.csv.reason.txt"), "repeats records that execution 2 loaded");
}

Test(directory, a_failed_file_restarts_from_where_it_was_put_or_when_it_is_dropped_again)
{
    given_inbox_job("", ", 'chunk': 1");
    sql("ALTER TABLE trees ADD CONSTRAINT small CHECK (id < 3)");
    given_worker();

    drop("a.csv", "id,name\n1,ash\n2,birch\n3,cedar\nfour,elm\n");
    await_put_away(1);
    assert_contains(file_text("inbox/failed/a.csv.reason.txt"), text_of("%s:4: ", here("inbox/a.csv")));
    assert_contains(file_text("inbox/failed/a.csv.reason.txt"), "`tranche restart 1`");

    sql("ALTER TABLE trees DROP CONSTRAINT small");
    Program *restart = assert_exit(1, tranche("restart", "1", "--json"));

    cr_assert(!strstr(restart->out, "the input has changed"), "%s", restart->out);
    await_put_away(1);
    assert_contains(file_text("inbox/failed/a.csv.reason.txt"), "`tranche restart 2`");
    assert_trees("1,2,3");

    given_file("inbox/failed/a.csv", "id,name\n1,ash\n2,birch\n3,cedar\n4,elm\n");
    assert_exit(0, tranche("restart", "2"));
    await_put_away(1);
    assert_trees("1,2,3,4");
    cr_assert(exists("inbox/done/a.csv") && !exists("inbox/failed/a.csv"));
    cr_assert(!exists("inbox/failed/a.csv.reason.txt"));

    drop("b.csv", "id,name\n5,fir\nsix,gum\n");
    await_put_away(2);
    drop("b.csv", "id,name\n5,fir\n6,gum\n");
    await_put_away(3);
    assert_trees("1,2,3,4,5,6");
    cr_assert(exists("inbox/done/b.csv") && exists("inbox/failed/b.csv"));
}

Test(directory, a_file_waits_for_the_load_of_the_last_one_of_its_name)
{
    given_inbox_job("", "");
    given_gate(1);
    given_worker("--slots", "2");

    drop("a.csv", "id,name\n1,ash\n");
    await_barrier("gate");
    drop("a.csv", "id,name\n2,birch\n");
    await(!exists("inbox/a.csv"));
    drop("b.csv", "id,name\n3,cedar\n");
    await(exists("inbox/done/b.csv"));
    assert_trees("3");

    barrier_open("gate");
    await_put_away(3);
    assert_trees("1,2,3");
    cr_assert(!exists("inbox/failed"));
}

Test(directory, a_file_that_changes_after_it_was_read_is_not_done)
{
    given_inbox_job("", ", 'hooks': {'after': {'type': 'sql', 'sql': 'INSERT INTO trees VALUES (0)'}}");
    given_gate(0);
    given_worker();

    drop("a.csv", "id,name\n1,ash\n");
    await_barrier("gate");
    write_in_place(file_aside(), "id,name\n1,ash\n2,birch\n");
    barrier_open("gate");
    await_put_away(1);
    cr_assert(!exists("inbox/done/a.csv"));
    assert_contains(file_text("inbox/failed/a.csv.reason.txt"), "The file changed after execution 1");
}

Test(directory, a_file_that_changes_while_it_is_read_fails)
{
    given_inbox_job("", ", 'chunk': 1");
    given_gate(1);
    given_worker();

    drop("a.csv", "id,name\n1,ash\n2,birch\n");
    await_barrier("gate");
    write_in_place(file_aside(), "id,name\n1,ash\n2,birch\n3,cedar\n");
    barrier_open("gate");
    await_put_away(1);
    cr_assert(!exists("inbox/done/a.csv"));
    assert_contains(file_text("inbox/failed/a.csv.reason.txt"), "changed");
}

Test(directory, a_move_that_was_cut_off_at_any_point_is_finished)
{
    given_inbox_job("", "");
    given_file("inbox/done", "not a folder");
    Program *worker = given_worker();

    drop("before.csv", "id,name\n1,ash\n");
    drop("after.csv", "id,name\n2,birch\n");
    drop("blocked.csv", "id,name\n3,cedar\n");
    await_query("SELECT count(target) FROM tranche.tranche_arrival", "3");
    program_wait(program_signal(worker, SIGKILL));

    cr_assert_eq(remove("inbox/done"), 0);
    given_file("inbox/done/blocked.csv", "someone else's");
    cr_assert_eq(rename(sql("SELECT location FROM tranche.tranche_arrival WHERE path LIKE '%after.csv'"),
                        "inbox/done/after.csv"),
                 0);
    start_worker();
    await_put_away(3);
    assert_trees("1,2,3");
    cr_assert(exists("inbox/done/before.csv") && exists("inbox/done/after.csv"));
    cr_assert_str_eq(file_text("inbox/done/blocked.csv"), "someone else's");
    cr_assert_str_eq(
        file_text(sql("SELECT location FROM tranche.tranche_arrival WHERE path LIKE '%blocked.csv'")),
        "id,name\n3,cedar\n");
}

Test(directory, rows_and_rejects_name_the_inbox_and_commands_get_the_bytes)
{
    given_inbox_job(", 'marker': '{stem}.ok'",
                    ", 'skip': {'limit': 1}, 'process': {'type': 'set', 'field': 'name', 'value': '${file}'},"
                    " 'hooks': {'after': {'type': 'command', 'argv': ['mv', '${file}', '../moved.csv']}}");
    given_worker();

    write_in_place("inbox/a.csv", "id\n1\ntwo\n");
    write_in_place("inbox/a.ok", "");
    await_put_away(1);
    assert_ends(1, "COMPLETED WITH SKIPS read=2 written=1 filtered=0 skipped=1");
    assert_query("SELECT name FROM trees", here("inbox/a.csv"));
    assert_query("SELECT source FROM tranche.tranche_reject", here("inbox/a.csv"));
    cr_assert(exists("moved.csv") && !exists("inbox/a.ok"));
}

Test(directory, triggers_follow_the_job_file)
{
    given_inbox_job(", 'pattern': '*.txt'", "");
    given_worker();

    drop("a.csv", "id,name\n1,ash\n");
    drop("b.txt", "id,name\n2,birch\n");
    await_put_away(1);
    assert_trees("2");

    given_inbox_job(", 'pattern': '*.csv', 'quiet': '50ms', 'done': '../archive'", "");
    await(exists("archive/a.csv"));
    drop("c.txt", "id,name\n3,cedar\n");
    drop("d.csv", "id,name\n4,elm\n");
    await_put_away(3);
    assert_trees("1,2,4");
}

/* TRANCHE_TEST_FILES=1000 runs it at full size. */
Test(directory, each_file_is_loaded_and_put_away_once_while_workers_are_killed)
{
    const char *size = g_getenv("TRANCHE_TEST_FILES");
    int files = size ? (int)g_ascii_strtoll(size, NULL, 10) : 40;
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    Program *workers[3];
    int kills = 0;

    given_inbox_job(", 'quiet': '100ms'", ", 'chunk': 1");
    assert_exit(0, tranche("migrate"));
    for (int i = 0; i < 3; i++)
        workers[i] = start_worker("--slots", "2");
    for (int i = 1; i <= files; i++) {
        const char *content = text_of("id,name\n%d,ash\n%d,birch\n", i, -i);

        if (g_rand_boolean(random))
            drop(text_of("%d.csv", i), content);
        else
            write_in_place(text_of("inbox/%d.csv", i), content);
        if (g_rand_int_range(random, 0, 5) > 0)
            continue;
        int victim = g_rand_int_range(random, 0, 3);

        /* The kill comes while the last ten files or so are at all stages. */
        await_query(
            text_of("SELECT count(*) >= %d FROM tranche.tranche_arrival WHERE stage = 'done'", i - 10), "t");
        program_wait(program_signal(workers[victim], SIGKILL));
        workers[victim] = start_worker("--slots", "2");
        kills++;
    }
    await_put_away(files);

    assert_query("SELECT count(*), count(DISTINCT id) FROM trees", text_of("%d|%d", 2 * files, 2 * files));
    assert_query(
        "SELECT count(*), count(*) FILTER (WHERE exit_code = 'COMPLETED') FROM tranche.batch_job_execution",
        text_of("%d|%d", files, files));
    for (int i = 1; i <= files; i++)
        cr_assert_eq(remove(text_of("inbox/done/%d.csv", i)), 0, "file %d is not in done/", i);
    cr_assert_str_eq(program_wait(start("find", "inbox", "-type", "f"))->out, "");
    if (size)
        cr_log_warn("%d files, %d kills, %s takeovers", files, kills,
                    sql("SELECT sum(takeovers) FROM tranche.tranche_step"));
}

Test(directory, a_file_goes_by_the_path_that_it_was_delivered_to)
{
    given_inbox_job(
        "", ", 'skip': {'limit': 1}, 'process': [{'type': 'set', 'field': 'name', 'from': 'source'}]");
    Program *worker = given_worker();
    const char *path = here("inbox/a.csv");

    drop("a.csv", "Trees\n\nid,name\n1,ash\n\ntwo,birch\n");
    await_put_away(1);
    assert_query("SELECT name FROM trees", path);
    const char *told =
        text_of("%s%s%s", program_log(worker), tranche("status", "1")->out, tranche("rejects", "1")->out);

    assert_contains(told, text_of("%s:3: took this line as the header", path));
    assert_contains(told, text_of("%s: filtered 1 blank row", path));
    assert_contains(told, text_of("%s:6", path));
    cr_assert_null(strstr(told, ".tranche/"), "%s", told);
}
