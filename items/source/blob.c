/* Blobs in the file system; those in buckets are handed on. */
#include "items/source/blob.h"

#include "core/path.h"
#include "items/s3/objects.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#define STAMP_SIZE 128

struct Blob {
    int fd;
    char *name;
    char *stamp;
    S3Reader *object; /* instead of the rest */
};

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

static void info_free(void *data)
{
    BlobInfo *info = data;

    g_free(info->name);
    g_free(info->stamp);
    g_free(info);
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
    BlobInfo info = {g_strdup(name), g_strdup(stamp), status.st_size};

    g_ptr_array_add(list, g_memdup2(&info, sizeof info));
    return true;
}

/* The path as a pattern in which the leading folders that exist stand for themselves. */
static char *pattern_of(const char *path)
{
    GString *pattern = g_string_new(NULL);
    const char *rest = path;

    for (const char *slash; (slash = strchr(rest, '/'));) {
        g_autofree char *folder = g_strndup(path, (size_t)(slash + 1 - path));

        if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
            break;
        for (; rest <= slash; rest++)
            g_string_append_printf(pattern, strchr("*?[\\", *rest) ? "\\%c" : "%c", *rest);
    }
    return g_string_free(g_string_append(pattern, rest), FALSE);
}

static int by_name(const void *a, const void *b)
{
    return strcmp((*(BlobInfo *const *)a)->name, (*(BlobInfo *const *)b)->name);
}

static int fails_listing(const char *folder G_GNUC_UNUSED, int reason)
{
    return reason != ENOENT && reason != ENOTDIR;
}

static bool add_matches(GPtrArray *list, const char *path, Error **error)
{
    g_autofree char *pattern = pattern_of(path);
    glob_t found = {0};
    int result = glob(pattern, GLOB_NOSORT | GLOB_MARK, fails_listing, &found);
    bool ok = result == 0 || result == GLOB_NOMATCH ||
              error_set(error, ERROR_FAILED, "%s: a folder on this path cannot be read", path);

    for (size_t i = 0; ok && i < found.gl_pathc; i++)
        ok = g_str_has_suffix(found.gl_pathv[i], "/") || add_file(list, found.gl_pathv[i], error);
    globfree(&found);
    g_ptr_array_sort(list, by_name);
    return ok && (list->len > 0 || error_set(error, ERROR_NOT_FOUND, "%s: no file matches", path));
}

GPtrArray *blob_list_new(void)
{
    return g_ptr_array_new_with_free_func(info_free);
}

GPtrArray *blob_list(const char *path, Error **error)
{
    g_autoptr(GPtrArray) list = blob_list_new();

    if (path_is_url(path))
        return s3_add_matches(list, path, error) ? g_steal_pointer(&list) : NULL;
    bool literal = !strpbrk(path, "*?[") || g_file_test(path, G_FILE_TEST_EXISTS);

    return (literal ? add_file : add_matches)(list, path, error) ? g_steal_pointer(&list) : NULL;
}

Blob *blob_open(const char *name, const char *stamp, Error **error)
{
    if (path_is_url(name))
        return g_memdup2(&(Blob){.object = s3_reader_new(name, stamp)}, sizeof(Blob));
    /* Without O_NONBLOCK, a pipe that took the file's place would block for ever. */
    int fd = open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    if (fd < 0) {
        system_error(name, error);
        return NULL;
    }
    g_autoptr(Blob) blob = g_new(Blob, 1);

    *blob = (Blob){fd, g_strdup(name), g_strdup(stamp)};
    return blob_check(blob, error) ? g_steal_pointer(&blob) : NULL;
}

void blob_close(Blob *blob)
{
    if (blob->object)
        s3_reader_free(blob->object);
    else
        close(blob->fd);
    g_free(blob->name);
    g_free(blob->stamp);
    g_free(blob);
}

ssize_t blob_read(Blob *blob, int64_t offset, void *into, size_t size, Error **error)
{
    if (blob->object)
        return s3_read(blob->object, offset, into, size, error);
    ssize_t got = TEMP_FAILURE_RETRY(pread(blob->fd, into, size, offset));

    return (got >= 0 ? blob_check(blob, error) : system_error(blob->name, error)) ? got : -1;
}

bool blob_check(Blob *blob, Error **error)
{
    struct stat status;
    char stamp[STAMP_SIZE];

    if (blob->object)
        return true;
    if (fstat(blob->fd, &status) != 0)
        return system_error(blob->name, error);
    stamp_format(&status, stamp);
    return strcmp(stamp, blob->stamp) == 0 ||
           error_set(error, ERROR_FAILED,
                     "%s changed while it was being read; wait until it is complete, then run the job again",
                     blob->name);
}
