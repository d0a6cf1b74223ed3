#include "repo/breaker.h"

/* A failure that comes sooner is cheap enough to repeat. */
#define SLOW_US G_TIME_SPAN_SECOND
/* Longer than work waits between its tries. */
#define REMEMBERED_US (10 * G_TIME_SPAN_SECOND)

typedef struct {
    char *conninfo;
    DbUse use;
    char *failure; /* NULL while the server answers */
    int64_t failed_us;
    bool probing;
} Breaker;

static GMutex lock;
static GSList *breakers; /* they last as long as the process */

static Breaker *find(const char *conninfo, DbUse use)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

    for (const GSList *link = breakers; link; link = link->next) {
        Breaker *breaker = link->data;

        if (breaker->use == use && strcmp(breaker->conninfo, conninfo) == 0)
            return breaker;
    }
    breakers = g_slist_prepend(breakers, g_memdup2(&(Breaker){g_strdup(conninfo), use}, sizeof(Breaker)));
    return breakers->data;
}

static Db *try_server(Breaker *breaker, Error **error)
{
    g_autoptr(Error) cause = NULL;
    int64_t start_us = g_get_monotonic_time();
    Db *db = db_open_for(breaker->conninfo, breaker->use, &cause);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

    g_clear_pointer(&breaker->failure, g_free);
    breaker->failed_us = g_get_monotonic_time();
    if (error_is(cause, ERROR_DISCONNECTED) && breaker->failed_us - start_us >= SLOW_US)
        breaker->failure = g_strdup(cause->message);
    if (!db)
        error_pass(error, &cause);
    return db;
}

static void *probe(void *data)
{
    Breaker *breaker = data;
    g_autoptr(Db) db = try_server(breaker, NULL);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

    breaker->probing = false;
    return NULL;
}

static bool may_try(Breaker *breaker, Error **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

    if (!breaker->failure ||
        (!breaker->probing && g_get_monotonic_time() - breaker->failed_us > REMEMBERED_US))
        return true;
    if (!breaker->probing)
        g_thread_unref(g_thread_new("probe", probe, breaker));
    breaker->probing = true;
    return error_set(error, ERROR_DISCONNECTED, "%s", breaker->failure);
}

Db *breaker_open(const char *conninfo, DbUse use, Error **error)
{
    Breaker *breaker = find(conninfo, use);

    return may_try(breaker, error) ? try_server(breaker, error) : NULL;
}
