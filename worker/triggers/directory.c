/* The `directory` trigger: takes the files that are whole, launches the job for each, and puts them away. A
 * worker acts only on files that it can see. */
#include "core/duration.h"
#include "core/path.h"
#include "items/write/disk.h"
#include "worker/triggers/archive.h"

#define TEND_MS 100
/* While nothing is being loaded, only a restart can bring news. */
#define IDLE_US G_TIME_SPAN_SECOND

typedef struct {
    const Trigger *trigger;
    char *folder;
    InboxRules rules;
    Archive archive;
    Inbox *inbox;
    Aside *aside;
    int64_t follow_at_us;
    bool troubled; /* by an error, the last time */
} Directory;

static void directory_clear(Directory *directory)
{
    g_clear_pointer(&directory->inbox, inbox_close);
    g_clear_pointer(&directory->aside, aside_free);
    g_free(directory->archive.done);
    g_free(directory->archive.failed);
    g_free(directory->archive.duplicates);
    g_free(directory->folder);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Directory, directory_clear)

static char *resolve_folder(const Context *settings, const char *key, const char *base)
{
    g_autofree char *path = path_resolve(context_string(settings, key), base);

    return g_canonicalize_filename(path, "/");
}

static bool directory_parse(Directory *directory, const Context *settings, const char *base, Error **error)
{
    directory->folder = resolve_folder(settings, "path", base);
    directory->archive.done = resolve_folder(settings, "done", directory->folder);
    directory->archive.failed = resolve_folder(settings, "failed", directory->folder);
    directory->archive.duplicates = resolve_folder(settings, "duplicates", directory->folder);
    directory->rules = (InboxRules){directory->folder, context_string(settings, "pattern"),
                                    context_string(settings, "marker")};
    return duration_parse(context_string(settings, "quiet"), &directory->rules.quiet_ms, error) &&
           duration_parse(context_string(settings, "scan"), &directory->rules.scan_ms, error);
}

static bool check_folders(const Directory *directory, const Job *job, Error **error)
{
    const Archive *archive = &directory->archive;

    if (!g_utf8_validate(directory->folder, -1, NULL))
        return error_set(error, ERROR_USAGE, "%s: the name is not UTF-8; rename the folder",
                         directory->folder);
    if (path_is_under(directory->folder, archive->done) ||
        path_is_under(directory->folder, archive->failed) || path_is_under(archive->done, archive->failed) ||
        path_is_under(archive->failed, archive->done))
        return error_set(
            error, ERROR_USAGE,
            "\"done\" and \"failed\" must be two folders that hold neither the inbox nor each other");
    if (path_is_under(directory->folder, archive->duplicates) ||
        path_is_under(archive->duplicates, archive->failed))
        return error_set(
            error, ERROR_USAGE,
            "\"duplicates\" must be a folder that does not hold the inbox, and is not under \"failed\"");
    return strcmp(directory->folder, job->folder) != 0 ||
           error_set(error, ERROR_USAGE,
                     "\"path\" is the folder of the job files, where no upload belongs; give the inbox a "
                     "folder of its own");
}

static bool fits(const Job *job, const Context *settings, Error **error)
{
    g_auto(Directory) directory = {0};

    if (path_is_url(context_string(settings, "path")))
        return error_set(error, ERROR_USAGE, "\"path\" must be a local folder");
    if (!directory_parse(&directory, settings, job->folder, error) || !check_folders(&directory, job, error))
        return false;
    if (strchr(directory.rules.pattern, '/') ||
        (directory.rules.marker && strchr(directory.rules.marker, '/')))
        return error_set(
            error, ERROR_USAGE,
            "\"pattern\" and \"marker\" are names, without \"/\"; give each folder its own trigger");
    return trigger_check_arrivals(job, settings, error);
}

/* One file that cannot be dealt with must not hold up the others. */
static Error **unless_set(Error **first)
{
    return *first ? NULL : first;
}

static bool take_files(Directory *directory, Error **error)
{
    g_autoptr(Job) job = trigger_job(directory->trigger, error);
    g_autoptr(GPtrArray) files = job ? inbox_scan(directory->inbox, job_needs_order(job), error) : NULL;
    g_autoptr(Error) first = NULL;

    if (!files)
        return false;
    for (guint i = 0; i < files->len && !directory->trigger->closing; i++) {
        const InboxFile *file = files->pdata[i];
        bool recordable;

        if (!trigger_can_record(directory->trigger, file->path, &recordable, error))
            return false;
        directory->follow_at_us = 0;
        if (!recordable)
            inbox_refuse(directory->inbox, file,
                         "its path has a character that the repository's encoding lacks; rename it");
        else if (aside_take(directory->aside, file, unless_set(&first)))
            inbox_forget(directory->inbox, file);
    }
    return !first || error_pass(error, &first);
}

static bool launch_arrival(const Directory *directory, const Job *job, const json_t *row, Error **error)
{
    const Arrival arrival = {context_string(row, "path"), context_string(row, "location"),
                             context_string(row, "request_id")};
    g_autoptr(json_t) arguments =
        json_pack("{ss}", context_string(directory->trigger->settings, "parameter"), arrival.path);

    return trigger_launch(
        directory->trigger,
        (Launch){job, arguments, {directory->folder, true}, .request_id = arrival.id, .arrival = arrival},
        error);
}

