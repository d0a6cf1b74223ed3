/* The `bucket` trigger. The workers share a topic of notifications, and each upload's request id is the same
 * however often it is announced. */
#include "core/log.h"
#include "engine/job/scope.h"
#include "items/s3/address.h"
#include "items/s3/objects.h"
#include "messaging/listener.h"
#include "worker/triggers/inbox.h"
#include "worker/triggers/notification.h"
#include "worker/triggers/trigger.h"

/* Between tries, while an earlier load of the same object runs. */
#define TURN_WAIT_MS 250

typedef struct {
    const Trigger *trigger;
    Listener listener;
    int64_t told_us; /* when the log last said that an upload waits */
} Watch;

static bool fits(const Job *job, const Context *settings, Error **error)
{
    const char *bucket = context_string(settings, "bucket");
    g_autofree char *path = g_strconcat(S3_SCHEME, bucket, NULL);

    if (bucket && g_strcmp0(s3_key(path, NULL), "") != 0)
        return error_set(error, ERROR_USAGE, "\"bucket\" is a bucket's name alone, such as \"uploads\"");
    if (context_string(settings, "prefix")[0] == '/' || strchr(context_string(settings, "pattern"), '/'))
        return error_set(
            error, ERROR_USAGE,
            "write \"prefix\" like \"in/people/\", and \"pattern\" without \"/\", like \"*.csv\"");
    return trigger_check_arrivals(job, settings, error);
}

/* Hidden folders include those in which an export keeps its parts. */
static bool is_wanted(const Context *settings, const json_t *object)
{
    const char *bucket = context_string(settings, "bucket");
    const char *prefix = context_string(settings, "prefix");
    g_autofree char *rooted = g_strconcat("/", context_string(object, "key"), NULL);
    const char *name = strrchr(rooted, '/') + 1;

    return (!bucket || strcmp(bucket, context_string(object, "bucket")) == 0) &&
           g_str_has_prefix(rooted + 1, prefix) && !strstr(rooted + strlen(prefix), "/.") && *name &&
           inbox_takes_name(context_string(settings, "pattern"), name);
}

/* Takes over `identity`. */
static char *name_for(const char *start, json_t *identity)
{
    g_autoptr(json_t) owned = identity;
    g_autofree char *text = json_format(owned);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_MD5, text, -1);

    return g_strconcat(start, digest, NULL);
}

/* A key such as "*.csv" whose object has gone must not be taken for a pattern. */
static bool would_match_others(Reach reach, const char *path)
{
    g_autofree char *allowed = strpbrk(path, "*?[") ? reach_resolve(reach, path, NULL) : NULL;
    g_autoptr(GPtrArray) found = allowed ? blob_list(path, NULL) : NULL;

    return found && strcmp(((const BlobInfo *)found->pdata[0])->name, path) != 0;
}

static char *path_of(const json_t *object, const char *key)
{
    return g_strconcat(S3_SCHEME, context_string(object, "bucket"), "/", context_string(object, key), NULL);
}

/* What the trigger may read, as a Reach's `buckets`. */
static char *buckets_of(const Trigger *trigger)
{
    const char *own = context_string(trigger->settings, "bucket");
    g_autofree char *path = own ? g_strconcat(S3_SCHEME, own, NULL) : g_strdup("");

    return g_strjoin(",", path, trigger->host->desk->buckets, NULL);
}

/* How well an object fits an event: 0 if it is not there or may not be read, 2 if it has the event's ETag. */
static int rate_key(const Trigger *trigger, const json_t *object, const char *key, Error **error)
{
    const char *etag = context_string_at(json_object_get(object, "upload"), 1);
    g_autofree char *path = path_of(object, key);
    g_autofree char *buckets = buckets_of(trigger);
    g_autofree char *allowed = reach_resolve((Reach){trigger->folder, true, buckets}, path, NULL);
    g_autoptr(GPtrArray) found = blob_list_new();
    g_autoptr(Error) cause = NULL;

    if (allowed && s3_add_object(found, path, &cause))
        return etag && strstr(((const BlobInfo *)found->pdata[0])->stamp, etag) ? 2 : 1;
    if (!error_is(cause, ERROR_DISCONNECTED))
        return 0;
    error_pass(error, &cause);
    return -1;
}

/* Of a key that can be read in two ways, asks the bucket which is meant. */
static bool settle_key(const Trigger *trigger, json_t *object, Error **error)
{
    if (!context_string(object, "decoded_key"))
        return true;
    int as_it_came = rate_key(trigger, object, "key", error);
    int decoded = as_it_came < 0 ? -1 : rate_key(trigger, object, "decoded_key", error);

    if (decoded > as_it_came)
        json_object_set(object, "key", json_object_get(object, "decoded_key"));
    json_object_del(object, "decoded_key");
    return decoded >= 0;
}

