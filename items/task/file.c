/* The `file` task. Each action can be cut short anywhere and run again. */
#include "core/json.h"
#include "core/path.h"
#include "items/task/file_taken.h"
#include "items/write/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define COMPARED_BYTES 65536

static const Setting SETTINGS[] = {
    {"action", SETTING_LITERAL, "What to do.", .required = true, .choices = "delete|move|copy"},
    {"path", SETTING_PATH, "The file, or a pattern such as `in/*.csv`, which may match nothing.",
     .required = true},
    {"to", SETTING_PATH, "The file's new path."},
    {"into", SETTING_PATH, "Instead of `to`: the folder for the files, which keep their names."},
    {"overwrite", SETTING_BOOL, "Whether to replace a file of other content that is already there.",
     .fallback = "false"},
    {0},
};

static bool acts(const Context *settings, const char *action)
{
    return strcmp(context_string(settings, "action"), action) == 0;
}

static bool file_check(const Context *settings, Error **error)
{
    const char *to = context_string(settings, "to");
    int targets = (to != NULL) + (context_string(settings, "into") != NULL);

    for (const Setting *row = SETTINGS; row->name; row++) {
        const char *path = row->kind == SETTING_PATH ? context_string(settings, row->name) : NULL;

        if (path && path_is_url(path))
            return error_set(error, ERROR_USAGE,
                             "%s: the file task works on local files only; for a bucket, use a command task "
                             "or a lifecycle rule",
                             path);
    }
    if (acts(settings, "delete"))
        return targets == 0 || error_set(error, ERROR_USAGE, "\"delete\" takes no \"to\" or \"into\"");
    if (to && g_str_has_suffix(to, "/"))
        return error_set(error, ERROR_USAGE, "\"to\" names a file; for a folder, write \"into\"");
    return targets == 1 || error_set(error, ERROR_USAGE, "give either \"to\" or \"into\"");
}

static char *target_of(const Context *settings, const char *source)
{
    const char *to = context_string(settings, "to");
    g_autofree char *name = g_path_get_basename(source);

    if (to && !g_file_test(to, G_FILE_TEST_IS_DIR))
        return g_strdup(to);
    return g_build_filename(to ? to : context_string(settings, "into"), name, NULL);
}

static bool same_content(const char *one, const char *other)
{
    FILE *files[] = {fopen(one, "rbe"), fopen(other, "rbe")};
    g_autofree char *bytes = g_malloc(2 * COMPARED_BYTES);
    bool same = files[0] && files[1];

    while (same && !feof(files[0])) {
        size_t got = fread(bytes, 1, COMPARED_BYTES, files[0]);

        same = !ferror(files[0]) && fread(bytes + COMPARED_BYTES, 1, COMPARED_BYTES, files[1]) == got &&
               memcmp(bytes, bytes + COMPARED_BYTES, got) == 0;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        g_clear_pointer(&files[i], fclose);
    return same;
}

static bool remove_file(const char *path, Error **error)
{
    return (unlink(path) == 0 || errno == ENOENT || disk_error("remove", path, error)) &&
           disk_sync_name(path, error);
}

/* Sets errno, as rename does. */
static bool rename_file(const char *from, const char *to, bool overwrite)
{
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, overwrite ? 0 : RENAME_NOREPLACE) == 0)
        return true;
    /* NFS does not know the flag, but refuses to link over a file. */
    return errno == EINVAL && link(from, to) == 0 && unlink(from) == 0;
}

static bool copy_file(const Env *env, const char *source, const char *target, Error **error)
{
    g_autofree char *folder = g_path_get_dirname(target);
    g_autofree char *draft = g_strdup_printf("%s/.tranche-%s", folder, env->load_id);
    struct stat status;

    if (stat(source, &status) != 0)
        return disk_error("read", source, error);
    unlink(draft);
    int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, status.st_mode & ACCESSPERMS);

    if (fd < 0)
        return disk_error("create", target, error);
    bool copied = disk_copy(fd, target, source, status.st_size, error);

    if (acts(env->settings, "move"))
        futimens(fd, (struct timespec[]){status.st_atim, status.st_mtim});
    if (disk_finish(fd, target, copied, error) &&
        (rename_file(draft, target, context_bool(env->settings, "overwrite")) ||
         disk_error("create", target, error)))
        return disk_sync_name(target, error);
    unlink(draft);
    return false;
}

