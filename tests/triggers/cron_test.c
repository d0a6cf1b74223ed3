#include "items/registry.h"
#include "tests/support/cluster.h"
#include "worker/triggers/triggers.h"

TestSuite(schedule, .init = broker_up, .fini = broker_down);

static void given_scheduled_job(const char *name, const char *type, const char *trigger)
{
    sql("CREATE TABLE IF NOT EXISTS public.runs (job text, day text)");
    given_job(
        text_of("{'name': '%s', 'parameters': {'run.date': {'type': '%s'}},"
                " 'triggers': [{'type': 'cron', %s}], 'steps': [{'name': 'note', 'task': {'type': 'sql',"
                " 'sql': 'INSERT INTO runs VALUES (:job.name, :run.date)'}}]}",
                name, type, trigger));
}

Test(schedule, three_workers_fire_each_tick_once)
{
    given_scheduled_job("often", "datetime", "'schedule': '* * * * * *', 'missed': 'all'");
    for (int i = 0; i < 3; i++)
        start_worker();
    await_query("SELECT to_regclass('tranche.tranche_worker') IS NOT NULL", "t");
    await_query("SELECT count(*) FROM tranche.tranche_worker", "3");
    const char *before = sql("SELECT count(*) FROM runs");

    await_query(text_of("SELECT count(*) >= %s + 4 FROM runs", before), "t");

    assert_query("SELECT count(*) = count(DISTINCT day) FROM runs", "t");
    assert_query("SELECT count(*) = 1 + extract(epoch FROM max(at) - min(at)) FROM ("
                 "  SELECT parameter_value::timestamp AS at FROM tranche.batch_job_execution_params"
                 "  WHERE parameter_name = 'run.date') AS ticks",
                 "t");
}

/* Starts the schedules, and then makes it seem that no worker has run since that time. */
static void given_outage_since(const char *time, const char *schedules)
{
    Program *worker = given_worker();

    await_query("SELECT count(*) FROM tranche.tranche_schedule", schedules);
    assert_exit(0, program_wait(program_signal(worker, SIGTERM)));
    assert_query("SELECT count(*) FROM tranche.batch_job_execution", "0");
    sql(text_of("UPDATE tranche.tranche_schedule SET done_until = %s", time));
    start_worker();
}

Test(schedule, missed_times_are_made_up_for_as_the_trigger_says)
{
    /* Twelve hours from now, so that no tick comes while the test runs. */
    const char *hour = sql("SELECT extract(hour FROM now() AT TIME ZONE 'Asia/Tokyo' - interval '12 h')");
    const char *day = sql("SELECT (now() AT TIME ZONE 'Asia/Tokyo' - interval '12 h')::date");
    const char *daily = text_of("'schedule': '0 %s * * *', 'timezone': 'Asia/Tokyo'", hour);

    given_scheduled_job("all", "date", text_of("%s, 'missed': 'all'", daily));
    given_scheduled_job("latest", "date", text_of("%s, 'offset': '-1d'", daily));
    given_scheduled_job("none", "date", text_of("%s, 'missed': 'none'", daily));
    given_outage_since("now() - interval '72 h'", "3");

    await_query("SELECT count(*) FROM tranche.tranche_schedule WHERE done_until > now() - interval '24 h'",
                "3");
    await_query("SELECT count(*) FROM tranche.tranche_execution WHERE stage <> 'ended'", "0");
    assert_query(text_of("SELECT job, day::date - '%s' FROM runs ORDER BY 1, 2", day),
                 "all|-2\nall|-1\nall|0\nlatest|-1");
    assert_query("SELECT DISTINCT parameter_name FROM tranche.batch_job_execution_params", "run.date");
}

Test(schedule, ticks_that_share_a_date_each_run)
{
    given_scheduled_job("often", "date", "'schedule': '* * * * * *'");
    start_worker();
    await_query("SELECT count(*) >= 3 FROM runs", "t");
}

static const char *ticks_after(const char *schedule, const char *start_time, int count)
{
    const Context *settings =
        json_of(text_of("{'type': 'cron', 'schedule': '%s', 'timezone': 'Europe/Berlin'}", schedule));
    const TriggerType *type = (const TriggerType *)registry_find(ROLE_TRIGGER, settings, NULL);
    g_autoptr(GDateTime) start_moment = g_date_time_new_from_iso8601(start_time, NULL);
    const char *ticks = "";

    for (int64_t tick = g_date_time_to_unix(start_moment); count-- > 0;) {
        tick = type->next_run(settings, tick);
        g_autoptr(GDateTime) moment = g_date_time_new_from_unix_utc(tick);

        ticks = text_of("%s%s; ", ticks, (char *)kept(g_date_time_format(moment, "%a %d %R"), g_free));
    }
    return ticks;
}

