#include "repo/watchdog.h"

#include <fcntl.h>
#include <glib.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#define LOOK_EVERY_US (G_TIME_SPAN_SECOND / 2)

struct Watch {
    int socket;
    int64_t delivering_us; /* when data was last seen to get through */
    int retransmits;       /* in a row, at the last look */
    atomic_bool struck;
    GList link;
};

static GMutex lock;
static GQueue watches;
static bool started;

/* Data is sent again in vain, or probes go unanswered. A server that merely does not read closes its window,
 * so that nothing is sent again, and answers the probes of that window, however seldom they come. */
static bool is_silent(Watch *watch)
{
    int64_t now_us = g_get_monotonic_time();
    struct tcp_info info;
    socklen_t size = sizeof info;

    if (getsockopt(watch->socket, IPPROTO_TCP, TCP_INFO, &info, &size) != 0)
        return false;
    if (info.tcpi_retransmits == 0 || info.tcpi_retransmits < watch->retransmits)
        watch->delivering_us = now_us;
    watch->retransmits = info.tcpi_retransmits;
    return (info.tcpi_retransmits >= 3 &&
            now_us - watch->delivering_us >= WATCHDOG_SILENCE_S * G_TIME_SPAN_SECOND) ||
           (info.tcpi_probes >= 2 && info.tcpi_last_ack_recv >= WATCHDOG_SILENCE_S * 1000);
}

static void strike(Watch *watch)
{
    watch->struck = true;
    /* What has not been sent is dropped on closing, rather than delivered when the network is back. */
    setsockopt(watch->socket, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1}, sizeof(struct linger));
    shutdown(watch->socket, SHUT_RDWR);
}

static void *watch_all(void *unused G_GNUC_UNUSED)
{
    for (;;) {
        g_usleep(LOOK_EVERY_US);
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

        for (GList *link = watches.head; link; link = link->next) {
            Watch *watch = link->data;

            if (!watch->struck && is_silent(watch))
                strike(watch);
        }
    }
    return NULL;
}

Watch *watch_open(int socket)
{
    Watch *watch = g_new(Watch, 1);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

    /* libpq closes its descriptor at an error, and the number could then be another connection's. */
    *watch = (Watch){fcntl(socket, F_DUPFD_CLOEXEC, 0), g_get_monotonic_time(), .link = {watch}};
    g_queue_push_tail_link(&watches, &watch->link);
    if (!started) {
        sigset_t all;
        sigset_t before;

        /* It may start before the program has chosen the thread that takes signals. */
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &before);
        g_thread_unref(g_thread_new("watchdog", watch_all, NULL));
        pthread_sigmask(SIG_SETMASK, &before, NULL);
    }
    started = true;
    return watch;
}

void watch_close(Watch *watch)
{
    g_mutex_lock(&lock);
    g_queue_unlink(&watches, &watch->link);
    g_mutex_unlock(&lock);
    if (watch->socket >= 0)
        close(watch->socket);
    g_free(watch);
}

bool watch_has_struck(const Watch *watch)
{
    return watch->struck;
}