/* A file waits for the earlier ones of its name or, where order matters, for all earlier ones. */
static bool launch_waiting(const Directory *directory, const json_t *due, Error **error)
{
    g_autoptr(GHashTable) busy = g_hash_table_new(g_str_hash, g_str_equal);
    size_t index;
    json_t *row;

    json_array_foreach (due, index, row) {
        const char *path = context_string(row, "path");

        if (json_object_get(row, "status") || directory->trigger->closing ||
            g_hash_table_contains(busy, path) || !disk_exists(context_string(row, "location")))
            continue;
        g_autoptr(Error) cause = NULL;
        g_autoptr(Job) job = trigger_job(directory->trigger, &cause);

        if (job && launch_arrival(directory, job, row, &cause))
            continue;
        if (!error_is(cause, ERROR_RUNNING))
            return error_pass(error, &cause);
        if (job_needs_order(job))
            break;
        g_hash_table_add(busy, (void *)path);
    }
    return true;
}

static bool any_in_sight(const json_t *due)
{
    size_t index;
    json_t *row;

    json_array_foreach (due, index, row) {
        if (disk_exists(context_string(row, "location")))
            return true;
    }
    return false;
}

/* One name that the repository cannot hold would fail the call for all. Such a file, which a worker with an
 * older build or another repository may have taken, goes back to the inbox as soon as its name is free. */
static json_t *files_to_record(const Directory *directory, Error **error)
{
    g_autoptr(json_t) files = aside_unrecorded(directory->aside);

    for (size_t i = json_array_size(files); i-- > 0;) {
        const char *path = context_string(json_array_get(files, i), "path");
        const char *location = context_string(json_array_get(files, i), "location");
        bool recordable;

        if (!trigger_can_record(directory->trigger, path, &recordable, error))
            return NULL;
        if (recordable)
            continue;
        if (move_file(location, path, NULL))
            aside_tidy(directory->aside, location);
        json_array_remove(files, i);
    }
    return g_steal_pointer(&files);
}

static bool follow_arrivals(Directory *directory, Error **error)
{
    const Trigger *trigger = directory->trigger;
    g_autoptr(json_t) taken = files_to_record(directory, error);

    if (!taken)
        return false;
    g_autoptr(json_t) news = trigger_call(
        trigger, "arrivals",
        json_pack("{ss ss sO}", "job", trigger->job, "inbox", directory->folder, "taken", taken), error);
    const json_t *due = json_object_get(news, "due");
    g_autoptr(Error) first = NULL;
    size_t index;
    json_t *row;

    if (!news)
        return false;
    aside_recorded(directory->aside, taken);
    if (!context_bool(news, "loading") && !any_in_sight(due))
        directory->follow_at_us = g_get_monotonic_time() + IDLE_US;
    launch_waiting(directory, due, &first);
    json_array_foreach (due, index, row) {
        if (json_object_get(row, "status") && !trigger->closing && !error_is(first, ERROR_DISCONNECTED))
            archive_file(&directory->archive, row, unless_set(&first));
    }
    return !first || error_pass(error, &first);
}

static bool tend(void *self, int64_t *wait_ms, Error **error)
{
    Directory *directory = self;

    *wait_ms = TEND_MS;
    if (directory->troubled || inbox_is_due(directory->inbox))
        take_files(directory, error);
    if (directory->troubled || g_get_monotonic_time() >= directory->follow_at_us)
        follow_arrivals(directory, unless_set(error));
    directory->troubled = *error != NULL;
    return !directory->troubled;
}

static void *open_directory(const Trigger *trigger)
{
    Directory *directory = g_new0(Directory, 1);

    directory->trigger = directory->archive.trigger = trigger;
    directory_parse(directory, trigger->settings, trigger->folder, NULL);
    directory->inbox = inbox_open(&directory->rules);
    directory->archive.aside = directory->aside = aside_new(directory->folder, trigger->job);
    return directory;
}

static void close_directory(void *self)
{
    directory_clear(self);
    g_free(self);
}

static const Setting SETTINGS[] = {
    {"path", SETTING_LITERAL,
     "The folder to watch, starting at the job's file. Folders in it are not watched.", .required = true},
    {"pattern", SETTING_LITERAL,
     "Which names to take, in any letter case. Hidden and temporary names are never taken.",
     .fallback = "\"*\""},
    {"quiet", SETTING_LITERAL,
     "How long a file that was not renamed in must stay unchanged to count as whole.", .fallback = "\"5s\""},
    {"marker", SETTING_LITERAL,
     "Take a file only once this one has been made after it, such as `{name}.done`, `{stem}.ok` or "
     "`_SUCCESS`."},
    {"scan", SETTING_LITERAL, "How often to look for files that inotify does not report, as on NFS.",
     .fallback = "\"2s\""},
    {"done", SETTING_LITERAL, "Where loaded files go, starting at `path` and on its file system.",
     .fallback = "\"done\""},
    {"duplicates", SETTING_LITERAL, "Where files go whose content was loaded under another name.",
     .fallback = "\"duplicates\""},
    {"failed", SETTING_LITERAL, "Where the other files go, each with the reason beside it.",
     .fallback = "\"failed\""},
    {"parameter", SETTING_LITERAL, "The file parameter that gets each file.", .fallback = "\"file\""},
    {.members = TRIGGER_SETTINGS},
    {0},
};

const TriggerType directory_trigger = {
    {{"directory", "Launches the job for each file that arrives in a folder, and then puts the file away.",
      SETTINGS},
     fits},
    open_directory,
    tend,
    close_directory,
};