Test(trigger_settings, a_schedule_keeps_its_local_time_across_both_clock_changes, .init = folder_up,
     .fini = folder_down)
{
    cr_assert(triggers_register(NULL));
    cr_assert_str_eq(ticks_after("0 30 2 * * MON-FRI", "2027-03-25T12:00:00Z", 3),
                     "Fri 26 01:30; Mon 29 00:30; Tue 30 00:30; ");
    cr_assert_str_eq(ticks_after("0 30 2 * * MON-FRI", "2027-10-28T12:00:00Z", 3),
                     "Fri 29 00:30; Mon 01 01:30; Tue 02 01:30; ");
    cr_assert_str_eq(ticks_after("0 30 2 * * *", "2027-03-27T12:00:00Z", 2), "Sun 28 01:00; Mon 29 00:30; ");
    cr_assert_str_eq(ticks_after("0 30 2 * * *", "2027-10-30T12:00:00Z", 2), "Sun 31 00:30; Mon 01 01:30; ");
}

static Job *job_with(const char *parameters, const char *triggers, Error **error)
{
    return job_load(
        given_job(text_of("{'name': 'job', 'parameters': {%s}, 'triggers': %s,"
                          " 'steps': [{'name': 'step', 'task': {'type': 'sql', 'sql': 'SELECT'}}]}",
                          parameters, triggers)),
        error);
}

Test(trigger_settings, a_job_tells_its_next_run, .init = folder_up, .fini = folder_down)
{
    cr_assert(triggers_register(NULL));
    g_autoptr(Job) job = job_with("", "[{'type': 'cron', 'schedule': '0 0 1 1 *'}]", NULL);
    g_autoptr(json_t) triggers = triggers_describe(job);

    assert_contains(context_string(json_array_get(triggers, 0), "next_run"), "-01-01T00:00:00Z");
}

Test(trigger_settings, mistakes_are_refused_when_the_job_is_loaded, .init = folder_up, .fini = folder_down)
{
    static const char file[] = "'file': {'type': 'file'}";
    static const char *const cases[][3] = {
        {"", "{'type': 'cron'}", "triggers: must be a list"},
        {"", "[{'type': 'corn'}]", "triggers[0]: there is no trigger \"corn\"; did you mean \"cron\"?"},
        {"", "[{'type': 'cron', 'schedule': '0 0 30 2 *'}]", "triggers[0]: "},
        {"", "[{'type': 'cron', 'schedule': '0 0 * * *', 'timezone': 'Mars/Base'}]", "no time zone"},
        {"", "[{'type': 'cron', 'schedule': '0 0 * * *', 'offset': '-1d'}]", "nothing to act on"},
        {"", "[{'type': 'cron', 'schedule': '0 0 * * *', 'offset': 'soon'}]", "is not an offset"},
        {"", "[{'type': 'cron', 'schedule': '0 0 * * *', 'parameter': 'day'}]", "as a date or a datetime"},
        {file, "[{'type': 'cron', 'schedule': '0 0 * * *'}]", "needs the parameter \"file\""},
        {"", "[{'type': 'directory', 'path': 'in'}]", "declare it as"},
        {file, "[{'type': 'directory', 'path': 'in', 'patern': '*'}]", "did you mean \"pattern\"?"},
        {file, "[{'type': 'directory', 'path': 'in', 'pattern': 'a/*'}]", "without \"/\""},
        {file, "[{'type': 'directory', 'path': 'in', 'done': '.'}]", "neither the inbox nor each other"},
        {file, "[{'type': 'directory', 'path': '.'}]", "the folder of the job files"},
        {file, "[{'type': 'directory', 'path': 'in', 'quiet': '5'}]", "not a length of time"},
        {file, "[{'type': 'directory', 'path': 'in', 'parameters': {'x': 1}}]", "no parameter \"x\""},
    };

    cr_assert(triggers_register(NULL));
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Error) error = NULL;

        cr_assert_null(job_with(cases[i][0], cases[i][1], &error), "%s", cases[i][1]);
        assert_contains(error->message, cases[i][2]);
    }
}
