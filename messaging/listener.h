/* Takes a group's messages one at a time, and sends those that make no sense to the dead
 * letters. One thread. */
#pragma once

#include "core/json.h"
#include "messaging/bus.h"

typedef struct {
    const Bus *bus;
    KafkaConsumer *consumer; /* the owner joins; NULL again after an error that needs a new one */
    KafkaProducer *producer;
} Listener;

/* A message that it fails on comes again. */
typedef bool MessageHandler(void *self, const KafkaMessage *message, Error **error);

/* Waits a moment for a message, and has it handled. */
bool listener_take(Listener *listener, MessageHandler *handle, void *self, Error **error);

bool listener_bury(Listener *listener, const KafkaMessage *message, const char *reason, Error **error);

/* Publishes an event at once, shortened if need be. */
bool listener_announce(Listener *listener, json_t *event, Error **error);

/* Leaves the group. */
void listener_clear(Listener *listener);
