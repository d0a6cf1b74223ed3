#include "messaging/window_plan.h"

#include "messaging/boundaries.h"
#include "messaging/kafka_items.h"

#include <inttypes.h>

#define NO_TIME (-1)
#define SKIP_ADVICE "set \"missing\": \"skip\" on the reader for one run"

const Setting WINDOW_SETTINGS[] = {
    {"topic", SETTING_TEXT, "The topic to read.", .required = true},
    {"partition", SETTING_NUMBER, "The one Kafka partition to read. Without it, all are read."},
    {"from", SETTING_NUMBER,
     "The first offset to read in each partition. Without it, the oldest that is kept."},
    {"to", SETTING_NUMBER,
     "The offset to stop before in each partition. Reading never goes past where a partition ended when the "
     "step was planned."},
    {"since", SETTING_TEXT,
     "An ISO date or time, in UTC unless it says otherwise. Starts each partition where the job's window "
     "with this `until` ended, or else at its first message stamped at or after it."},
    {"until", SETTING_TEXT, "Stops each partition where the same `since` starts it."},
    {"missing", SETTING_TEXT, "What to do if Kafka has deleted messages that the window may have held.",
     .fallback = "\"fail\"", .choices = "fail|skip"},
    {0},
};

typedef struct {
    Env *env;
    const char *topic;
    int64_t since_ms, until_ms; /* or NO_TIME */
    KafkaConsumer *consumer;
    Boundaries *boundaries;
    GArray *held;     /* what each partition holds, as a KafkaRange */
    GArray *ranges;   /* what is to be read of it */
    GPtrArray *notes; /* for the user, once the boundaries are stored */
} Planning;

