/* The `cron` trigger. The repository's clock says what time it is, and the repository remembers up to which
 * tick each schedule has been dealt with. */
#include "core/cron.h"

#include "core/duration.h"
#include "core/log.h"
#include "worker/triggers/trigger.h"

#include <inttypes.h>

/* With "missed": "none", a tick may be this late. */
#define GRACE_S 60
/* Clocks get set, and machines sleep. */
#define LONGEST_WAIT_MS 30000
#define DEFAULT_PARAMETER "run.date"

typedef struct {
    const Trigger *trigger;
    Cron cron;
    GTimeZone *zone;
    int64_t offset_ms;
    char *key;    /* the same on all workers */
    int64_t done; /* the last tick that this worker has dealt with, or 0 */
} Schedule;

static void schedule_clear(Schedule *schedule)
{
    g_clear_pointer(&schedule->zone, g_time_zone_unref);
    g_free(schedule->key);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Schedule, schedule_clear)

static bool schedule_parse(Schedule *schedule, const Context *settings, Error **error)
{
    const char *zone = context_string(settings, "timezone");
    const char *offset = context_string(settings, "offset");

    if (!cron_parse(context_string(settings, "schedule"), &schedule->cron, error))
        return false;
    schedule->zone = g_time_zone_new_identifier(zone);
    if (!schedule->zone)
        return error_set(error, ERROR_USAGE, "there is no time zone \"%s\"; write it like Europe/Berlin",
                         zone);
    if (offset && !duration_parse(offset + (*offset == '-' || *offset == '+'), &schedule->offset_ms, NULL))
        return error_set(error, ERROR_USAGE, "\"%s\" is not an offset, such as -1d, -2h or 30m", offset);
    if (offset && *offset == '-')
        schedule->offset_ms *= -1;
    return true;
}

/* The parameter that gets the scheduled time, or NULL. */
static const char *filled_parameter(const Job *job, const Context *settings)
{
    const char *named = context_string(settings, "parameter");
    bool fixed = json_object_get(json_object_get(settings, "parameters"), DEFAULT_PARAMETER);

    return named || fixed || !job_declaration(job, DEFAULT_PARAMETER) ? named : DEFAULT_PARAMETER;
}

/* The offset moves what the zone's clocks show, so that a day is a day when they change, too. */
static char *value_of(const Schedule *schedule, const json_t *declared, int64_t tick)
{
    int interval = g_time_zone_find_interval(schedule->zone, G_TIME_TYPE_UNIVERSAL, tick);
    g_autoptr(GDateTime) shown = g_date_time_new_from_unix_utc(
        tick + g_time_zone_get_offset(schedule->zone, interval) + schedule->offset_ms / 1000);
    bool timed = g_strcmp0(context_string(declared, "type"), "datetime") == 0;

    return shown ? g_date_time_format(shown, timed ? "%FT%T" : "%F") : g_strdup("");
}

static bool fits(const Job *job, const Context *settings, Error **error)
{
    const char *name = filled_parameter(job, settings);
    const char *type = context_string(job_declaration(job, name), "type");
    g_auto(Schedule) schedule = {0};

    if (!schedule_parse(&schedule, settings, error))
        return false;
    if (name && g_strcmp0(type, "date") != 0 && g_strcmp0(type, "datetime") != 0)
        return error_set(
            error, ERROR_USAGE,
            "the scheduled time goes into \"%s\"; declare that parameter as a date or a datetime", name);
    if (!name && schedule.offset_ms)
        return error_set(error, ERROR_USAGE,
                         "\"offset\" has nothing to act on; declare the parameter \"" DEFAULT_PARAMETER
                         "\", or name one in \"parameter\"");
    g_autofree char *value =
        value_of(&schedule, job_declaration(job, name), g_get_real_time() / G_TIME_SPAN_SECOND);

    return trigger_check_parameters(job, settings, name, value, error);
}

/* Whether the parameters tell one tick's instance from the next, by its date or by a file's content. */
static bool tells_ticks_apart(const Cron *cron, const Job *job, const json_t *filled)
{
    bool daily = __builtin_popcountll(cron->seconds) * __builtin_popcountll(cron->minutes) *
                     __builtin_popcountll(cron->hours) ==
                 1;
    const char *name;
    json_t *declared;

    json_object_foreach (json_object_get(job->settings, "parameters"), name, declared) {
        if (context_bool(declared, "identifying") &&
            ((declared == filled && daily) || strcmp(context_string(declared, "type"), "file") == 0))
            return true;
    }
    return false;
}

