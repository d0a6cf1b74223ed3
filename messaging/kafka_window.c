#include "messaging/kafka_window.h"

#include "core/json.h"
#include "messaging/kafka_items.h"

#include <inttypes.h>

#define POLL_MS 100
#define SILENCE_LIMIT_S 60
#define MESSAGES_WORTH_A_RANGE 50000

const Setting WINDOW_SETTINGS[] = {
    {"topic", SETTING_TEXT, "The topic to read.", .required = true},
    {"partition", SETTING_NUMBER, "The one Kafka partition to read. Without it, all are read."},
    {"from", SETTING_NUMBER,
     "The first offset to read in each partition. Without it, the oldest that is kept."},
    {"to", SETTING_NUMBER,
     "The offset to stop before in each partition. Reading never goes past where a partition ended when the "
     "step was planned."},
    {"since", SETTING_TEXT,
     "Starts each partition at its first message stamped at or after this ISO date or time, which is in UTC "
     "unless it says otherwise."},
    {"until", SETTING_TEXT, "Stops each partition where the same `since` would start it."},
    {0},
};

/* The plan's "offsets" holds one of these for each partition, as [from, to]. */
static KafkaRange planned(const Env *env, int64_t partition)
{
    const json_t *pair = json_array_get(json_object_get(env->plan, "offsets"), partition);

    return (KafkaRange){(int32_t)partition, json_integer_value(json_array_get(pair, 0)),
                        json_integer_value(json_array_get(pair, 1))};
}

static int64_t partition_count(const Env *env)
{
    return (int64_t)json_array_size(json_object_get(env->plan, "offsets"));
}

/* Lowers each range's `to`, for "until", or raises its `from`, for "since". */
static bool narrow_by_time(const Env *env, KafkaConsumer *consumer, const char *key, GArray *ranges,
                           Error **error)
{
    const char *text = context_string(env->settings, key);

    if (!text)
        return true;
    g_autofree char *iso = g_strconcat(text, strpbrk(text, "T ") ? "" : "T00:00:00", NULL);
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(iso, utc);

    if (!time)
        return error_set(error, ERROR_USAGE,
                         "\"%s\": \"%s\" is not a date or time such as 2026-03-04 or 2026-03-04T05:06:07Z",
                         key, text);
    int64_t time_ms = g_date_time_to_unix(time) * 1000 + g_date_time_get_microsecond(time) / 1000;
    g_autoptr(GArray) offsets = kafka_offsets_at(consumer, context_string(env->settings, "topic"),
                                                 ranges->len, MAX(time_ms, 0), error);

    for (guint i = 0; offsets && i < ranges->len; i++) {
        KafkaRange *range = &g_array_index(ranges, KafkaRange, i);
        int64_t found = g_array_index(offsets, int64_t, i);

        *(g_str_equal(key, "since") ? &range->from : &range->to) =
            found < 0 ? range->to : CLAMP(found, range->from, range->to);
    }
    return offsets != NULL;
}

static bool narrow_by_offset(const Env *env, GArray *ranges, Error **error)
{
    int64_t only = context_long(env->settings, "partition", -1);

    if (only >= ranges->len)
        return error_set(error, ERROR_USAGE, "\"partition\": the topic has only the partitions 0 to %u",
                         ranges->len - 1);
    for (guint i = 0; i < ranges->len; i++) {
        KafkaRange *range = &g_array_index(ranges, KafkaRange, i);
        int64_t from = only < 0 || only == i ? context_long(env->settings, "from", range->from) : range->to;
        int64_t to = context_long(env->settings, "to", range->to);

        if (from < range->from)
            return error_set(error, ERROR_USAGE,
                             "\"from\": partition %u keeps nothing before offset %" PRId64, i, range->from);
        range->from = MIN(from, range->to);
        range->to = CLAMP(to, range->from, range->to);
    }
    return true;
}

