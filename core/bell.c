#include "core/bell.h"

void bell_init(Bell *bell)
{
    *bell = (Bell){0};
    g_mutex_init(&bell->lock);
    g_cond_init(&bell->changed);
}

void bell_clear(Bell *bell)
{
    g_mutex_clear(&bell->lock);
    g_cond_clear(&bell->changed);
}

static void raise_flag(Bell *bell, bool *flag)
{
    g_mutex_lock(&bell->lock);
    *flag = true;
    g_cond_broadcast(&bell->changed);
    g_mutex_unlock(&bell->lock);
}

void bell_ring(Bell *bell)
{
    raise_flag(bell, &bell->rung);
}

void bell_close(Bell *bell)
{
    raise_flag(bell, &bell->closed);
}

bool bell_wait(Bell *bell, int64_t timeout_ms)
{
    int64_t deadline_us = g_get_monotonic_time() + timeout_ms * G_TIME_SPAN_MILLISECOND;

    g_mutex_lock(&bell->lock);
    while (!bell->rung && !bell->closed && g_cond_wait_until(&bell->changed, &bell->lock, deadline_us))
        continue;
    bool open = !bell->closed;

    bell->rung = false;
    g_mutex_unlock(&bell->lock);
    return open;
}
