#include "worker/triggers/inbox.h"

#include "core/log.h"
#include "items/source/stamp.h"
#include "items/write/disk.h"
#include "worker/triggers/writers.h"

#include <fnmatch.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#define WATCHED (IN_CREATE | IN_MODIFY | IN_CLOSE_WRITE | IN_ATTRIB | IN_MOVED_TO | IN_ONLYDIR)

static const char *const IGNORED[] = {
    ".*",     "~*",        "#*#",        "*~",           "*.tmp",      "*.temp",      "*.swp",
    "*.part", "*.partial", "*.filepart", "*.crdownload", "*.download", "*._COPYING_", ("*" REASON_SUFFIX),
};

typedef struct {
    InboxFile file;   /* its stamp is NULL from an event until the next scan */
    int64_t since_us; /* when that stamp was first seen */
    int64_t scan;     /* the last one that it was known to be there for */
    bool renamed_in, being_written;
    bool told;    /* why it is not taken */
    bool refused; /* for its name */
} Sighting;

struct Inbox {
    const InboxRules *rules;
    char *markers;         /* a pattern, or NULL */
    int events;            /* -1 if scans have to do */
    GHashTable *sightings; /* by name */
    int64_t scan, scan_at_us;
};

static void sighting_free(void *memory)
{
    Sighting *sighting = memory;

    g_free(sighting->file.path);
    g_free(sighting->file.stamp);
    g_free(sighting);
}

static char *marker_name(const char *marker, const char *name)
{
    const char *dot = strrchr(name, '.');
    g_autofree char *stem = g_strndup(name, dot ? (size_t)(dot - name) : strlen(name));
    GString *text = g_string_new(marker);

    if (!g_string_replace(text, "{name}", name, 0))
        g_string_replace(text, "{stem}", stem, 0);
    return g_string_free(text, FALSE);
}

static char *marker_path(const Inbox *inbox, const InboxFile *file)
{
    g_autofree char *name = marker_name(inbox->rules->marker, strrchr(file->path, '/') + 1);

    return g_build_filename(inbox->rules->folder, name, NULL);
}

Inbox *inbox_open(const InboxRules *rules)
{
    Inbox *inbox = g_new(Inbox, 1);

    *inbox = (Inbox){rules, rules->marker ? marker_name(rules->marker, "*") : NULL,
                     inotify_init1(IN_NONBLOCK | IN_CLOEXEC),
                     g_hash_table_new_full(g_str_hash, g_str_equal, g_free, sighting_free)};
    return inbox;
}

void inbox_close(Inbox *inbox)
{
    if (inbox->events >= 0)
        close(inbox->events);
    g_hash_table_unref(inbox->sightings);
    g_free(inbox->markers);
    g_free(inbox);
}

bool inbox_takes_name(const char *pattern, const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(IGNORED); i++) {
        if (fnmatch(IGNORED[i], name, FNM_CASEFOLD) == 0)
            return false;
    }
    return fnmatch(pattern, name, FNM_CASEFOLD) == 0;
}

static bool is_wanted(const Inbox *inbox, const char *name)
{
    return inbox_takes_name(inbox->rules->pattern, name) &&
           !(inbox->markers && g_pattern_match_simple(inbox->markers, name));
}

static Sighting *sight(Inbox *inbox, const char *name)
{
    Sighting *sighting = g_hash_table_lookup(inbox->sightings, name);

    if (!sighting) {
        sighting = g_new0(Sighting, 1);
        sighting->file.path = g_build_filename(inbox->rules->folder, name, NULL);
        g_hash_table_insert(inbox->sightings, g_strdup(name), sighting);
    }
    sighting->scan = inbox->scan;
    return sighting;
}

static void note(Inbox *inbox, const struct inotify_event *event)
{
    inbox->scan_at_us = 0;
    if (event->mask & IN_Q_OVERFLOW)
        g_hash_table_remove_all(inbox->sightings);
    if (event->len == 0 || !is_wanted(inbox, event->name))
        return;
    Sighting *sighting = sight(inbox, event->name);

    g_clear_pointer(&sighting->file.stamp, g_free);
    if (!(event->mask & IN_ATTRIB)) {
        sighting->renamed_in = event->mask & IN_MOVED_TO;
        sighting->being_written = event->mask & IN_MODIFY;
    }
}

static void read_events(Inbox *inbox)
{
    _Alignas(struct inotify_event) char buffer[16384];

    for (ssize_t got; inbox->events >= 0 && (got = read(inbox->events, buffer, sizeof buffer)) > 0;) {
        for (const char *at = buffer; at < buffer + got;) {
            const struct inotify_event *event = (const void *)at;

            note(inbox, event);
            at += sizeof *event + event->len;
        }
    }
}

bool inbox_is_due(Inbox *inbox)
{
    read_events(inbox);
    return g_get_monotonic_time() >= inbox->scan_at_us;
}

static int64_t microseconds(struct timespec time)
{
    return time.tv_sec * G_USEC_PER_SEC + time.tv_nsec / 1000;
}

