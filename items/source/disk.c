/* Inputs in the file system. */
#include "items/source/source_type.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#define STAMP_SIZE 128

typedef struct {
    int fd;
    char *name;
    char *stamp;
} File;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(DIR, closedir)

static void stamp_format(const struct stat *status, char stamp[STAMP_SIZE])
{
    g_snprintf(stamp, STAMP_SIZE, "%jd:%jd.%09ld:%jd.%09ld:%ju", (intmax_t)status->st_size,
               (intmax_t)status->st_mtim.tv_sec, status->st_mtim.tv_nsec, (intmax_t)status->st_ctim.tv_sec,
               status->st_ctim.tv_nsec, (uintmax_t)status->st_ino);
}

static bool system_error(const char *name, Error **error)
{
    bool missing = errno == ENOENT || errno == ENOTDIR;

    return error_set(error, missing ? ERROR_NOT_FOUND : ERROR_FAILED, "%s: %s", name,
                     missing ? "no such file" : g_strerror(errno));
}

static bool add_file(GPtrArray *list, const char *name, Error **error)
{
    struct stat status;
    char stamp[STAMP_SIZE];

    if (stat(name, &status) != 0)
        return system_error(name, error);
    if (S_ISDIR(status.st_mode))
        return error_set(error, ERROR_USAGE, "%s is a folder; name a file, or a pattern such as \"%s/*.csv\"",
                         name, name);
    if (!S_ISREG(status.st_mode))
        return error_set(error, ERROR_USAGE,
                         "%s is a pipe or a device, which could not be read again after a failure; "
                         "save its content to a file first",
                         name);
    if (!g_utf8_validate(name, -1, NULL))
        return error_set(error, ERROR_USAGE, "%s: the name is not UTF-8; rename the file", name);
    stamp_format(&status, stamp);
    blob_list_add(list, name, stamp, status.st_size);
    return true;
}

/* After a call within `folder` has failed: whether that only means that nothing is there. */
static bool is_absent(const char *folder, Error **error)
{
    return errno == ENOENT || errno == ENOTDIR ||
           error_set(error, ERROR_FAILED,
                     "%s: this folder cannot be read (%s), and may hold files that the pattern matches; make "
                     "it readable, or narrow the pattern",
                     *folder ? folder : ".", g_strerror(errno));
}

static bool add_matches(GPtrArray *list, const char *folder, const char *pattern, Error **error);

/* `rest` is what the pattern has after this name: nothing, or a slash and more. */
static bool add_entry(GPtrArray *list, const char *folder, const char *name, const char *rest, Error **error)
{
    g_autofree char *path = g_strconcat(folder, name, *rest ? "/" : "", NULL);
    struct stat status;

    if (*rest)
        return add_matches(list, path, rest + 1, error);
    if (lstat(path, &status) != 0)
        return is_absent(folder, error);
    return g_file_test(path, G_FILE_TEST_IS_DIR) || add_file(list, path, error);
}

/* glob(3) passes over a folder that it cannot search, and over one whose listing breaks off. */
static bool add_matches(GPtrArray *list, const char *folder, const char *pattern, Error **error)
{
    const char *rest = strchrnul(pattern, '/');
    g_autofree char *part = g_strndup(pattern, (size_t)(rest - pattern));

    if (!strpbrk(part, "*?[\\"))
        return add_entry(list, folder, part, rest, error);
    g_autoptr(DIR) listing = opendir(*folder ? folder : ".");

    while (listing) {
        errno = 0;
        const struct dirent *entry = readdir(listing);

        if (!entry)
            break;
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 &&
            fnmatch(part, entry->d_name, FNM_PERIOD) == 0 &&
            !add_entry(list, folder, entry->d_name, rest, error))
            return false;
    }
    return errno == 0 || is_absent(folder, error);
}

/* The leading folders that exist stand for themselves, whatever their names hold. */
static size_t existing_folders(const char *path)
{
    const char *rest = path;

    for (const char *slash; (slash = strchr(rest, '/')); rest = slash + 1) {
        g_autofree char *folder = g_strndup(path, (size_t)(slash + 1 - path));

        if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
            break;
    }
    return (size_t)(rest - path);
}

static bool list_files(GPtrArray *list, const char *path, Error **error)
{
    if (!strpbrk(path, "*?[") || g_file_test(path, G_FILE_TEST_EXISTS))
        return add_file(list, path, error);
    g_autofree char *folder = g_strndup(path, existing_folders(path));

    return add_matches(list, folder, path + strlen(folder), error) &&
           (list->len > 0 || error_set(error, ERROR_NOT_FOUND, "%s: no file matches", path));
}

static bool check_file(void *self, Error **error)
{
    const File *file = self;
    struct stat status;
    char stamp[STAMP_SIZE];

    if (fstat(file->fd, &status) != 0)
        return system_error(file->name, error);
    stamp_format(&status, stamp);
    return strcmp(stamp, file->stamp) == 0 ||
           error_set(error, ERROR_FAILED,
                     "%s changed while it was being read; wait until it is complete, then run the job again",
                     file->name);
}

static void *open_file(const char *name, const char *stamp, Error **error)
{
    /* Without O_NONBLOCK, a pipe that took the file's place would block for ever. */
    int fd = open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    if (fd < 0) {
        system_error(name, error);
        return NULL;
    }
    return g_memdup2(&(File){fd, g_strdup(name), g_strdup(stamp)}, sizeof(File));
}

static ssize_t read_file(void *self, int64_t offset, void *into, size_t size, int64_t until G_GNUC_UNUSED,
                         Error **error)
{
    const File *file = self;
    ssize_t got = TEMP_FAILURE_RETRY(pread(file->fd, into, size, offset));

    return (got >= 0 ? check_file(self, error) : system_error(file->name, error)) ? got : -1;
}

static void close_file(void *self)
{
    File *file = self;

    close(file->fd);
    g_free(file->name);
    g_free(file->stamp);
    g_free(file);
}

const SourceType disk_source = {"", false, list_files, open_file, read_file, check_file, close_file};