/* Whether `target` is no more than another way to reach `source`, which removing that would take with it. */
static bool leads_to(const char *target, const char *source)
{
    g_autofree char *one = realpath(target, NULL);
    g_autofree char *other = realpath(source, NULL);

    return g_strcmp0(one, other) == 0;
}

static bool transfer(const Env *env, const char *source, const char *target, Error **error)
{
    g_autofree char *folder = g_path_get_dirname(target);
    bool moves = acts(env->settings, "move");
    bool overwrite = context_bool(env->settings, "overwrite");
    bool exists = disk_exists(target);

    if (exists && leads_to(target, source))
        return error_set(error, ERROR_FAILED, "%s and %s are the same file", source, target);
    bool arrived = exists && g_file_test(target, G_FILE_TEST_IS_REGULAR) && same_content(source, target);

    if (exists && !arrived && !overwrite)
        return error_set(error, ERROR_FAILED,
                         "%s is already there, with other content; move it away, or set \"overwrite\": true",
                         target);
    if (!disk_make_folder(folder, error))
        return false;
    if (moves && !arrived && rename_file(source, target, overwrite))
        return disk_sync_name(target, error) && disk_sync_name(source, error);
    if (moves && !arrived && errno != EXDEV)
        return disk_error("move", source, error);
    return (arrived ? disk_sync_name(target, error) : copy_file(env, source, target, error)) &&
           (!moves || remove_file(source, error));
}

static bool check_targets_differ(const Context *settings, const GPtrArray *files, Error **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (guint i = 0; i < files->len; i++) {
        char *target = target_of(settings, ((const BlobInfo *)files->pdata[i])->name);

        if (!g_hash_table_add(seen, target))
            return error_set(error, ERROR_FAILED, "several files would become %s", target);
    }
    return true;
}

/* A file that is gone is as good as deleted, and as good as moved if it has arrived. */
static bool already_done(const Context *settings, const char *path)
{
    g_autofree char *target = acts(settings, "move") ? target_of(settings, path) : NULL;

    return acts(settings, "delete") || strpbrk(path, "*?") || (target && disk_exists(target));
}

static bool file_run(Env *env, TaskResult *result, Error **error)
{
    const char *path = context_string(env->settings, "path");
    bool deletes = acts(env->settings, "delete");
    g_autoptr(Error) cause = NULL;
    g_autoptr(GPtrArray) files = NULL;

    /* Brackets alone make no pattern here: once "a[1].csv" is deleted, a repeat must not take "a1.csv". */
    if (strpbrk(path, "*?") || disk_exists(path))
        files = blob_list(path, &cause);
    else
        error_raise(&cause, ERROR_NOT_FOUND, "%s: no such file", path);
    if (!files && error_is(cause, ERROR_NOT_FOUND) && already_done(env->settings, path))
        return true;
    if (!files)
        return error_set(error, ERROR_FAILED, "%s", cause->message);
    if (!files_keep_taken(env, files, error))
        return false;
    if (!deletes && !check_targets_differ(env->settings, files, error))
        return false;
    for (guint i = 0; i < files->len; i++, result->written++) {
        const char *source = ((const BlobInfo *)files->pdata[i])->name;
        g_autofree char *target = deletes ? NULL : target_of(env->settings, source);

        if (env_stopping(env))
            return error_set(error, ERROR_STOPPED, "stopped");
        if (deletes ? !remove_file(source, error) : !transfer(env, source, target, error))
            return false;
    }
    return true;
}

static unsigned file_traits(const Context *settings G_GNUC_UNUSED)
{
    return TRAIT_FILES;
}

const TaskType file_task = {{"file", "Deletes, moves or copies files.", SETTINGS, file_check, file_traits},
                            file_run};
