/* Events as messages. */
#pragma once

#include "core/json.h"
#include "messaging/bus.h"

/* The message for an event whose JSON is `text`. It borrows from both. */
KafkaMessage event_message(const Bus *bus, const json_t *event, const char *text);

/* Leaves out the least important part that an event still has, and marks it "truncated". False if only what
 * makes it an answer is left. */
bool event_shorten(json_t *event);
