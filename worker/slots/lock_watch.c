#include "worker/slots/lock_watch.h"

#include "core/loop.h"

#include <inttypes.h>

#define LOOK_EVERY_MS 500
/* Work is asked about once it has not committed for this long, and then ever more seldom. */
#define STALL_US (3 * G_TIME_SPAN_SECOND)
#define MOST_PAUSE_US (10 * G_TIME_SPAN_SECOND)
#define REMINDER_US G_TIME_SPAN_MINUTE

typedef struct {
    int64_t epoch;
    Host *host;
    LogScope scope;
    int64_t checkpoints, moved_us; /* the host's count, and when it was last seen to change */
    int64_t ask_at_us;
    char *reason;    /* NULL unless it is blocked */
    int64_t since_s; /* since 1970 */
    int64_t logged_us;
} Watched;

struct LockWatch {
    GMutex lock;
    GHashTable *by_epoch;
    Loop loop;
};

static void watched_free(void *watched)
{
    g_free(((Watched *)watched)->reason);
    g_free(watched);
}

/* Takes over `reason`. */
static void note_reason(Watched *watched, char *reason)
{
    int64_t now_us = g_get_monotonic_time();
    int64_t now_s = g_get_real_time() / G_TIME_SPAN_SECOND;
    LogScope outer = log_enter(watched->scope);

    if (reason && !watched->reason) {
        watched->since_s = now_s;
        watched->logged_us = now_us;
        log_warn("waiting: %s", reason);
    } else if (reason && now_us - watched->logged_us > REMINDER_US) {
        watched->logged_us = now_us;
        log_warn("waiting for %" PRId64 " s now: %s", now_s - watched->since_s, reason);
    }
    log_enter(outer);
    g_free(watched->reason);
    watched->reason = reason;
}

/* Whether it has committed since the last call, which ends any wait. */
static bool has_moved(Watched *watched)
{
    int64_t checkpoints = watched->host->checkpoints;

    if (checkpoints == watched->checkpoints)
        return false;
    watched->checkpoints = checkpoints;
    watched->moved_us = g_get_monotonic_time();
    watched->ask_at_us = watched->moved_us + STALL_US;
    g_clear_pointer(&watched->reason, g_free);
    return true;
}

/* The sessions of the work whose turn to be asked about is longest overdue, or NULL. */
static GPtrArray *take_due(LockWatch *watch, int64_t *epoch)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watch->lock);
    int64_t now_us = g_get_monotonic_time();
    Watched *due = NULL;
    GHashTableIter each;

    g_hash_table_iter_init(&each, watch->by_epoch);
    for (void *value; g_hash_table_iter_next(&each, NULL, &value);) {
        Watched *watched = value;

        if (!has_moved(watched) && watched->ask_at_us < (due ? due->ask_at_us : now_us))
            due = watched;
    }
    if (!due)
        return NULL;
    due->ask_at_us = now_us + MIN((now_us - due->moved_us) / 4, MOST_PAUSE_US);
    *epoch = due->epoch;
    return host_backends(due->host);
}

/* No lock is held while a server is asked, so one that is slow holds up neither slots nor heartbeats. */
static bool ask_about_one(LockWatch *watch)
{
    int64_t epoch = 0;
    g_autoptr(GPtrArray) backends = take_due(watch, &epoch);
    g_autofree char *reason = NULL;
    bool answered = true;

    if (!backends)
        return false;
    for (guint i = 0; answered && !reason && i < backends->len; i++)
        answered = backend_blocker(backends->pdata[i], &reason, NULL);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watch->lock);
    Watched *watched = g_hash_table_lookup(watch->by_epoch, &epoch);

    if (answered && watched && !has_moved(watched))
        note_reason(watched, g_steal_pointer(&reason));
    return true;
}

static void *watch_until_closed(void *data)
{
    LockWatch *watch = data;

    for (int64_t wait_ms = LOOK_EVERY_MS; bell_wait(&watch->loop.bell, wait_ms);)
        wait_ms = ask_about_one(watch) ? 0 : LOOK_EVERY_MS;
    return NULL;
}

LockWatch *lock_watch_open(void)
{
    LockWatch *watch = g_new0(LockWatch, 1);

    g_mutex_init(&watch->lock);
    watch->by_epoch = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, watched_free);
    loop_start(&watch->loop, "lock watch", watch_until_closed, watch);
    return watch;
}

void lock_watch_close(LockWatch *watch)
{
    loop_stop(&watch->loop);
    g_hash_table_unref(watch->by_epoch);
    g_mutex_clear(&watch->lock);
    g_free(watch);
}

void lock_watch_add(LockWatch *watch, int64_t epoch, Host *host)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watch->lock);
    Watched *watched = g_new(Watched, 1);
    int64_t now_us = g_get_monotonic_time();

    *watched =
        (Watched){epoch, host, log_current_scope(), .moved_us = now_us, .ask_at_us = now_us + STALL_US};
    g_hash_table_replace(watch->by_epoch, &watched->epoch, watched);
}

void lock_watch_remove(LockWatch *watch, int64_t epoch)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watch->lock);

    g_hash_table_remove(watch->by_epoch, &epoch);
}

json_t *lock_watch_report(LockWatch *watch)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watch->lock);
    json_t *report = json_object();
    GHashTableIter each;

    g_hash_table_iter_init(&each, watch->by_epoch);
    for (void *value; g_hash_table_iter_next(&each, NULL, &value);) {
        Watched *watched = value;

        if (has_moved(watched) || !watched->reason)
            continue;
        /* A character that the repository's encoding lacks would fail the heartbeat that carries it. */
        g_autofree char *valid = g_utf8_make_valid(watched->reason, -1);
        g_autofree char *reason = g_str_to_ascii(valid, "C");

        json_object_set_new(report, DB_LONG(watched->epoch),
                            json_pack("{ss sI}", "reason", reason, "since", (json_int_t)watched->since_s));
    }
    return report;
}
