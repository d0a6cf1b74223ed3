/* Workers that do not all see the same files. */
#include "tests/support/cluster.h"

TestSuite(sight, .init = broker_up, .fini = broker_down);

/* A worker in a mount namespace of its own, in which ./local is empty. */
static Program *given_blind_worker(void)
{
    static const char hide[] = "mount -t tmpfs none local && exec \"$@\"";

    if (program_wait(start("unshare", "-rm", "sh", "-c", hide, "sh", "true"))->status != 0)
        cr_skip_test("mount namespaces are not permitted here");
    return await_log(start("unshare", "-rm", "sh", "-c", hide, "sh", TRANCHE_BINARY, "worker", "--data", ".",
                           "--slots", "4", "--lease", "2s"),
                     "ready for requests");
}

static void given_local_file(void)
{
    g_autoptr(GString) rows = g_string_new("id\n");

    for (int i = 1; i <= 400; i++)
        g_string_append_printf(rows, "%d\n", i);
    given_file("local/a.csv", rows->str);
    sql("CREATE TABLE trees (id int)");
    given_job("{'name': 'plant', 'parameters': {'file': {'type': 'file'}}, 'steps': ["
              " {'name': 'load', 'read': {'type': 'csv', 'path': '${file}'},"
              "  'write': {'type': 'table', 'table': 'trees'}, 'partitions': 4},"
              " {'name': 'look', 'task': {'type': 'command', 'argv': ['test', '-f', '${file}']}}]}");
}

Test(sight, work_goes_to_the_worker_that_sees_its_file)
{
    given_local_file();
    Program *blind = given_blind_worker();
    Program *seeing = given_worker("--slots", "1", "--topic-prefix", topic_name("unused"));

    /* Only the blind worker gets the request, and the assignments. */
    assert_ends(submit("plant", "file=local/a.csv"), "COMPLETED read=400 written=400 filtered=0 skipped=0");
    assert_contains(program_log(blind), "starts execution 1");
    await_log(blind, "a.csv cannot be seen from here, so this is left to another worker");
    assert_query("SELECT DISTINCT split_part(worker, ':', 2) FROM tranche.tranche_step",
                 text_of("%d", seeing->pid));

    assert_ends(submit("plant", "file=local/a.csv"), "NOOP read=0 written=0 filtered=0 skipped=0");
    const json_t *missing = await_execution(submit("plant", "file=local/b.csv"));

    cr_assert_str_eq(context_string(missing, "status"), "FAILED");
    assert_contains(kept(json_format(missing), g_free), "b.csv: no such file; no worker can see it");
}

Test(sight, partitions_fail_once_the_only_worker_that_saw_their_file_stays_away)
{
    given_local_file();
    sql("BEGIN; LOCK trees IN SHARE MODE");
    Program *seeing = given_worker("--slots", "1");

    publish_json("launch", "{'job': 'plant', 'parameters': {'file': 'local/a.csv'}}");
    await_query("SELECT count(*) > 0 FROM tranche.tranche_work WHERE phase = 'range'", "t");
    Program *blind = given_blind_worker();

    await_log(blind, "left to another worker");
    program_wait(program_signal(seeing, SIGKILL));
    sql("COMMIT");
    assert_contains(kept(json_format(await_execution(1)), g_free),
                    "a.csv: no such file; no worker can see it");
}
