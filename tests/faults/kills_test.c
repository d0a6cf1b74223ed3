/* Kills and freezes workers at random, in every phase of their jobs. scripts/faults runs this at length. */
#include "tests/support/trial.h"

#define WORKERS 3
#define JOBS_AT_ONCE 2
#define KILLS_PER_FREEZE 100
#define LONGEST_PAUSE_US 100000

/* A kill in a phase is of a worker that is seen waiting at that phase's barrier. */
static const struct {
    const char *name, *event;
} PHASES[] = {
    {"chunk", "AFTER INSERT ON trees FOR EACH STATEMENT"},
    {"launch", "AFTER INSERT ON tranche.tranche_request FOR EACH ROW"},
    {"claim", "AFTER UPDATE OF epoch ON tranche.tranche_work FOR EACH ROW WHEN (NEW.epoch IS NOT NULL)"},
    {"split", "AFTER INSERT ON tranche.tranche_load FOR EACH ROW"},
    {"commit", "AFTER UPDATE OF serial ON tranche.tranche_step FOR EACH ROW"},
    {"report", "AFTER INSERT ON tranche.tranche_outbox FOR EACH ROW WHEN (NEW.kind = 'result')"},
    {"relay", "AFTER DELETE ON tranche.tranche_outbox FOR EACH ROW"},
    {"aggregate",
     "AFTER UPDATE OF end_time ON tranche.batch_step_execution FOR EACH ROW WHEN (NEW.step_name = 'load')"},
    {"task", "AFTER INSERT ON tally FOR EACH ROW"},
    {"anywhere", NULL},
};

enum {
    PHASE_COUNT = G_N_ELEMENTS(PHASES)
};

typedef struct {
    GRand *chance;
    KafkaProducer *producer;
    Program *workers[WORKERS];
    int jobs;
    int hits[PHASE_COUNT];
    GArray *after_kill_us, *after_freeze_us; /* until all of the victim's steps ran again */
} Ordeal;

static void hire(Ordeal *ordeal, int worker)
{
    g_setenv("PGAPPNAME", DB_LONG(worker), TRUE);
    ordeal->workers[worker] = start_worker("--slots", "8", "--kafka-config", "kafka.properties");
}

static void launch_job(Ordeal *ordeal)
{
    const char *request = text_of("{\"job\": \"trial\", \"parameters\": {\"batch\": %d}}", ++ordeal->jobs);
    const KafkaMessage message = {topic_name("launch"), .value = kafka_text(request)};

    cr_assert(kafka_send(ordeal->producer, &message, NULL) && kafka_flush(ordeal->producer, 60000, NULL));
}

static int unfinished_jobs(const Ordeal *ordeal)
{
    const char *ended =
        sql("SELECT count(*) FROM tranche.tranche_execution WHERE runner = 0 AND stage = 'ended'");

    return ordeal->jobs - (int)g_ascii_strtoll(ended, NULL, 10);
}

/* Keeps jobs coming, and returns the backend that waits at the barrier, or "". */
static const char *feed_barrier(Ordeal *ordeal, const char *barrier)
{
    const char *backend = barrier_waiter(barrier);

    if (!*backend && unfinished_jobs(ordeal) < JOBS_AT_ONCE)
        launch_job(ordeal);
    return backend;
}

/* Closes the barrier, and returns the first worker that comes to it. */
static int catch_worker(Ordeal *ordeal, const char *barrier, const char **backend)
{
    const char *worker;

    barrier_close(barrier);
    await(*(*backend = feed_barrier(ordeal, barrier)) &&
          *(worker = sql(text_of("SELECT application_name FROM pg_stat_activity WHERE pid = %s", *backend))));
    return (int)g_ascii_strtoll(worker, NULL, 10);
}

static const char *work_of(const Program *worker)
{
    return sql(text_of("SELECT string_agg(format('(%%s, %%s)', work_id, epoch), ',') "
                       "FROM tranche.tranche_work JOIN tranche.tranche_worker ON worker_id = owner "
                       "WHERE name LIKE '%%:%d' HAVING count(*) > 0",
                       worker->pid));
}

static void await_takeover(const char *work, int64_t since_us, GArray *delays_us)
{
    if (!*work)
        return;
    await_query(text_of("SELECT count(*) FROM tranche.tranche_work AS w JOIN (VALUES %s) AS lost (id, epoch) "
                        "ON id = work_id AND coalesce(w.epoch, lost.epoch) = lost.epoch",
                        work),
                "0");
    int64_t delay_us = g_get_monotonic_time() - since_us;

    g_array_append_val(delays_us, delay_us);
}

static void kill_in(Ordeal *ordeal, int phase)
{
    const char *barrier = PHASES[phase].event ? PHASES[phase].name : NULL;
    const char *backend = NULL;
    int victim = g_rand_int_range(ordeal->chance, 0, WORKERS);
    bool statement_is_lost = g_rand_boolean(ordeal->chance);

    g_usleep(g_rand_int_range(ordeal->chance, 0, LONGEST_PAUSE_US));
    if (barrier)
        victim = catch_worker(ordeal, barrier, &backend);
    const char *work = work_of(ordeal->workers[victim]);
    int64_t killed_us = g_get_monotonic_time();

    assert_exit(128 + SIGKILL, program_signal(ordeal->workers[victim], SIGKILL));
    /* Otherwise the server carries the statement out, and commits it if the COMMIT came along. */
    if (barrier && statement_is_lost)
        sql(text_of("SELECT pg_terminate_backend(%s)", backend));
    if (barrier)
        barrier_open(barrier);
    ordeal->hits[phase]++;
    hire(ordeal, victim);
    await_takeover(work, killed_us, ordeal->after_kill_us);
}