static bool fire(const Schedule *schedule, int64_t tick, Error **error)
{
    g_autoptr(Job) job = trigger_job(schedule->trigger, error);

    if (!job)
        return false;
    const char *name = filled_parameter(job, schedule->trigger->settings);
    g_autofree char *value = value_of(schedule, job_declaration(job, name), tick);
    g_autoptr(json_t) arguments = name ? json_pack("{ss}", name, value) : json_object();
    g_autoptr(GDateTime) moment = g_date_time_new_from_unix_utc(tick);
    g_autofree char *when = g_date_time_format_iso8601(moment);
    g_autofree char *id = g_strdup_printf("cron/%s/%s", schedule->key, when);

    return trigger_launch(
        schedule->trigger,
        (Launch){job,
                 arguments,
                 {job->folder, true},
                 .next = !tells_ticks_apart(&schedule->cron, job, job_declaration(job, name)),
                 .request_id = id},
        error);
}

/* The last tick up to `now`, given that `first` is one. It does not walk through a long outage. */
static int64_t latest_tick(const Schedule *schedule, int64_t first, int64_t now)
{
    int64_t tick = INT64_MAX;

    for (int64_t span = 1; tick > now; span *= 2)
        tick = cron_next(&schedule->cron, schedule->zone, MAX(now - span, first - 1));
    for (int64_t next; (next = cron_next(&schedule->cron, schedule->zone, tick)) <= now;)
        tick = next;
    return tick;
}

static bool tend(void *self, int64_t *wait_ms, Error **error)
{
    Schedule *schedule = self;
    const char *missed = context_string(schedule->trigger->settings, "missed");
    g_autoptr(json_t) known =
        trigger_call(schedule->trigger, "tick",
                     json_pack("{ss sI}", "key", schedule->key, "done", (json_int_t)schedule->done), error);

    if (!known)
        return false;
    int64_t now_ms = context_long(known, "now_ms", 0);
    int64_t now = now_ms / 1000;
    int64_t first = cron_next(&schedule->cron, schedule->zone, context_long(known, "done", 0));

    *wait_ms =
        first > now ? MIN(MIN(first - now, LONGEST_WAIT_MS) * 1000 - now_ms % 1000, LONGEST_WAIT_MS) : 0;
    if (first > now)
        return true;
    int64_t tick = strcmp(missed, "all") == 0 ? first : latest_tick(schedule, first, now);
    bool too_late = strcmp(missed, "none") == 0 && now - tick > GRACE_S;

    if (!too_late && !fire(schedule, tick, error))
        return false;
    if (too_late || tick != first)
        log_warn("%s has missed scheduled times for %" PRId64 " s; %s", schedule->trigger->job, now - first,
                 too_late ? "none is made up for" : "the latest is made up for");
    schedule->done = tick;
    return true;
}

static void *open_schedule(const Trigger *trigger)
{
    Schedule *schedule = g_new0(Schedule, 1);
    const Context *settings = trigger->settings;
    g_autoptr(json_t) identity =
        json_pack("[s O O O O*]", trigger->job, json_object_get(settings, "schedule"),
                  json_object_get(settings, "timezone"), json_object_get(settings, "parameters"),
                  json_object_get(settings, "offset"));
    g_autofree char *text = json_format(identity);

    schedule->trigger = trigger;
    schedule->key = g_compute_checksum_for_string(G_CHECKSUM_MD5, text, -1);
    schedule_parse(schedule, settings, NULL);
    return schedule;
}

static void close_schedule(void *self)
{
    schedule_clear(self);
    g_free(self);
}

static int64_t next_run(const Context *settings, int64_t now)
{
    g_auto(Schedule) schedule = {0};

    return schedule_parse(&schedule, settings, NULL) ? cron_next(&schedule.cron, schedule.zone, now) : 0;
}

static const Setting SETTINGS[] = {
    {"schedule", SETTING_LITERAL,
     "When to launch, as `[second] minute hour day month weekday`, such as `0 30 2 * * MON-FRI`.",
     .required = true},
    {"timezone", SETTING_LITERAL, "The zone whose clocks the schedule follows, such as `Europe/Berlin`.",
     .fallback = "\"UTC\""},
    {"missed", SETTING_LITERAL,
     "Which of the times that passed while no worker ran are made up for. With `none`, a launch may still be "
     "a minute late.",
     .fallback = "\"latest\"", .choices = "latest|all|none"},
    {"parameter", SETTING_LITERAL,
     "The date or datetime parameter that gets the scheduled time. Without this key it is `run.date`, if the "
     "job declares that."},
    {"offset", SETTING_LITERAL,
     "What is added to the scheduled time for that parameter: `-1d` gives yesterday."},
    {.members = TRIGGER_SETTINGS},
    {0},
};

const TriggerType cron_trigger = {
    {{"cron", "Launches the job on a schedule, once a tick however many workers there are.", SETTINGS}, fits},
    open_schedule,
    tend,
    close_schedule,
    next_run,
};
