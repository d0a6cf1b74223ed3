#include "items/write/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

bool disk_error(const char *verb, const char *path, Error **error)
{
    return error_set(error, ERROR_FAILED, "%s: cannot %s: %s", path, verb, g_strerror(errno));
}

bool disk_exists(const char *path)
{
    struct stat status;

    return lstat(path, &status) == 0;
}

bool disk_sync_name(const char *path, Error **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (fd < 0)
        return disk_error("open", folder, error);
    /* Some network file systems cannot sync a folder, and say EINVAL. */
    bool synced = fsync(fd) == 0 || errno == EINVAL || disk_error("sync", folder, error);

    close(fd);
    return synced;
}

bool disk_make_folder(const char *path, Error **error)
{
    g_autofree char *parent = g_path_get_dirname(path);

    if (!disk_exists(parent) && !disk_make_folder(parent, error))
        return false;
    if (mkdir(path, 0777) == 0)
        return disk_sync_name(path, error);
    return errno == EEXIST || disk_error("create the folder", path, error);
}

bool disk_write(int to, const char *name, const void *bytes, size_t size, Error **error)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(to, (const char *)bytes + done, size - done));

        if (written < 0)
            return disk_error("write", name, error);
        done += (size_t)written;
    }
    return true;
}

bool disk_copy(int to, const char *name, const char *from, int64_t size, Error **error)
{
    int fd = open(from, O_RDONLY | O_CLOEXEC);
    ssize_t copied = 1;

    if (fd < 0)
        return disk_error("open", from, error);
    for (; size > 0 && copied > 0; size -= MAX(copied, 0)) {
        copied = TEMP_FAILURE_RETRY(copy_file_range(fd, NULL, to, NULL, (size_t)size, 0));
        /* That call shares blocks where it can, but does not cross file systems. */
        if (copied < 0)
            copied = TEMP_FAILURE_RETRY(sendfile(to, fd, NULL, (size_t)size));
    }
    if (copied < 0)
        disk_error("write", name, error);
    else if (size > 0)
        error_raise(error, ERROR_FAILED, "%s: is shorter than it was", from);
    close(fd);
    return size == 0;
}

bool disk_finish(int fd, const char *name, bool ok, Error **error)
{
    ok = ok && (fsync(fd) == 0 || disk_error("sync", name, error));
    close(fd);
    return ok;
}
