/* PostgreSQL and Kafka that go away, and messages that come again. */
#include "messaging/kafka_client.h"
#include "tests/support/servers.h"
#include "tests/support/trial.h"

static void private_postgres_up(void)
{
    folder_up();
    given_topic_prefix();
    server_start(SERVER_POSTGRES);
}

static void crash_postgres_midway(void)
{
    await_barrier("midway");
    server_crash(SERVER_POSTGRES);
    cr_assert(!db_exec(test_db(), "SELECT", NULL));
}

TestSuite(postgres_outage, .init = private_postgres_up, .fini = folder_down);
TestSuite(kafka_outage, .init = broker_up, .fini = broker_down);

Test(postgres_outage, costs_a_worker_neither_a_retry_nor_its_step)
{
    given_trial(.partitions = 2);
    given_midway_barrier();
    Program *worker = start_worker("--patience", "1s");
    int64_t id = submit("trial", "batch=1");

    crash_postgres_midway();
    await_log(worker, "a slot is waiting");
    server_start(SERVER_POSTGRES);
    assert_undisturbed(id);
    assert_query(TAKEOVERS, "0");
}

Test(postgres_outage, does_not_count_among_the_losses_of_a_step)
{
    given_trial();
    given_midway_barrier();
    Program *worker = start_worker("--lease", "3s");
    int64_t id = submit("trial", "batch=1");

    await_barrier("midway");
    sql("UPDATE tranche.tranche_work SET losses = 9");
    crash_postgres_midway();
    program_wait(program_signal(worker, SIGKILL));
    await_log(start_worker(), "the worker is waiting");
    server_start(SERVER_POSTGRES);
    assert_undisturbed(id);
}

Test(postgres_outage, is_waited_out_by_a_run_within_its_patience)
{
    given_trial(.partitions = 2);
    given_midway_barrier();
    Program *run = start_tranche("run", "trial", "batch=1", "--json", "--patience", "1h");

    crash_postgres_midway();
    await_log(run, "the run is waiting");
    server_start(SERVER_POSTGRES);
    assert_ran_undisturbed(run);
}

Test(postgres_outage, makes_a_run_give_up_and_the_same_command_resumes_it)
{
    given_trial(.partitions = 2);
    given_midway_barrier();
    Program *run = start_tranche("run", "trial", "batch=1", "--patience", "1s", "--lease", "1s");

    crash_postgres_midway();
    assert_contains(assert_exit(1, run)->err, "which the same command resumes");
    server_start(SERVER_POSTGRES);
    await_query("SELECT now() > pg_postmaster_start_time() + '1 s'", "t");
    assert_ran_undisturbed(tranche("run", "trial", "batch=1", "--json"));
}

Test(kafka_outage, lets_a_running_job_finish_though_its_worker_dies_and_loses_no_event)
{
    server_start(SERVER_KAFKA);
    given_trial(.partitions = 4);
    given_midway_barrier();
    Program *worker = start_worker("--slots", "1");
    int64_t id = submit("trial", "batch=1");

    await_barrier("midway");
    await_log(start_worker("--slots", "1"), "slots");
    server_crash(SERVER_KAFKA);
    program_wait(program_signal(worker, SIGKILL));
    barrier_open("midway");
    assert_undisturbed(id);
    server_start(SERVER_KAFKA);
    cr_assert_str_eq(outcome_of(json_object_get(await_message("events", "finished"), "json")), TRIAL_OUTCOME);
    assert_exit(3, tranche("submit", "trial", "batch=1", "--wait"));
}

static const char *const TOPICS[] = {"launch", "assignments", "results"};

/* Moves the workers' group back to offset 0, and ends each topic with a message that they will call dead. */
static void rewind_topics(void)
{
    const char *brokers = test_kafka()->brokers;
    g_autoptr(rd_kafka_topic_partition_list_t) starts = rd_kafka_topic_partition_list_new(1);
    rd_kafka_conf_t *conf = rd_kafka_conf_new();

    for (size_t i = 0; i < G_N_ELEMENTS(TOPICS); i++) {
        rd_kafka_topic_partition_list_add(starts, topic_name(TOPICS[i]), 0)->offset = 0;
        publish(TOPICS[i], text_of("end of %s\n", TOPICS[i]));
    }
    rd_kafka_conf_set(conf, "bootstrap.servers", brokers, NULL, 0);
    rd_kafka_conf_set(conf, "group.id", topic_name("workers"), NULL, 0);
    rd_kafka_t *member = rd_kafka_new(RD_KAFKA_CONSUMER, conf, NULL, 0);

    await(rd_kafka_commit(member, starts, 0) == RD_KAFKA_RESP_ERR_NO_ERROR);
    rd_kafka_destroy(member);
}

Test(kafka_outage, every_topic_replayed_from_its_start_changes_nothing)
{
    given_trial(.partitions = 2);
    given_job("{'name': 'fail', 'steps': [{'name': 'fail', 'task': {'type': 'sql', 'sql': 'SELECT 1/0'}}]}");
    for (size_t i = 0; i < G_N_ELEMENTS(TOPICS); i++)
        given_topic(TOPICS[i], 1);
    Program *worker = start_worker();

    /* Neither request has an id, and either would start something if it were new. */
    publish_json("launch", "{'job': 'trial', 'parameters': {'batch': 1}, 'again': true}");
    publish_json("launch", "{'job': 'fail'}");
    await_query("SELECT count(*) FROM tranche.tranche_execution WHERE stage = 'ended'", "3");
    assert_exit(0, program_signal(worker, SIGTERM));
    const char *history = tranche("history", "--json")->out;

    rewind_topics();
    start_worker();
    await(json_array_size(topic_messages("dead")) >= G_N_ELEMENTS(TOPICS));
    cr_assert_str_eq(tranche("history", "--json")->out, history);
    assert_undisturbed(2);
}

Test(kafka_outage, a_partition_may_outlast_the_poll_interval)
{
    given_trial(.partitions = 2);
    given_midway_barrier();
    given_file("kafka.properties", "session.timeout.ms=3000\nmax.poll.interval.ms=3000\n");
    Program *worker = start_worker("--slots", "1", "--kafka-config", "kafka.properties");
    int64_t id = submit("trial", "batch=1");

    await_query(text_of("SELECT now() > query_start + '4 s' FROM pg_stat_activity WHERE pid = %s",
                        await_barrier("midway")),
                "t");
    /* It still takes requests. */
    assert_exit(4, tranche("submit", "trial", "batch=1", "--wait"));
    barrier_open("midway");
    assert_undisturbed(id);
    assert_query(TAKEOVERS, "0");
    cr_assert(!strstr(program_log(worker), "max.poll"), "%s", program_log(worker));
}
