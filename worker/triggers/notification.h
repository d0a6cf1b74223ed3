/* S3's and MinIO's bucket notifications, plain or as CloudEvents. */
#pragma once

#include "messaging/request.h"

/* The objects that a message says were created, as a list of {"bucket", "key", "upload"}. The key is decoded,
 * and "upload" tells this upload from others to that key. Test events and deletions give an empty list. Fails
 * if the message is no notification. */
json_t *notification_parse(const KafkaMessage *message, Error **error);
