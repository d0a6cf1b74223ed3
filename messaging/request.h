/* The launch request, plain or as a CloudEvent. */
#pragma once

#include "core/json.h"
#include "messaging/kafka.h"
#include "tranche/item.h"

#define MESSAGE_MAX_BYTES (256 << 10)

extern const Setting REQUEST_SETTINGS[];

typedef struct {
    json_t *body; /* an object with at least "job" */
    char *id;     /* the sender's, or else the origin */
    char *origin; /* the message's topic, partition, offset and timestamp */
} Request;

void request_clear(Request *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, request_clear)

/* A message's value as a JSON object. */
json_t *message_parse(const KafkaMessage *message, Error **error);

/* A new reference to the data of a structured CloudEvent, which may be NULL; or to any other value itself. */
json_t *message_payload(json_t *value);

/* Fails if the message is no request at all, and so cannot be answered. */
bool request_parse(const KafkaMessage *message, Request *request, Error **error);

bool request_check_id(const char *id, Error **error);

/* Checks the rest of a body. Returns it with defaults. */
json_t *request_check(const json_t *body, Error **error);
