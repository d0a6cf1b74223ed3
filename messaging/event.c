#include "messaging/event.h"

#define SHORT_TEXT_CHARACTERS 200

KafkaMessage event_message(const Bus *bus, const json_t *event, const char *text)
{
    return (KafkaMessage){bus->topics[TOPIC_EVENTS], kafka_text(context_string(event, "job")),
                          kafka_text(text)};
}

static bool drop(json_t *object, const char *key)
{
    return json_object_del(object, key) == 0;
}

static bool drop_notes(json_t *event)
{
    bool dropped = false;
    size_t index;
    json_t *step;

    json_array_foreach (json_object_get(event, "steps"), index, step)
        dropped |= drop(step, "notes");
    return dropped;
}

static bool cut(json_t *event, const char *key)
{
    const char *text = context_string(event, key);

    if (!text || g_utf8_strlen(text, -1) <= SHORT_TEXT_CHARACTERS)
        return false;
    g_autofree char *start = g_utf8_substring(text, 0, SHORT_TEXT_CHARACTERS);

    context_set_string(event, key, start);
    return true;
}

bool event_shorten(json_t *event)
{
    bool shorter = drop_notes(event) || drop(event, "steps") || drop(event, "parameters") ||
                   cut(event, "exit_message") || cut(event, "reason") || cut(event, "job");

    if (shorter)
        context_set_bool(event, "truncated", true);
    return shorter;
}
