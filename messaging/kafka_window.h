/* Walks the offsets that were planned for a step, one partition after another. */
#pragma once

#include "messaging/window_plan.h"

/* A reader's `split`: whole partitions, in ranges of about equal numbers of messages. */
bool window_split(Env *env, int wanted, bool automatic, Ranges *ranges, Error **error);

typedef struct Window Window;

/* Connects only when first asked for a message. */
Window *window_open(const Env *env, const Context *position);
void window_close(Window *window);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Window, window_close)

/* Sets *message to the next, which holds until the next call, or to NULL at the end. */
bool window_next(Window *window, const KafkaMessage **message, Error **error);

/* Moves `position` past the messages given so far. */
void window_tell(const Window *window, Context *position);
