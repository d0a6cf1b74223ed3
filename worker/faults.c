#include "worker/faults.h"

/* For a lock, a time-out or a shortage, which may be one job's alone and still pass. */
#define PASSING_PATIENCE_US (5 * G_TIME_SPAN_MINUTE)
#define LASTING_PATIENCE_US (20 * G_TIME_SPAN_SECOND)
/* A request that has not come again by now has gone to another worker, or its sender has given up. */
#define STALE_US (30 * G_TIME_SPAN_MINUTE)
/* A few failures that lie far apart say nothing of the time between them. */
#define LEAST_FAILURES 10

typedef struct {
    int64_t since_us, last_us, patience_us, failures;
} Run;

struct Faults {
    GMutex lock;
    GHashTable *runs; /* by request id */
};

Faults *faults_new(void)
{
    Faults *faults = g_new0(Faults, 1);

    g_mutex_init(&faults->lock);
    faults->runs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return faults;
}

void faults_free(Faults *faults)
{
    g_hash_table_unref(faults->runs);
    g_mutex_clear(&faults->lock);
    g_free(faults);
}

static bool has_class(const Error *cause, const char *classes)
{
    g_autofree char *pattern = g_strdup_printf("\\(SQLSTATE (%s)...\\)$", classes);

    return g_regex_match_simple(pattern, cause->message, 0, 0);
}

static int64_t patience_for(const Error *cause)
{
    /* A value that the database cannot hold, or one past a limit of its own. */
    if (has_class(cause, "22|54"))
        return 0;
    /* Resources, objects that are in use, cancellations and time-outs, and the operating system. */
    return error_is(cause, ERROR_FAILED) && !has_class(cause, "53|55|57|58") ? LASTING_PATIENCE_US
                                                                             : PASSING_PATIENCE_US;
}

static gboolean is_stale(void *id G_GNUC_UNUSED, void *run, void *now_us)
{
    return *(int64_t *)now_us - ((Run *)run)->last_us > STALE_US;
}

bool faults_add(Faults *faults, const char *request_id, const Error *cause, int64_t now_us)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&faults->lock);
    int64_t patience_us = patience_for(cause);

    g_hash_table_foreach_remove(faults->runs, is_stale, &now_us);
    Run *run = g_hash_table_lookup(faults->runs, request_id);

    if (!run) {
        run = g_memdup2(&(Run){now_us}, sizeof(Run));
        g_hash_table_insert(faults->runs, g_strdup(request_id), run);
    }
    run->last_us = now_us;
    run->patience_us = MAX(run->patience_us, patience_us);
    run->failures++;
    return run->patience_us == 0 ||
           (run->failures >= LEAST_FAILURES && now_us - run->since_us >= run->patience_us);
}

void faults_forget(Faults *faults, const char *request_id)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&faults->lock);

    g_hash_table_remove(faults->runs, request_id);
}