static void planning_clear(Planning *planning)
{
    g_clear_pointer(&planning->boundaries, boundaries_free);
    g_clear_pointer(&planning->held, g_array_unref);
    g_clear_pointer(&planning->ranges, g_array_unref);
    g_clear_pointer(&planning->notes, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Planning, planning_clear)

static bool may_skip(const Env *env)
{
    return g_str_equal(context_string(env->settings, "missing"), "skip");
}

char *window_skip_deleted(const Env *env, KafkaRange *range, int64_t oldest, Error **error)
{
    g_autofree char *loss =
        g_strdup_printf("Kafka has deleted offsets %" PRId64 " to %" PRId64
                        " of %s[%d], where messages of this window may have been",
                        range->from, oldest - 1, context_string(env->settings, "topic"), range->partition);

    if (!may_skip(env)) {
        error_raise(error, ERROR_FAILED, "%s; to go on without them, " SKIP_ADVICE, loss);
        return NULL;
    }
    range->from = oldest;
    range->to = MAX(range->to, oldest);
    return g_steal_pointer(&loss);
}

static bool parse_time(const Env *env, const char *key, int64_t *time_ms, Error **error)
{
    const char *text = context_string(env->settings, key);

    *time_ms = NO_TIME;
    if (!text)
        return true;
    g_autofree char *iso = g_strconcat(text, strpbrk(text, "T ") ? "" : "T00:00:00", NULL);
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(iso, utc);

    if (!time)
        return error_set(error, ERROR_USAGE,
                         "\"%s\": \"%s\" is not a date or time such as 2026-03-04 or 2026-03-04T05:06:07Z",
                         key, text);
    *time_ms = MAX(g_date_time_to_unix(time) * 1000 + g_date_time_get_microsecond(time) / 1000, 0);
    return true;
}

/* Each partition's first message stamped at or after the time, or else its end. */
static GArray *look_up(const Planning *planning, int64_t time_ms, Error **error)
{
    GArray *offsets =
        kafka_offsets_at(planning->consumer, planning->topic, planning->held->len, time_ms, error);

    for (guint i = 0; offsets && i < offsets->len; i++) {
        KafkaRange held = g_array_index(planning->held, KafkaRange, i);
        int64_t *offset = &g_array_index(offsets, int64_t, i);

        *offset = *offset < 0 ? held.to : CLAMP(*offset, held.from, held.to);
    }
    return offsets;
}

static bool check_same_topic(Planning *planning, Error **error)
{
    if (!boundaries_exceed(planning->boundaries, planning->held))
        return true;
    g_autofree char *loss = g_strdup_printf("an earlier window reached further than %s does now, so the "
                                            "topic has been made anew or has lost messages",
                                            planning->topic);

    if (!may_skip(planning->env))
        return error_set(error, ERROR_FAILED, "%s; to forget the earlier windows, " SKIP_ADVICE, loss);
    boundaries_void(planning->boundaries, 0);
    g_ptr_array_add(planning->notes, g_steal_pointer(&loss));
    return true;
}

static bool narrow_by_since(Planning *planning, Error **error)
{
    g_autoptr(GArray) offsets = look_up(planning, planning->since_ms, error);
    /* A dry run has no boundaries to go by, so it cannot tell what has been read before. */
    bool is_real = planning->env->execution_id != 0;

    if (!offsets)
        return false;
    /* Unless an older message is left, the time may lie anywhere among those that were deleted. */
    for (guint i = 0; is_real && i < offsets->len; i++) {
        if (g_array_index(offsets, int64_t, i) == g_array_index(planning->held, KafkaRange, i).from)
            g_array_index(offsets, int64_t, i) = 0;
    }
    if (boundaries_fix(planning->boundaries, planning->since_ms, offsets) == BOUNDARY_NEW && is_real &&
        boundaries_is_future(planning->boundaries, planning->since_ms))
        return error_set(
            error, ERROR_FAILED,
            "\"since\": %s has not come yet, and no window of this job ends there; run this one later",
            context_string(planning->env->settings, "since"));
    for (guint i = 0; i < offsets->len; i++)
        g_array_index(planning->ranges, KafkaRange, i).from = g_array_index(offsets, int64_t, i);
    return true;
}

static bool narrow_by_until(Planning *planning, Error **error)
{
    const char *until = context_string(planning->env->settings, "until");
    g_autoptr(GArray) found = look_up(planning, planning->until_ms, error);

    if (!found)
        return false;
    g_autoptr(GArray) offsets = g_array_copy(found);
    BoundaryOrigin origin = boundaries_fix(planning->boundaries, planning->until_ms, offsets);
    bool is_future = boundaries_is_future(planning->boundaries, planning->until_ms);
    bool falls_short = false;

    for (guint i = 0; i < offsets->len; i++) {
        falls_short |= g_array_index(offsets, int64_t, i) < g_array_index(found, int64_t, i);
        g_array_index(planning->ranges, KafkaRange, i).to = g_array_index(offsets, int64_t, i);
    }
    /* Or a job with an "until" that is far off would stop at the same offsets for ever. */
    if (is_future && falls_short && origin == BOUNDARY_SHARED)
        return error_set(
            error, ERROR_FAILED,
            "\"until\": %s has not come yet, and an earlier run has left what came after it to the "
            "window that begins there. Run that window for the new messages, with this time for its "
            "\"since\"",
            until);
    if (is_future || falls_short)
        g_ptr_array_add(planning->notes,
                        g_strdup_printf("some messages stamped before %s %s left to a later window", until,
                                        falls_short ? "are" : "may yet come, and are"));
    return true;
}

static bool narrow_by_offset(Planning *planning, Error **error)
{
    const Context *settings = planning->env->settings;
    int64_t only = context_long(settings, "partition", -1);
    int64_t from = context_long(settings, "from", -1);

    if (only >= planning->held->len)
        return error_set(error, ERROR_USAGE, "\"partition\": the topic has only the partitions 0 to %u",
                         planning->held->len - 1);
    for (guint i = 0; i < planning->held->len; i++) {
        KafkaRange held = g_array_index(planning->held, KafkaRange, i);
        KafkaRange *range = &g_array_index(planning->ranges, KafkaRange, i);

        if (only >= 0 && only != i)
            range->from = held.to;
        else if (from >= 0)
            range->from = MIN(planning->since_ms == NO_TIME ? from : MAX(from, range->from), held.to);
        range->to = MAX(range->from, MIN(range->to, context_long(settings, "to", range->to)));
        if (range->from >= held.from)
            continue;
        char *loss = window_skip_deleted(planning->env, range, held.from, error);

        if (!loss)
            return false;
        g_ptr_array_add(planning->notes, loss);
    }
    return true;
}

static bool choose_ranges(Planning *planning, bool *stale, Error **error)
{
    int64_t last_ms = MAX(planning->since_ms, planning->until_ms);
    int64_t least_ms = MIN(planning->since_ms, planning->until_ms);
    bool by_time = last_ms != NO_TIME;

    planning_clear(planning);
    planning->notes = g_ptr_array_new_with_free_func(g_free);
    if (by_time) {
        planning->boundaries =
            boundaries_load(planning->env, least_ms == NO_TIME ? last_ms : least_ms, last_ms, error);
        if (!planning->boundaries)
            return false;
    }
    planning->held = kafka_ranges(planning->consumer, planning->topic, error);
    if (!planning->held)
        return false;
    planning->ranges = g_array_copy(planning->held);
    if (!by_time)
        return narrow_by_offset(planning, error);
    return check_same_topic(planning, error) &&
           (planning->since_ms == NO_TIME || narrow_by_since(planning, error)) &&
           (planning->until_ms == NO_TIME || narrow_by_until(planning, error)) &&
           narrow_by_offset(planning, error) && boundaries_store(planning->boundaries, stale, error);
}

static void write_plan(const Planning *planning)
{
    json_t *offsets = json_array();
    json_t *sources = json_array();

    for (guint i = 0; i < planning->ranges->len; i++) {
        const KafkaRange *range = &g_array_index(planning->ranges, KafkaRange, i);

        json_array_append_new(offsets, json_pack("[II]", (json_int_t)range->from, (json_int_t)range->to));
        json_array_append_new(sources, json_sprintf("%s[%u]", planning->topic, i));
    }
    json_object_set_new(planning->env->plan, "offsets", offsets);
    json_object_set_new(planning->env->plan, "sources", sources);
    for (guint i = 0; i < planning->notes->len; i++)
        env_note(planning->env, "%s", (const char *)planning->notes->pdata[i]);
}

bool window_plan(Env *env, Error **error)
{
    g_auto(Planning) planning = {env, context_string(env->settings, "topic")};

    if (!parse_time(env, "since", &planning.since_ms, error) ||
        !parse_time(env, "until", &planning.until_ms, error))
        return false;
    if (planning.since_ms != NO_TIME && planning.until_ms != NO_TIME && planning.since_ms > planning.until_ms)
        return error_set(error, ERROR_USAGE, "\"since\" (%s) is after \"until\" (%s); swap them",
                         context_string(env->settings, "since"), context_string(env->settings, "until"));
    g_autoptr(KafkaConsumer) consumer = kafka_consumer_open(kafka_items_settings(), error);

    planning.consumer = consumer;
    /* Each round that is lost means that another window has been planned. */
    for (bool stale = true; stale;) {
        stale = false;
        if (!consumer || !choose_ranges(&planning, &stale, error))
            return kafka_items_fail(error);
    }
    write_plan(&planning);
    return true;
}