static bool launch_object(const Trigger *trigger, json_t *object, Error **error)
{
    const Context *settings = trigger->settings;
    g_autofree char *id = name_for(
        "bucket/", json_pack("[s O O]", trigger->job, json_object_get(settings, "parameters"), object));
    /* A repeat would otherwise wait for the end of the load that it started itself. */
    g_autoptr(json_t) known = trigger_call(trigger, "request_known", json_pack("{ss}", "id", id), error);

    if (!known || context_bool(known, "known"))
        return known != NULL;
    g_autofree char *path = path_of(object, "key");
    g_autofree char *buckets = buckets_of(trigger);
    g_autoptr(json_t) arguments = json_pack("{ss}", context_string(settings, "parameter"), path);
    const Reach reach = {trigger->folder, true, buckets};

    if (would_match_others(reach, path)) {
        log_warn("%s is no longer there, and starts nothing", path);
        return true;
    }
    g_autoptr(Job) job = trigger_job(trigger, error);

    return job && trigger_launch(trigger,
                                 (Launch){job, arguments, reach, .request_id = id, .arrival = {path}}, error);
}

static bool handle(void *self, const KafkaMessage *message, Error **error)
{
    Watch *watch = self;
    g_autoptr(Error) cause = NULL;
    g_autoptr(json_t) created = notification_parse(message, &cause);
    size_t index;
    json_t *object;

    if (!created)
        return listener_bury(&watch->listener, message, cause->message, error);
    json_array_foreach (created, index, object) {
        if (!settle_key(watch->trigger, object, error))
            return false;
        if (is_wanted(watch->trigger->settings, object) && !launch_object(watch->trigger, object, error))
            return false;
    }
    return true;
}

/* Triggers that share a topic each need all of it, so each has a group of its own. */
static bool join(Watch *watch, Error **error)
{
    const Trigger *trigger = watch->trigger;
    const Bus *bus = trigger->host->bus;
    const char *topics[] = {context_string(trigger->settings, "topic"), NULL};
    g_autofree char *start = g_strconcat(bus->group, ".", NULL);
    g_autofree char *group = name_for(start, json_pack("[s O]", trigger->job, trigger->settings));

    if (kafka_ensure_topics(bus->kafka, topics, 1, error))
        watch->listener.consumer = kafka_consumer_join(bus->kafka, group, topics, error);
    return watch->listener.consumer != NULL;
}

static bool tend(void *self, int64_t *wait_ms, Error **error)
{
    Watch *watch = self;
    g_autoptr(Error) cause = NULL;
    bool taken = (watch->listener.consumer || join(watch, &cause)) &&
                 listener_take(&watch->listener, handle, watch, &cause);

    if (error_is(cause, ERROR_RUNNING) && g_get_real_time() - watch->told_us > G_TIME_SPAN_MINUTE) {
        log_info("an upload waits its turn: %s", cause->message);
        watch->told_us = g_get_real_time();
    }
    *wait_ms = taken ? 0 : TURN_WAIT_MS;
    return taken || error_is(cause, ERROR_RUNNING) || error_pass(error, &cause);
}

static void *open_watch(const Trigger *trigger)
{
    return g_memdup2(&(Watch){trigger, {trigger->host->bus}}, sizeof(Watch));
}

static void close_watch(void *self)
{
    listener_clear(&((Watch *)self)->listener);
    g_free(self);
}

static const Setting SETTINGS[] = {
    {"topic", SETTING_LITERAL,
     "The Kafka topic that gets S3's or MinIO's notifications: plain, as CloudEvents, or through SNS or "
     "EventBridge. A new trigger "
     "reads it from its start.",
     .required = true},
    {"bucket", SETTING_LITERAL,
     "The one bucket whose objects to take. Without this key, an object must be in the worker's "
     "`--buckets`."},
    {"prefix", SETTING_LITERAL, "What a key must start with, such as `in/people/`.", .fallback = "\"\""},
    {"pattern", SETTING_LITERAL,
     "Which names to take, after the key's last slash, in any letter case. Hidden and temporary names are "
     "never taken.",
     .fallback = "\"*\""},
    {"parameter", SETTING_LITERAL, "The file parameter that gets each object's path.",
     .fallback = "\"file\""},
    {.members = TRIGGER_SETTINGS},
    {0},
};

const TriggerType bucket_trigger = {
    {{"bucket", "Launches the job for each object that a bucket's notifications announce.", SETTINGS}, fits},
    open_watch,
    tend,
    close_watch,
};
