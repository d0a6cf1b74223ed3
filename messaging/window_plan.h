/* Fixes the offsets that a step reads in each partition of a topic. */
#pragma once

#include "messaging/kafka.h"
#include "tranche/item.h"

/* `topic`, and what narrows it. */
extern const Setting WINDOW_SETTINGS[];

/* Puts each partition's [from, to] in the plan's "offsets". A Row.source is then a partition's number. */
bool window_plan(Env *env, Error **error);

/* For a range whose start Kafka has deleted, up to the offset `oldest`: moves the start there and returns
 * what to tell the user, if the job allows that. Else fails. Free the text with g_free. */
char *window_skip_deleted(const Env *env, KafkaRange *range, int64_t oldest, Error **error);