static void freeze_in(Ordeal *ordeal, const char *barrier)
{
    const char *backend;
    Program *victim = ordeal->workers[catch_worker(ordeal, barrier, &backend)];
    const char *work = work_of(victim);
    int64_t frozen_us = g_get_monotonic_time();

    program_signal(victim, SIGSTOP);
    barrier_open(barrier);
    await_takeover(work, frozen_us, ordeal->after_freeze_us);
    program_signal(victim, SIGCONT);
}

/* Each round has every phase once, in an order of its own. */
static void kill_often(Ordeal *ordeal, int kills)
{
    for (int kill = 0; kill < kills;) {
        int phase = g_rand_int_range(ordeal->chance, 0, PHASE_COUNT);

        if (ordeal->hits[phase] == kill / PHASE_COUNT) {
            kill_in(ordeal, phase);
            kill++;
        }
    }
}

static int compare_delays(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

static void report_delays(GString *report, const char *fate, GArray *delays_us)
{
    if (delays_us->len == 0)
        return;
    g_array_sort(delays_us, compare_delays);
    int64_t median_us = g_array_index(delays_us, int64_t, delays_us->len / 2);
    int64_t worst_us = g_array_index(delays_us, int64_t, delays_us->len - 1);

    g_string_append_printf(
        report, "%u %s workers had steps, which ran again after %.2f s (median), %.2f s at worst\n",
        delays_us->len, fate, (double)median_us / G_USEC_PER_SEC, (double)worst_us / G_USEC_PER_SEC);
}

static void write_report(const Ordeal *ordeal, const char *path)
{
    g_autoptr(GString) report = g_string_new("kills:");

    for (int phase = 0; phase < PHASE_COUNT; phase++)
        g_string_append_printf(report, "%s %s %d", phase ? "," : "", PHASES[phase].name, ordeal->hits[phase]);
    g_string_append_printf(report, "\n%d jobs, with %s takeovers, each left what an undisturbed load does\n",
                           ordeal->jobs, sql(TAKEOVERS));
    report_delays(report, "killed", ordeal->after_kill_us);
    report_delays(report, "frozen", ordeal->after_freeze_us);
    given_file(path, report->str);
}

static void assert_all_undisturbed(const Ordeal *ordeal)
{
    g_autoptr(GHashTable) finished = g_hash_table_new(g_str_hash, g_str_equal);
    size_t index;
    json_t *message;

    await(unfinished_jobs(ordeal) == 0);
    await_query("SELECT (SELECT count(*) FROM tranche.tranche_outbox), count(*) FROM tranche.tranche_work",
                "0|0");
    const json_t *events = topic_messages("events");

    json_array_foreach (events, index, message) {
        const json_t *event = json_object_get(message, "json");

        if (strcmp(context_string(event, "event"), "accepted") == 0)
            continue;
        cr_assert(strcmp(outcome_of(event), TRIAL_OUTCOME) == 0, "%s", context_string(message, "value"));
        g_hash_table_add(finished, (void *)context_string(event, "request_id"));
    }
    cr_assert_eq((int)g_hash_table_size(finished), ordeal->jobs);
    assert_batches(ordeal->jobs);
    assert_query("SELECT count(*) / 10.0 = count(DISTINCT load_id) FROM tranche.tranche_reject", "t");
}

Test(kills, in_every_phase_lose_nothing_and_double_nothing, .init = broker_up, .fini = broker_down)
{
    int kills = test_setting("TRANCHE_TEST_KILLS", PHASE_COUNT);
    g_autoptr(GRand) chance = g_rand_new_with_seed(test_setting("TRANCHE_TEST_SEED", 1));
    g_autoptr(GArray) after_kill_us = g_array_new(FALSE, FALSE, sizeof(int64_t));
    g_autoptr(GArray) after_freeze_us = g_array_new(FALSE, FALSE, sizeof(int64_t));
    g_autoptr(KafkaProducer) producer =
        kafka_producer_open(test_kafka(), (const char *[]){given_topic("launch", 6), NULL}, NULL);
    Ordeal ordeal = {chance, producer, .after_kill_us = after_kill_us, .after_freeze_us = after_freeze_us};

    cr_assert(producer);
    given_trial(.partitions = 4, .chunk = 50);
    for (int phase = 0; PHASES[phase].event; phase++)
        given_barrier(PHASES[phase].name, PHASES[phase].event);
    /* New requests wait until Kafka has given a dead member up; takeovers do not. */
    given_file("kafka.properties", "session.timeout.ms=1000\nheartbeat.interval.ms=200\n");
    for (int worker = 0; worker < WORKERS; worker++)
        hire(&ordeal, worker);

    kill_often(&ordeal, kills);
    for (int freeze = 0; freeze < kills / KILLS_PER_FREEZE; freeze++)
        freeze_in(&ordeal, freeze % 2 ? "commit" : "chunk");

    assert_all_undisturbed(&ordeal);
    if (g_getenv("TRANCHE_TEST_REPORT"))
        write_report(&ordeal, g_getenv("TRANCHE_TEST_REPORT"));
}
