#include "messaging/request.h"

#include "engine/manager/launch.h"
#include "items/settings.h"

#include <inttypes.h>

#define REQUEST_ID_MAX_BYTES 1000

const Setting REQUEST_SETTINGS[] = {
    {"job", SETTING_LITERAL, "The job's name.", .required = true},
    {"parameters", SETTING_ANY, "The parameters by name.", .fallback = "{}"},
    {"request_id", SETTING_LITERAL, "A request is acted on once, however often it is sent under this id."},
    {"next", SETTING_BOOL, "Launch with the next `run.id`."},
    {"again", SETTING_BOOL, "Launch even if the instance is complete or the file was loaded before."},
    {.members = ANSWER_SETTINGS},
    {0},
};

void request_clear(Request *request)
{
    g_clear_pointer(&request->body, json_decref);
    g_clear_pointer(&request->id, g_free);
    g_clear_pointer(&request->origin, g_free);
}

json_t *message_parse(const KafkaMessage *message, Error **error)
{
    if (!message->value.data || message->value.len > MESSAGE_MAX_BYTES) {
        error_raise(error, ERROR_USAGE, "a message needs a value, of at most %d KB", MESSAGE_MAX_BYTES >> 10);
        return NULL;
    }
    g_autoptr(json_t) value = json_parse(message->value.data, message->value.len, error);

    if (value && !json_is_object(value)) {
        error_raise(error, ERROR_USAGE, "the message is JSON, but not an object");
        return NULL;
    }
    return g_steal_pointer(&value);
}

static const char *header_of(const KafkaMessage *message, const char *name)
{
    for (const KafkaHeader *header = message->headers; header && header->name; header++) {
        if (strcmp(header->name, name) == 0)
            return header->value.data;
    }
    return NULL;
}

static bool is_event(const json_t *value)
{
    return context_string(value, "specversion") != NULL;
}

json_t *message_payload(json_t *value)
{
    if (!is_event(value))
        return json_incref(value);
    const char *encoded = context_string(value, "data_base64");
    gsize len = 0;
    g_autofree char *decoded = encoded ? (char *)g_base64_decode(encoded, &len) : NULL;

    return decoded ? json_parse(decoded, len, NULL) : json_incref(json_object_get(value, "data"));
}

bool request_parse(const KafkaMessage *message, Request *request, Error **error)
{
    g_autoptr(json_t) value = message_parse(message, error);

    if (!value)
        return false;
    bool structured = is_event(value);
    const char *event_source = structured ? context_string(value, "source") : header_of(message, "ce_source");
    const char *event_id = structured ? context_string(value, "id") : header_of(message, "ce_id");

    request->body = message_payload(value);
    request->origin = g_strdup_printf("%s/%d/%" PRId64 "/%" PRId64, message->topic, message->partition,
                                      message->offset, message->timestamp_ms);
    if (!context_string(request->body, "job"))
        return error_set(error, ERROR_USAGE, "a launch request needs \"job\", the job's name");
    if (json_is_null(json_object_get(request->body, "request_id")))
        json_object_del(request->body, "request_id");

    if (context_string(request->body, "request_id"))
        request->id = g_strdup(context_string(request->body, "request_id"));
    else if (event_source && event_id)
        request->id = g_strconcat(event_source, "#", event_id, NULL);
    else
        request->id = g_strdup(request->origin);
    return request_check_id(request->id, error);
}

bool request_check_id(const char *id, Error **error)
{
    return (*id && strlen(id) <= REQUEST_ID_MAX_BYTES && g_utf8_validate(id, -1, NULL)) ||
           error_set(error, ERROR_USAGE, "a request's id is UTF-8 text of 1 to %d bytes",
                     REQUEST_ID_MAX_BYTES);
}

json_t *request_check(const json_t *body, Error **error)
{
    g_autoptr(json_t) checked = settings_apply(REQUEST_SETTINGS, body, NULL, "", error);

    if (checked && !json_is_object(json_object_get(checked, "parameters"))) {
        error_raise(error, ERROR_USAGE,
                    "parameters: must be an object, such as {\"file\": \"in/people.csv\"}");
        return NULL;
    }
    return g_steal_pointer(&checked);
}
