/* Workers that die, freeze, come and go. */
#include "tests/support/trial.h"

#define OWNED "SELECT count(owner) FROM tranche.tranche_work"

TestSuite(takeover, .init = broker_up, .fini = broker_down);

static void kill_hard(Program *program)
{
    program_wait(program_signal(program, SIGKILL));
}

/* Returns the execution, once the worker is in the middle of its load. */
static int64_t load_until_midway(void)
{
    given_midway_barrier();
    int64_t id = submit("trial", "batch=1");

    await_barrier("midway");
    return id;
}

/* A job whose command notes each start in jobs/starts, and ends when jobs/go is there. */
static void given_command_job(const char *idempotent)
{
    given_file("jobs/starts", "");
    given_job(
        text_of("{'name': 'call', 'steps': [{'name': 'call', 'task': {'type': 'command', 'idempotent': %s,"
                " 'argv': ['sh', '-c', 'echo start >>starts; until test -e go; do sleep 0.05; done']}}]}",
                idempotent));
}

static int64_t start_command(void)
{
    int64_t id = submit("call");

    await(*file_text("jobs/starts"));
    return id;
}

static void assert_command_ends(int64_t id, const char *status, const char *starts)
{
    given_file("jobs/go", "");
    cr_assert_str_eq(context_string(await_execution(id), "status"), status);
    cr_assert_str_eq(file_text("jobs/starts"), starts);
}

Test(takeover, a_worker_frozen_within_a_copy_is_overtaken_and_writes_nothing_when_it_wakes)
{
    /* The one chunk is larger than the sockets' buffers, so the server is left waiting for the rest of it. */
    given_trial(.chunk = 1000, .name_bytes = 16000);
    sql("ALTER TABLE trees ADD PRIMARY KEY (batch, id)");
    given_barrier("early", "BEFORE INSERT ON trees FOR EACH ROW WHEN (NEW.id = 10)");
    barrier_close("early");
    Program *sleeper = start_worker("--lease", "2s");
    int64_t id = submit("trial", "batch=1");
    const char *backend = await_barrier("early");

    program_signal(sleeper, SIGSTOP);
    barrier_open("early");
    await_query(text_of("SELECT wait_event, left(query, 4) FROM pg_stat_activity WHERE pid = %s", backend),
                "ClientRead|COPY");
    start_worker();
    await_execution(id);
    program_signal(sleeper, SIGCONT);
    await_log(sleeper, "connecting again");
    assert_exit(0, program_signal(sleeper, SIGTERM));
    assert_undisturbed(id);
    assert_query(TAKEOVERS, "1");
}

Test(takeover, a_frozen_manager_holds_nobody_up)
{
    given_trial(.partitions = 2);
    given_barrier("aggregate", "AFTER UPDATE OF end_time ON tranche.batch_step_execution FOR EACH ROW "
                               "WHEN (NEW.step_name = 'load')");
    barrier_close("aggregate");
    /* Its lease outlasts the test, so nobody would end a transaction that it had open. */
    Program *manager = start_worker("--lease", "1h", "--sweep", "off");
    int64_t id = submit("trial", "batch=1");

    await_barrier("aggregate");
    program_signal(manager, SIGSTOP);
    barrier_open("aggregate");
    start_worker();
    await_execution(id);
    assert_exit(0, program_signal(program_signal(manager, SIGCONT), SIGTERM));
    assert_undisturbed(id);
}

Test(takeover, sigterm_commits_the_chunk_in_hand_and_hands_the_step_over)
{
    given_trial();
    Program *leaver = start_worker();
    int64_t id = load_until_midway();

    await_log(program_signal(leaver, SIGTERM), "ending");
    barrier_open("midway");
    assert_exit(0, leaver);
    assert_query("SELECT max(id) FROM trees WHERE batch = 1", "599");
    assert_query(OWNED, "0");
    start_worker();
    assert_undisturbed(id);
    assert_query(TAKEOVERS, "0");
}

Test(takeover, sigterm_hands_over_a_step_that_waits_for_another_database)
{
    g_setenv("TRANCHE_DB_AWAY", "host=/nowhere", TRUE);
    given_job("{'name': 'wait', 'steps': [{'name': 'wait', 'task': "
              "{'type': 'sql', 'connection': 'away', 'sql': 'SELECT'}}]}");
    Program *leaver = start_worker();

    submit("wait");
    assert_exit(0, program_signal(await_log(leaver, "waiting: connection"), SIGTERM));
    assert_query("SELECT owner, losses FROM tranche.tranche_work", "NULL|0");
}

Test(takeover, a_second_signal_ends_a_worker_at_once)
{
    given_trial();
    Program *leaver = start_worker();
    int64_t id = load_until_midway();

    await_log(program_signal(leaver, SIGTERM), "ending");
    assert_exit(128 + SIGTERM, program_signal(leaver, SIGTERM));
    barrier_open("midway");
    start_worker();
    assert_undisturbed(id);
}