static void tell_once(Sighting *sighting, const char *reason)
{
    if (!sighting->told)
        log_info("%s is not taken: %s", sighting->file.path, reason);
    sighting->told = true;
}

static void examine(Sighting *sighting)
{
    InboxFile *file = &sighting->file;
    g_autofree char *stamp = source_stamp(file->path, NULL);
    struct stat status;

    if (lstat(file->path, &status) != 0 || S_ISDIR(status.st_mode)) {
        g_clear_pointer(&file->stamp, g_free);
    } else if (!S_ISREG(status.st_mode) || !g_utf8_validate(file->path, -1, NULL)) {
        g_clear_pointer(&file->stamp, g_free);
        tell_once(sighting, S_ISREG(status.st_mode) ? "its name is not UTF-8" : "it is not an ordinary file");
    } else if (g_strcmp0(stamp, file->stamp) != 0) {
        /* No event told of this change. */
        sighting->renamed_in &= !file->stamp;
        g_free(file->stamp);
        file->stamp = g_steal_pointer(&stamp);
        /* A sender whose clock is ahead may have set the first. */
        file->modified_us = MIN(microseconds(status.st_mtim), microseconds(status.st_ctim));
        sighting->since_us = g_get_monotonic_time();
    }
}

static bool list(Inbox *inbox, Error **error)
{
    const char *folder = inbox->rules->folder;

    if (!disk_exists(folder))
        mkdir(folder, 0777);
    /* Each time, since the folder may have been made anew. */
    inotify_add_watch(inbox->events, folder, WATCHED);
    g_autoptr(GDir) names = g_dir_open(folder, 0, error);

    inbox->scan++;
    for (const char *name; names && (name = g_dir_read_name(names));) {
        if (is_wanted(inbox, name))
            examine(sight(inbox, name));
    }
    return names != NULL;
}

static int oldest_first(const void *a, const void *b)
{
    const InboxFile *left = *(InboxFile *const *)a;
    const InboxFile *right = *(InboxFile *const *)b;

    if (left->modified_us != right->modified_us)
        return left->modified_us < right->modified_us ? -1 : 1;
    return strcmp(left->path, right->path);
}

/* Forgets the files that are gone, and gives those that nothing has happened to since they were listed. */
static GPtrArray *still_there(Inbox *inbox)
{
    GPtrArray *sightings = g_ptr_array_new();
    GHashTableIter iterator;
    void *value;

    read_events(inbox);
    g_hash_table_iter_init(&iterator, inbox->sightings);
    while (g_hash_table_iter_next(&iterator, NULL, &value)) {
        const Sighting *sighting = value;

        if (sighting->scan != inbox->scan)
            g_hash_table_iter_remove(&iterator);
        else if (sighting->file.stamp && !sighting->refused)
            g_ptr_array_add(sightings, value);
    }
    g_ptr_array_sort(sightings, oldest_first);
    return sightings;
}

/* A marker that is older than the file was left by an earlier upload. */
static bool is_marked(const Inbox *inbox, const InboxFile *file)
{
    g_autofree char *path = marker_path(inbox, file);
    struct stat status;

    return lstat(path, &status) == 0 && microseconds(status.st_ctim) >= file->modified_us;
}

GPtrArray *inbox_scan(Inbox *inbox, bool in_order, Error **error)
{
    const InboxRules *rules = inbox->rules;
    int64_t now_us = g_get_monotonic_time();

    if (!list(inbox, error))
        return NULL;
    inbox->scan_at_us = now_us + rules->scan_ms * G_TIME_SPAN_MILLISECOND;
    g_autoptr(GPtrArray) sightings = still_there(inbox);
    GPtrArray *whole = g_ptr_array_new();

    for (guint i = 0; i < sightings->len; i++) {
        Sighting *sighting = sightings->pdata[i];
        int64_t quiet_at_us = sighting->since_us + rules->quiet_ms * G_TIME_SPAN_MILLISECOND;

        if (rules->marker && !is_marked(inbox, &sighting->file))
            continue;
        if (!rules->marker && !sighting->renamed_in && quiet_at_us > now_us) {
            inbox->scan_at_us = MIN(inbox->scan_at_us, quiet_at_us);
            if (in_order)
                break;
        } else if (file_is_being_written(sighting->file.path, sighting->being_written)) {
            tell_once(sighting, "it is still open for writing");
        } else {
            g_ptr_array_add(whole, &sighting->file);
        }
    }
    return whole;
}

void inbox_refuse(Inbox *inbox, const InboxFile *file, const char *reason)
{
    Sighting *sighting = sight(inbox, strrchr(file->path, '/') + 1);

    sighting->refused = true;
    sighting->told = false;
    tell_once(sighting, reason);
}

void inbox_forget(const Inbox *inbox, const InboxFile *file)
{
    bool own = inbox->markers && strcmp(inbox->markers, inbox->rules->marker) != 0;
    g_autofree char *path = own ? marker_path(inbox, file) : NULL;

    /* If the name is in use again, the marker may be that upload's. */
    if (path && !disk_exists(file->path))
        unlink(path);
}
