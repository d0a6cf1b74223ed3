/* Postponed work, in both ledgers. */
#include "engine/manager/control.h"
#include "engine/manager/launch.h"
#include "repo/memory/memory.h"
#include "repo/migrate.h"
#include "repo/presence.h"
#include "tests/support/program.h"

#define HOUR_MS 3600000

TestSuite(postpone, .init = database_up, .fini = database_down);

static Claim claim(Ledger *ledger, int64_t runner)
{
    Claim claimed;

    cr_assert(ledger->claim(ledger, &(Claimant){runner, "test", 0, runner, .pick_up = true}, &claimed, NULL));
    if (claimed.lease)
        kept(claimed.lease, (GDestroyNotify)lease_free);
    return claimed;
}

static Lease *given_lease(Ledger *ledger, int64_t runner, const char *name)
{
    g_autoptr(Job) job = job_load(
        given_job(text_of(
            "{'name': '%s', 'steps': [{'name': 'a', 'task': {'type': 'command', 'argv': ['true']}}]}", name)),
        NULL);
    Launched launched;

    cr_assert(launch(ledger, &(Launch){job, json_of("{}"), .runner = runner}, &launched, NULL));
    return claim(ledger, runner).lease;
}

static Status status_of(Ledger *ledger, int64_t execution_id)
{
    g_autoptr(JobState) state = ledger->load(ledger, &(JobKey){execution_id}, NULL);

    return state->execution.status;
}

static void check_waiting(Ledger *ledger, int64_t runner)
{
    Lease *lease = given_lease(ledger, runner, "waits");

    for (int turn = 1; turn <= 2; turn++) {
        cr_assert(ledger->postpone(ledger, lease, 20, "a twin", NULL));
        await((lease = claim(ledger, runner).lease));
        cr_assert_str_eq(lease->wait_reason, "a twin");
        cr_assert_geq(lease->waited_ms, turn * 20 - 1);
        cr_assert_eq(lease->losses + lease->takeovers, 0);
    }
    cr_assert(ledger->postpone(ledger, lease, HOUR_MS, "a server", NULL));
    Claim none = claim(ledger, runner);

    cr_assert_null(none.lease);
    cr_assert_eq(none.due_id, lease->work_id);
    cr_assert(none.due_ms > HOUR_MS / 2 && none.due_ms <= HOUR_MS);

    cr_assert(control_stop(ledger, lease->execution_id, NULL));
    cr_assert_eq(status_of(ledger, lease->execution_id), STATUS_STOPPED);
}

static void check_earlier_stop(Ledger *ledger, int64_t runner)
{
    const Lease *lease = given_lease(ledger, runner, "stops");

    cr_assert(control_stop(ledger, lease->execution_id, NULL));
    cr_assert(ledger->postpone(ledger, lease, HOUR_MS, "a server", NULL));
    lease = claim(ledger, runner).lease;
    cr_assert(lease && lease->stopping);
}

Test(postpone, work_waits_in_postgres_until_it_is_due_or_stopped)
{
    RepoSettings settings = {g_getenv("TRANCHE_DB"), "tranche", true, "batch_"};
    g_autoptr(Ledger) ledger = ledger_new_postgres(&settings);
    Presence presence = {0, "test", 1, false, HOUR_MS};

    cr_assert(migrate(ledger->repo, MIGRATE_EXPLICIT, NULL, NULL));
    json_decref(presence_beat(ledger->repo, &presence, NULL));
    check_waiting(ledger, presence.worker_id);
    check_earlier_stop(ledger, presence.worker_id);
}

Test(postpone, work_waits_in_memory_until_it_is_due_or_stopped)
{
    g_autoptr(Ledger) first = ledger_new_memory();
    g_autoptr(Ledger) second = ledger_new_memory();

    check_waiting(first, 1);
    check_earlier_stop(second, 1);
}
