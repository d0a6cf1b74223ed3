#include "worker/triggers/archive.h"

#include "core/log.h"
#include "core/path.h"
#include "core/status.h"
#include "items/source/digest.h"
#include "items/write/disk.h"
#include "worker/triggers/writers.h"

#include <inttypes.h>
#include <unistd.h>

/* Leaves room for the suffixes in a name of 255 bytes. */
#define REASON_STEM_MAX 230

typedef struct {
    bool done, duplicate;
    char *reason; /* NULL if the file was simply loaded */
} Verdict;

static void verdict_clear(Verdict *verdict)
{
    g_free(verdict->reason);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Verdict, verdict_clear)

static bool has_changed(const Archive *archive, const json_t *arrival, bool *changed, Error **error)
{
    const json_t *loaded = json_object_get(arrival, "file");
    g_autoptr(GPtrArray) found = blob_list(context_string(arrival, "location"), error);
    const BlobInfo *now = found ? found->pdata[0] : NULL;
    SourceDigest whole;

    if (!now || !json_is_object(loaded) || g_strcmp0(now->stamp, context_string(loaded, "stamp")) == 0)
        return now != NULL;
    if (!source_digest(now, now->size, &archive->trigger->closing, &whole, error))
        return false;
    *changed = g_strcmp0(whole.stored, context_string(loaded, "stored")) != 0;
    return true;
}

static bool judge(const Archive *archive, const json_t *arrival, Verdict *verdict, Error **error)
{
    const char *job = archive->trigger->job;
    const char *status = context_string(arrival, "status");
    const char *message = context_string(arrival, "message");
    int64_t id = context_long(arrival, "job_execution_id", 0);
    bool completed = status_parse(status) == STATUS_COMPLETED;
    bool changed = false;

    if (completed && !has_changed(archive, arrival, &changed, error))
        return false;
    verdict->done = completed && !changed;
    verdict->duplicate = verdict->done && json_object_get(json_object_get(arrival, "context"), DUPLICATE_OF);
    if (!id)
        verdict->reason = g_strdup_printf(
            "Job \"%s\" was not launched: %s\nPut that right, then drop the file again.\n", job, message);
    else if (changed)
        verdict->reason =
            g_strdup_printf("The file changed after execution %" PRId64 " of job \"%s\" had read "
                            "it, so what it now holds is not what was loaded.\n",
                            id, job);
    else if (g_strcmp0(context_string(arrival, "exit_code"), EXIT_REFUSED) == 0)
        verdict->reason =
            g_strdup_printf("Execution %" PRId64 " of job \"%s\" was refused: %s\n", id, job, message);
    else if (!completed)
        verdict->reason = g_strdup_printf(
            "Execution %" PRId64 " of job \"%s\" ended %s%s%s\nGo on with `tranche restart %" PRId64
            "`, or drop a repaired file under the same name.\n",
            id, job, status, message && *message ? ": " : ".", message ? message : "", id);
    else if (g_strcmp0(context_string(arrival, "exit_code"), EXIT_NOOP) == 0)
        verdict->reason = g_strdup_printf("Nothing was loaded: %s\n", message);
    return true;
}

/* Returns the repository's answer. Takes over `facts`. */
static json_t *record(const Archive *archive, const json_t *arrival, json_t *facts, Error **error)
{
    json_object_set(facts, "arrival", json_object_get(arrival, "arrival_id"));
    json_object_set(facts, "version", json_object_get(arrival, "version"));
    return trigger_call(archive->trigger, "move", facts, error);
}

/* A file keeps its name, by which it is known if it is dropped again. So where the name is in use, it goes
 * into a folder of its own. NULL if that will not do either. */
static char *candidate(const json_t *arrival, const char *folder, int attempt)
{
    g_autofree char *own =
        g_strdup_printf("%s/%" PRId64 "%s%.0d", folder, context_long(arrival, "arrival_id", 0),
                        attempt > 1 ? "-" : "", attempt > 1 ? attempt : 0);
    const char *parent = attempt ? own : folder;
    g_autofree char *path = g_strconcat(parent, strrchr(context_string(arrival, "path"), '/'), NULL);
    bool blocked = attempt && disk_exists(own) && !g_file_test(own, G_FILE_TEST_IS_DIR);

    return blocked || disk_exists(path) ? NULL : g_steal_pointer(&path);
}

