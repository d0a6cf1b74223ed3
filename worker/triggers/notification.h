/* S3's and MinIO's bucket notifications and EventBridge's events: plain, as CloudEvents or through SNS. */
#pragma once

#include "messaging/request.h"

/* The objects that a message says were created, as a list of {"bucket", "key", "upload"}. The key is decoded,
 * and "upload" tells this upload from others to that key. Test events and deletions give an empty list. Fails
 * if the message is no notification.
 *
 * EventBridge does not say whether it escapes keys. Its "key" is as it came, with a "decoded_key" if that
 * would be another. */
json_t *notification_parse(const KafkaMessage *message, Error **error);
