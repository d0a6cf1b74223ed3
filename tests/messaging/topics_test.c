#include "tests/support/cluster.h"

#include <unistd.h>

TestSuite(topics, .init = broker_up, .fini = broker_down);

Test(topics, a_worker_waits_for_a_broker_that_is_slow_to_learn_of_them)
{
    given_job("{'name': 'note', 'steps': [{'name': 'only', 'task': {'type': 'sql', 'sql': 'SELECT 1'}}]}");
    given_file("lagging", "");
    g_setenv("ASAN_OPTIONS", "abort_on_error=1:verify_asan_link_order=0", TRUE);
    g_setenv("LD_PRELOAD", TRANCHE_LAGGING_BROKER, TRUE);
    Program *worker = start_worker();

    g_unsetenv("LD_PRELOAD");
    await(!program_running(worker) || strstr(program_log(worker), " slots"));
    cr_assert(program_running(worker), "%s", program_log(worker));
    unlink("lagging");
    await_log(worker, "ready for requests");
    assert_exit(0, tranche("submit", "note", "--wait"));
}
