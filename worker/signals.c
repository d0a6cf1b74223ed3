#include "worker/signals.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#define KILLED_BY 128

static sigset_t watched;
static Bell bell;
static atomic_bool received;

static void *wait_for_signals(void *unused G_GNUC_UNUSED)
{
    for (int number; sigwait(&watched, &number) == 0;) {
        if (atomic_exchange(&received, true))
            _exit(KILLED_BY + number);
        bell_ring(&bell);
    }
    return NULL;
}

void signals_watch(void)
{
    (void)signal(SIGPIPE, SIG_IGN);
    sigemptyset(&watched);
    sigaddset(&watched, SIGTERM);
    sigaddset(&watched, SIGINT);
    pthread_sigmask(SIG_BLOCK, &watched, NULL);
    g_thread_unref(g_thread_new("signals", wait_for_signals, NULL));
}

bool signals_received(void)
{
    return received;
}

Bell *signals_bell(void)
{
    return &bell;
}
