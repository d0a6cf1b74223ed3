#include "messaging/kafka_window.h"

#include "core/json.h"
#include "core/log.h"
#include "messaging/kafka_items.h"

#include <inttypes.h>

#define POLL_MS 100
#define SILENCE_LIMIT_S 60
#define MESSAGES_WORTH_A_RANGE 50000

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

/* Reading has failed with *cause. If that is because Kafka has deleted what was next, goes on after it. */
static bool recover(Window *window, Error **cause, Error **error)
{
    KafkaRange *left = &window->left;
    const char *topic = context_string(window->env->settings, "topic");
    g_autoptr(GArray) held = window->consumer && error_is(*cause, ERROR_FAILED)
                                 ? kafka_ranges(window->consumer, topic, NULL)
                                 : NULL;
    int64_t oldest = held && (guint)left->partition < held->len
                         ? g_array_index(held, KafkaRange, left->partition).from
                         : 0;

    if (oldest <= left->from) {
        error_prefix(cause, "%s, offset %" PRId64 ": ", env_source_name(window->env, left->partition),
                     left->from);
        return error_pass(error, cause);
    }
    g_autofree char *loss = window_skip_deleted(window->env, left, oldest, error);

    if (loss)
        log_warn("%s", loss);
    g_clear_pointer(&window->consumer, kafka_consumer_close);
    window->assigned = false;
    return loss != NULL;
}

bool window_next(Window *window, const KafkaMessage **message, Error **error)
{
    KafkaRange *left = &window->left;

    for (*message = NULL; !*message;) {
        if (size_of(*left) > 0) {
            g_autoptr(Error) cause = NULL;

            if (!next_in_partition(window, message, &cause) && !recover(window, &cause, error))
                return false;
            continue;
        }
        if (left->partition >= window->last_partition)
            break;
        *left = planned(window->env, left->partition + 1);
        window->assigned = false;
    }
    return true;
}
