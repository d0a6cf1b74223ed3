#include "worker/catalog.h"

#include "core/log.h"
#include "core/names.h"
#include "items/source/stamp.h"

/* A burst of lookups shares one look at the folder. */
#define FRESH_US (20 * G_TIME_SPAN_MILLISECOND)

typedef struct {
    char *stamp;
    Job *job;      /* the last good version, or NULL */
    char *problem; /* with the current one, or NULL */
} Entry;

struct Catalog {
    char *folder;
    bool report;
    GMutex lock;
    GHashTable *entries; /* by path */
    int64_t scanned_us;
};

static void entry_free(void *memory)
{
    Entry *entry = memory;

    g_clear_pointer(&entry->job, job_unref);
    g_free(entry->stamp);
    g_free(entry->problem);
    g_free(entry);
}

static void update(const Catalog *catalog, Entry *entry, const char *path)
{
    g_autofree char *stamp = source_stamp(path, NULL);
    g_autoptr(Error) cause = NULL;

    if (g_strcmp0(stamp, entry->stamp) == 0)
        return;
    g_free(entry->stamp);
    entry->stamp = g_steal_pointer(&stamp);
    g_clear_pointer(&entry->problem, g_free);

    Job *job = job_load(path, &cause);

    if (job) {
        g_clear_pointer(&entry->job, job_unref);
        entry->job = job;
        return;
    }
    entry->problem = g_strdup(cause->message);
    if (catalog->report)
        log_warn("%s%s", cause->message, entry->job ? " (its last good version stays in use)" : "");
}

static void scan(Catalog *catalog)
{
    g_autoptr(GHashTable) known = catalog->entries;
    g_autoptr(GDir) folder = g_dir_open(catalog->folder, 0, NULL);

    catalog->entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, entry_free);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        if (name[0] == '.' || !g_str_has_suffix(name, ".json"))
            continue;
        char *path = g_build_filename(catalog->folder, name, NULL);
        g_autofree void *old_key = NULL;
        void *entry = NULL;

        if (!known || !g_hash_table_steal_extended(known, path, &old_key, &entry))
            entry = g_new0(Entry, 1);
        update(catalog, entry, path);
        g_hash_table_insert(catalog->entries, path, entry);
    }
    catalog->scanned_us = g_get_monotonic_time();
}

Catalog *catalog_open(const char *folder, bool report, Error **error)
{
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR)) {
        error_raise(error, ERROR_USAGE,
                    "there is no folder of job files at \"%s\"; pass --jobs or set TRANCHE_JOBS", folder);
        return NULL;
    }
    Catalog *catalog = g_new0(Catalog, 1);

    catalog->folder = g_strdup(folder);
    catalog->report = report;
    g_mutex_init(&catalog->lock);
    scan(catalog);
    return catalog;
}

void catalog_close(Catalog *catalog)
{
    g_hash_table_unref(catalog->entries);
    g_mutex_clear(&catalog->lock);
    g_free(catalog->folder);
    g_free(catalog);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(Job *const *)a)->name, (*(Job *const *)b)->name);
}

/* `problem`, if not NULL, gets that of one broken file, by preference the one named after `name`. */
static GPtrArray *snapshot(Catalog *catalog, bool force, const char *name, char **problem)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&catalog->lock);
    GPtrArray *jobs = g_ptr_array_new_with_free_func((GDestroyNotify)job_unref);
    GHashTableIter iterator;
    void *path;
    void *value;

    if (force || g_get_monotonic_time() - catalog->scanned_us > FRESH_US)
        scan(catalog);
    g_hash_table_iter_init(&iterator, catalog->entries);
    while (g_hash_table_iter_next(&iterator, &path, &value)) {
        const Entry *entry = value;

        if (entry->job) {
            g_ptr_array_add(jobs, job_ref(entry->job));
        } else if (problem && entry->problem && (!*problem || strstr(path, name))) {
            g_free(*problem);
            *problem = g_strdup(entry->problem);
        }
    }
    g_ptr_array_sort(jobs, compare_names);
    return jobs;
}

GPtrArray *catalog_jobs(Catalog *catalog)
{
    return snapshot(catalog, false, NULL, NULL);
}

GPtrArray *catalog_problems(Catalog *catalog)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&catalog->lock);
    g_autoptr(GList) entries = g_hash_table_get_values(catalog->entries);
    GPtrArray *problems = g_ptr_array_new_with_free_func(g_free);

    for (const GList *link = entries; link; link = link->next) {
        const Entry *entry = link->data;

        if (entry->problem)
            g_ptr_array_add(problems, g_strdup(entry->problem));
    }
    return problems;
}

static void refuse_unknown(const GPtrArray *jobs, const char *name, const char *problem, Error **error)
{
    g_autofree const char **names = g_new0(const char *, jobs->len + 1);
    g_autoptr(GString) message = g_string_new(NULL);

    for (guint i = 0; i < jobs->len; i++)
        names[i] = ((const Job *)jobs->pdata[i])->name;
    g_string_printf(message, "there is no job \"%.200s\"", name);
    if (problem)
        g_string_append_printf(message, ", unless it is in a file that cannot be loaded: %s", problem);
    else if (jobs->len > 0)
        g_string_append_printf(message, "; did you mean \"%s\"?", name_nearest(name, names));
    else
        g_string_append(message, "; the folder of job files holds none");
    error_raise(error, ERROR_NOT_FOUND, "%s", message->str);
}

Job *catalog_find(Catalog *catalog, const char *name, Error **error)
{
    for (bool force = false;; force = true) {
        g_autofree char *problem = NULL;
        g_autoptr(GPtrArray) jobs = snapshot(catalog, force, name, &problem);

        for (guint i = 0; i < jobs->len; i++) {
            Job *job = jobs->pdata[i];
            const Job *twin = i + 1 < jobs->len ? jobs->pdata[i + 1] : NULL;

            if (strcmp(job->name, name) != 0)
                continue;
            if (!twin || strcmp(twin->name, name) != 0)
                return job_ref(job);
            error_raise(error, ERROR_USAGE, "both %s and %s define the job \"%s\"; rename one", job->file,
                        twin->file, name);
            return NULL;
        }
        if (force) {
            refuse_unknown(jobs, name, problem, error);
            return NULL;
        }
    }
}
