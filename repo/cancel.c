#include "repo/cancel.h"

#include <glib.h>

struct Canceller {
    PGcancel *cancel;
    GMutex lock;
    GCond sent;
    bool sending;
};

Canceller *canceller_new(PGconn *conn)
{
    Canceller *canceller = g_atomic_rc_box_new0(Canceller);

    canceller->cancel = PQgetCancel(conn);
    g_mutex_init(&canceller->lock);
    g_cond_init(&canceller->sent);
    return canceller;
}

static void canceller_clear(void *data)
{
    Canceller *canceller = data;

    PQfreeCancel(canceller->cancel);
    g_mutex_clear(&canceller->lock);
    g_cond_clear(&canceller->sent);
}

void canceller_free(Canceller *canceller)
{
    g_atomic_rc_box_release_full(canceller, canceller_clear);
}

static void *send_request(void *data)
{
    Canceller *canceller = data;
    char ignored[256];

    PQcancel(canceller->cancel, ignored, sizeof ignored);
    g_mutex_lock(&canceller->lock);
    canceller->sending = false;
    g_cond_broadcast(&canceller->sent);
    g_mutex_unlock(&canceller->lock);
    canceller_free(canceller);
    return NULL;
}

void canceller_send(Canceller *canceller)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&canceller->lock);

    if (!canceller->sending)
        g_thread_unref(g_thread_new("cancel", send_request, g_atomic_rc_box_acquire(canceller)));
    canceller->sending = true;
}

bool canceller_wait(Canceller *canceller, int64_t timeout_ms)
{
    int64_t deadline_us = g_get_monotonic_time() + timeout_ms * G_TIME_SPAN_MILLISECOND;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&canceller->lock);

    while (canceller->sending && g_cond_wait_until(&canceller->sent, &canceller->lock, deadline_us))
        continue;
    return !canceller->sending;
}
