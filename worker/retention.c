#include "worker/retention.h"

#include "core/log.h"
#include "core/loop.h"
#include "repo/purge.h"

#include <inttypes.h>

#define LONGEST_PAUSE_MS 3600000
/* Leaves the database to the jobs for most of the time. */
#define BATCH_PAUSE_MS 20

struct Retention {
    const RepoSettings *settings;
    int64_t age_ms;
    Loop loop;
};

static void purge_once(Retention *retention)
{
    g_autoptr(Repo) repo = repo_new(retention->settings);
    g_autoptr(Error) cause = NULL;
    Purge purge = {retention->age_ms};

    while (purge_some(repo, &purge, &cause) && !purge.done &&
           bell_wait(&retention->loop.bell, BATCH_PAUSE_MS))
        continue;
    if (purge.executions > 0)
        log_info("purged old executions: %" PRId64, purge.executions);
    if (cause)
        log_warn("old history is purged later: %s", cause->message);
}

static void *purge_until_closed(void *data)
{
    Retention *retention = data;

    do
        purge_once(retention);
    while (bell_wait(&retention->loop.bell, MIN(retention->age_ms, LONGEST_PAUSE_MS)));
    return NULL;
}

Retention *retention_open(const RepoSettings *settings, int64_t age_ms)
{
    Retention *retention = g_new(Retention, 1);

    *retention = (Retention){settings, age_ms};
    loop_start(&retention->loop, "retention", purge_until_closed, retention);
    return retention;
}

void retention_close(Retention *retention)
{
    loop_stop(&retention->loop);
    g_free(retention);
}