/* Records a free target in `folder`, and puts it in the arrival. ERROR_FENCED if another worker is ahead. */
static bool reserve(const Archive *archive, json_t *arrival, const char *folder, Error **error)
{
    for (int attempt = 0;; attempt++) {
        g_autofree char *target = candidate(arrival, folder, attempt);
        g_autoptr(json_t) answer =
            target ? record(archive, arrival, json_pack("{ss}", "target", target), error) : NULL;

        if (!target || context_bool(answer, "taken"))
            continue;
        if (!answer)
            return false;
        if (context_bool(answer, "stale"))
            return error_set(error, ERROR_FENCED, "the arrival has changed");
        context_set_long(arrival, "version", context_long(arrival, "version", 0) + 1);
        context_set_string(arrival, "target", target);
        /* An earlier file of that name may have got there, and given up the target, since we looked. */
        if (!disk_exists(target))
            return true;
        if (!disk_exists(context_string(arrival, "location")))
            return error_set(error, ERROR_FENCED, "the file has been moved");
    }
}

static char *reason_path(const char *file)
{
    const char *name = strrchr(file, '/') + 1;

    return g_strdup_printf("%.*s" REASON_SUFFIX, (int)(name - file) + REASON_STEM_MAX, file);
}

static bool write_reason(const char *file, const char *reason, Error **error)
{
    g_autofree char *folder = g_path_get_dirname(file);
    g_autofree char *path = reason_path(file);

    if (!g_file_test(folder, G_FILE_TEST_IS_DIR) && !disk_make_folder(folder, error))
        return false;
    if (!reason)
        unlink(path);
    return !reason || g_file_set_contents_full(path, reason, -1,
                                               G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                               0666, error);
}

static bool settle(const Archive *archive, const json_t *arrival, const char *place, bool done, Error **error)
{
    const char *location = context_string(arrival, "location");
    g_autofree char *old_reason = reason_path(location);

    if (strcmp(place, location) != 0 && !disk_exists(location)) {
        unlink(old_reason);
        aside_tidy(archive->aside, location);
    }
    g_autoptr(json_t) answer = record(
        archive, arrival, json_pack("{ss ss}", "location", place, "stage", done ? "done" : "failed"), error);

    return answer != NULL;
}

static bool move(const Archive *archive, json_t *arrival, bool target_in_use, Error **error)
{
    const char *location = context_string(arrival, "location");
    const char *target = context_string(arrival, "target");
    g_auto(Verdict) verdict = {0};

    if (!judge(archive, arrival, &verdict, error))
        return false;
    if (verdict.done && file_is_being_written(location, false))
        return true;
    const char *done = verdict.duplicate ? archive->duplicates : archive->done;
    const char *folder = verdict.done ? done : archive->failed;

    /* It was restarted from there, and has failed again. */
    if (!verdict.done && !target && path_is_under(location, folder))
        return write_reason(location, verdict.reason, error) &&
               settle(archive, arrival, location, false, error);
    if ((!target || target_in_use || !path_is_under(target, folder)) &&
        !reserve(archive, arrival, folder, error))
        return false;
    target = context_string(arrival, "target");
    if (!write_reason(target, verdict.reason, error) || !move_file(location, target, error))
        return false;
    log_info("%s is now %s%s%.*s", context_string(arrival, "path"), target, verdict.reason ? ". " : "",
             verdict.reason ? (int)strcspn(verdict.reason, "\n") : 0, verdict.reason ? verdict.reason : "");
    return settle(archive, arrival, target, verdict.done, error);
}

bool archive_file(const Archive *archive, json_t *arrival, Error **error)
{
    const char *location = context_string(arrival, "location");
    const char *target = context_string(arrival, "target");
    g_autofree char *folder = g_path_get_dirname(location);
    g_autoptr(Error) cause = NULL;
    /* The order of these looks matters, since another worker may move the file between any two. */
    bool target_in_use = target && disk_exists(target);
    bool completed = status_parse(context_string(arrival, "status")) == STATUS_COMPLETED;

    if (disk_exists(location))
        return move(archive, arrival, target_in_use, &cause) || error_is(cause, ERROR_FENCED) ||
               error_is(cause, ERROR_STOPPED) || !disk_exists(location) || error_pass(error, &cause);
    if (target && disk_exists(target))
        return disk_sync_name(target, error) &&
               settle(archive, arrival, target, !path_is_under(target, archive->failed), error);
    if (!disk_exists(folder))
        return true;
    /* One of the job's own steps has moved or deleted it. */
    bool settled = settle(archive, arrival, location, completed, error);

    if (settled)
        aside_tidy(archive->aside, location);
    return settled;
}