Test(takeover, workers_join_and_leave_while_a_job_runs)
{
    given_trial(.partitions = 8, .chunk = 10);
    given_barrier("chunk", "AFTER INSERT ON trees FOR EACH STATEMENT");
    barrier_close("chunk");
    Program *senior = start_worker("--slots", "1");
    int64_t id = submit("trial", "batch=1");

    for (int round = 0; round < 3; round++) {
        Program *junior = start_worker("--slots", "1");

        await_query("SELECT count(*) FROM pg_stat_activity "
                    "WHERE datname = current_database() AND wait_event = 'advisory' AND query LIKE 'COPY%'",
                    "2");
        await_log(program_signal(senior, SIGTERM), "ending");
        barrier_let_through("chunk");
        assert_exit(0, senior);
        senior = junior;
    }
    barrier_open("chunk");
    assert_undisturbed(id);
    assert_query(TAKEOVERS, "0");
}

Test(takeover, ten_losses_without_progress_fail_the_step)
{
    given_trial();
    Program *worker = start_worker();
    int64_t id = load_until_midway();

    for (int losses = 1; losses < 10; losses++) {
        kill_hard(worker);
        worker = start_worker();
        await_query("SELECT losses FROM tranche.tranche_work WHERE owner IS NOT NULL", DB_LONG(losses));
    }
    kill_hard(worker);
    start_worker();
    assert_contains(context_string(await_execution(id), "exit_message"), "10 workers in a row were lost");
    barrier_open("midway");
    assert_ran_undisturbed(tranche("run", "trial", "batch=1", "--json"));
}

Test(takeover, steps_that_keep_losing_workers_are_kept_apart_but_wait_for_no_other)
{
    given_trial(.partitions = 2);
    given_command_job("false");
    sql("CREATE FUNCTION accuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.losses = 3; RETURN NEW; "
        "END';"
        "CREATE TRIGGER accuse BEFORE INSERT ON tranche.tranche_work FOR EACH ROW WHEN (NEW.phase = 'range') "
        "EXECUTE FUNCTION accuse()");
    given_barrier("chunk", "AFTER INSERT ON trees FOR EACH STATEMENT");
    barrier_close("chunk");
    start_worker("--slots", "4");
    start_command();
    int64_t id = submit("trial", "batch=1");

    await_barrier("chunk");
    assert_query(OWNED " WHERE phase = 'range'", "1");
    barrier_open("chunk");
    assert_undisturbed(id);
}

Test(takeover, a_claim_that_commits_after_its_slot_has_given_up_is_not_forgotten)
{
    given_trial();
    given_job("{'name': 'warm', 'steps': [{'name': 'warm', 'task': {'type': 'sql', 'sql': 'SELECT'}}]}");
    start_worker("--slots", "1");
    await_execution(submit("warm"));
    /* Work turns up as the idle slot's own, with no word of it in Kafka. */
    sql("CREATE FUNCTION claim() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN"
        "  SELECT worker_id, 0, nextval('tranche_epoch') INTO NEW.owner, NEW.slot, NEW.epoch"
        "  FROM tranche_worker WHERE serves; RETURN NEW; END $$;"
        "CREATE TRIGGER claim BEFORE INSERT ON tranche.tranche_work FOR EACH ROW EXECUTE FUNCTION claim();"
        "CREATE RULE lose AS ON INSERT TO tranche.tranche_outbox WHERE NEW.kind = 'assignment' DO INSTEAD "
        "NOTHING");
    assert_undisturbed(submit("trial", "batch=1"));
}

Test(takeover, a_command_is_not_run_again_after_its_worker_is_lost)
{
    given_command_job("false");
    Program *worker = start_worker();
    int64_t id = start_command();

    kill_hard(worker);
    start_worker();
    assert_contains(context_string(await_execution(id), "exit_message"), "its worker was lost");
    assert_command_ends(id, "FAILED", "start\n");
}

Test(takeover, an_idempotent_command_is_run_again)
{
    given_command_job("true");
    Program *worker = start_worker();
    int64_t id = start_command();

    kill_hard(worker);
    start_worker();
    assert_command_ends(id, "COMPLETED", "start\nstart\n");
}

static void await_sweep_by(const char *application)
{
    await_query(text_of("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() "
                        "AND application_name = '%s' AND query LIKE '%%.tranche_sweep(%%' AND state = 'idle' "
                        "AND query_start > '%s'",
                        application, sql("SELECT now()")),
                "1");
}

Test(takeover, a_worker_that_was_cut_off_itself_gives_the_others_time_to_come_back)
{
    static const char CUT[] = "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity "
                              "WHERE datname = current_database() AND application_name = '%s'";

    given_command_job("false");
    test_db();
    g_setenv("PGAPPNAME", "slow", TRUE);
    Program *slow = start_worker("--lease", "1h");
    int64_t id = start_command();

    g_setenv("PGAPPNAME", "quick", TRUE);
    Program *quick = start_worker("--lease", "1h");

    await_sweep_by("quick");
    program_signal(slow, SIGSTOP);
    sql(text_of(CUT, "quick"));
    sql(text_of(CUT, "slow"));
    await_log(quick, "the heartbeat goes on");
    await_sweep_by("quick");
    program_signal(slow, SIGCONT);
    assert_command_ends(id, "COMPLETED", "start\n");
}