bool window_plan(Env *env, Error **error)
{
    const char *topic = context_string(env->settings, "topic");
    g_autoptr(KafkaConsumer) consumer = kafka_consumer_open(kafka_items_settings(), error);
    g_autoptr(GArray) ranges = consumer ? kafka_ranges(consumer, topic, error) : NULL;

    if (!ranges || !narrow_by_offset(env, ranges, error) ||
        !narrow_by_time(env, consumer, "since", ranges, error) ||
        !narrow_by_time(env, consumer, "until", ranges, error))
        return kafka_items_fail(error);
    json_t *offsets = json_array();
    json_t *sources = json_array();

    for (guint i = 0; i < ranges->len; i++) {
        const KafkaRange *range = &g_array_index(ranges, KafkaRange, i);

        json_array_append_new(offsets, json_pack("[II]", (json_int_t)range->from, (json_int_t)range->to));
        json_array_append_new(sources, json_sprintf("%s[%u]", topic, i));
    }
    json_object_set_new(env->plan, "offsets", offsets);
    json_object_set_new(env->plan, "sources", sources);
    return true;
}

static int64_t size_of(KafkaRange range)
{
    return range.to - range.from;
}

/* A partition goes to the share that its middle falls in. */
bool window_split(Env *env, int wanted, bool automatic, Ranges *ranges, Error **error G_GNUC_UNUSED)
{
    int64_t total = 0, before = 0, last_share = -1;
    Context *position = NULL;

    for (int64_t i = 0; i < partition_count(env); i++)
        total += size_of(planned(env, i));
    int64_t shares = automatic ? MIN(wanted, total / MESSAGES_WORTH_A_RANGE) : wanted;

    for (int64_t i = 0; shares > 1 && total > 0 && i < partition_count(env); i++) {
        int64_t size = size_of(planned(env, i));

        if (size == 0)
            continue;
        int64_t share = shares >= partition_count(env) ? i : (before + size / 2) * shares / total;

        if (share != last_share) {
            position = ranges_add(ranges);
            context_set_long(position, "partition", i);
        }
        context_set_long(position, "last_partition", i);
        last_share = share;
        before += size;
    }
    return true;
}

struct Window {
    const Env *env;
    KafkaConsumer *consumer;
    KafkaRange left; /* of the partition in hand */
    int64_t last_partition;
    bool assigned;
};

Window *window_open(const Env *env, const Context *position)
{
    Window window = {
        .env = env,
        .left = planned(env, context_long(position, "partition", 0)),
        .last_partition = context_long(position, "last_partition", partition_count(env) - 1),
    };

    window.left.from = context_long(position, "offset", window.left.from);
    return g_memdup2(&window, sizeof window);
}

void window_close(Window *window)
{
    kafka_consumer_close(window->consumer);
    g_free(window);
}

void window_tell(const Window *window, Context *position)
{
    context_set_long(position, "partition", window->left.partition);
    context_set_long(position, "offset", window->left.from);
}

static bool assign(Window *window, Error **error)
{
    g_autoptr(GArray) ranges =
        g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(KafkaRange)), &window->left, 1);

    if (!window->consumer)
        window->consumer = kafka_consumer_open(kafka_items_settings(), error);
    window->assigned =
        window->consumer &&
        kafka_assign(window->consumer, context_string(window->env->settings, "topic"), ranges, error);
    return window->assigned;
}

/* Sets *message to the partition's next, or to NULL if it has no more in the window. */
static bool next_in_partition(Window *window, const KafkaMessage **message, Error **error)
{
    KafkaRange *left = &window->left;

    if (!window->assigned && !assign(window, error))
        return false;
    for (int polls = 0; polls < SILENCE_LIMIT_S * 1000 / POLL_MS; polls++) {
        if (!kafka_poll(window->consumer, POLL_MS, message, error))
            return false;
        if (*message && (*message)->offset < left->to) {
            left->from = (*message)->offset + 1;
            return true;
        }
        if (*message || kafka_end_reached(window->consumer, left->partition) >= left->to) {
            *message = NULL;
            left->from = left->to;
            return true;
        }
        if (env_stopping(window->env))
            return error_set(error, ERROR_STOPPED, "stopped");
    }
    return error_set(error, ERROR_TRANSIENT, "Kafka sent nothing for %d seconds", SILENCE_LIMIT_S);
}

bool window_next(Window *window, const KafkaMessage **message, Error **error)
{
    KafkaRange *left = &window->left;

    for (*message = NULL; !*message;) {
        if (size_of(*left) > 0) {
            if (next_in_partition(window, message, error))
                continue;
            error_prefix(error, "%s, offset %" PRId64 ": ", env_source_name(window->env, left->partition),
                         left->from);
            return false;
        }
        if (left->partition >= window->last_partition)
            break;
        *left = planned(window->env, left->partition + 1);
        window->assigned = false;
    }
    return true;
}
