#include "worker/triggers/notification.h"

#include "items/s3/address.h"

static json_t *upload_of(const char *bucket, const char *key, const char *version, const char *etag,
                         const char *order)
{
    return json_pack("{ss ss s[s? s? s?]}", "bucket", bucket, "key", key, "upload", version, etag, order);
}

static bool add_record(json_t *created, const json_t *record, Error **error)
{
    const json_t *s3 = json_object_get(record, "s3");
    const json_t *object = json_object_get(s3, "object");
    const char *event = context_string(record, "eventName");
    const char *version = context_string(record, "eventVersion");
    const char *bucket = context_string(json_object_get(s3, "bucket"), "name");
    const char *spelled = context_string(object, "key");

    if (!event || !bucket || strchr(bucket, '/') || !spelled)
        return error_set(error, ERROR_USAGE, "a record needs eventName, s3.bucket.name and s3.object.key");
    if (version && !g_str_has_prefix(version, "2."))
        return error_set(error, ERROR_USAGE, "eventVersion %s is not supported, only 2.x", version);
    /* MinIO also reports a change of tags or of retention as a creation. */
    if (!g_regex_match_simple("\\A(s3:)?ObjectCreated:(?!.*(Tagging|Retention|LegalHold))", event, 0, 0))
        return true;
    g_autofree char *key = s3_decode_key(spelled);

    if (!key)
        return error_set(error, ERROR_USAGE, "the key \"%s\" is not URL-encoded UTF-8", spelled);
    const char *order = context_string(object, "sequencer");

    json_array_append_new(created, upload_of(bucket, key, context_string(object, "versionId"),
                                             context_string(object, "eTag"),
                                             order ? order : context_string(record, "eventTime")));
    return true;
}

static bool add_bridge_event(json_t *created, const json_t *event, Error **error)
{
    const json_t *detail = json_object_get(event, "detail");
    const json_t *object = json_object_get(detail, "object");
    const char *bucket = context_string(json_object_get(detail, "bucket"), "name");
    const char *key = context_string(object, "key");
    const char *order = context_string(object, "sequencer");

    if (g_strcmp0(context_string(event, "detail-type"), "Object Created") != 0)
        return true;
    if (!bucket || strchr(bucket, '/') || !key)
        return error_set(error, ERROR_USAGE,
                         "an EventBridge event needs detail.bucket.name and detail.object.key");
    json_t *upload = upload_of(bucket, key, context_string(object, "version-id"),
                               context_string(object, "etag"), order ? order : context_string(event, "time"));
    g_autofree char *decoded = s3_decode_key(key);

    if (decoded && strcmp(decoded, key) != 0)
        context_set_string(upload, "decoded_key", decoded);
    json_array_append_new(created, upload);
    return true;
}

/* SNS carries a message as a text inside its own. */
static json_t *unwrap(json_t *value)
{
    g_autoptr(json_t) body = message_payload(value);
    const char *inner = context_string(body, "Message");

    return inner && g_strcmp0(context_string(body, "Type"), "Notification") == 0
               ? json_parse(inner, strlen(inner), NULL)
               : g_steal_pointer(&body);
}

json_t *notification_parse(const KafkaMessage *message, Error **error)
{
    g_autoptr(json_t) value = message_parse(message, error);

    if (!value)
        return NULL;
    g_autoptr(json_t) body = unwrap(value);
    g_autoptr(json_t) created = json_array();
    const json_t *records = json_object_get(body, "Records");
    bool ok = true;

    /* Some bridges make a CloudEvent of each record. */
    if (json_object_get(body, "s3"))
        ok = add_record(created, body, error);
    else if (g_strcmp0(context_string(body, "source"), "aws.s3") == 0 && context_string(body, "detail-type"))
        ok = add_bridge_event(created, body, error);
    else if (!json_is_array(records) && g_strcmp0(context_string(body, "Event"), "s3:TestEvent") != 0)
        ok = error_set(error, ERROR_USAGE, "a bucket notification needs \"Records\", a list");
    for (size_t i = 0; ok && i < json_array_size(records); i++)
        ok = add_record(created, json_array_get(records, i), error);
    return ok ? g_steal_pointer(&created) : NULL;
}
