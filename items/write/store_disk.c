/* Destinations in the file system. The parts are in a hidden folder beside the file. */
#include "items/write/disk.h"
#include "items/write/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define WRITEBACK_BYTES ((size_t)8 << 20)
#define PERMISSION_BITS 0777

typedef struct {
    int fd;
    char *path;
    size_t unstarted; /* bytes that the disk has not been asked to take yet */
} DiskPart;

static bool prepare(Destination destination, Error **error)
{
    g_autofree char *folder = staged_path(destination, NULL);
    struct stat status;
    bool exists = lstat(destination.path, &status) == 0;

    if (!exists && errno != ENOENT)
        return disk_error("write", destination.path, error);
    if (exists && !S_ISREG(status.st_mode))
        return error_set(error, ERROR_USAGE, "%s is a %s, which an export would replace; name a plain file",
                         destination.path,
                         S_ISDIR(status.st_mode)   ? "folder"
                         : S_ISLNK(status.st_mode) ? "link"
                                                   : "pipe or a device");
    if (disk_make_folder(folder, error))
        return true;
    error_prefix(error, "%s: ", destination.path);
    return false;
}

/* What replaces a file is open to no more people than that file, from its first byte. */
static int create_like(const char *path, const char *model, Error **error)
{
    struct stat status;
    bool replaces = stat(model, &status) == 0;
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, replaces ? 0600 : 0666);

    if (fd < 0)
        disk_error("create", path, error);
    else if (replaces && fchown(fd, (uid_t)-1, status.st_gid) == 0)
        fchmod(fd, (status.st_mode & PERMISSION_BITS) | 0600);
    else if (replaces)
        fchmod(fd, (status.st_mode & PERMISSION_BITS & ~(mode_t)S_IRWXG) | 0600);
    return fd;
}

static bool explain_missing(const char *path, Error **error)
{
    return disk_exists(path) ||
           error_set(
               error, ERROR_FAILED,
               "%s holds part of this export, and is not there; every worker must see that folder. If it "
               "was deleted, restart the job with --from-start",
               path);
}

static void close_part(void *self)
{
    DiskPart *part = self;

    close(part->fd);
    g_free(part->path);
    g_free(part);
}

static void *open_part(Destination destination, const char *name, Error **error)
{
    g_autofree char *folder = staged_path(destination, NULL);
    g_autofree char *path = staged_path(destination, name);
    int fd = explain_missing(folder, error) ? create_like(path, destination.path, error) : -1;

    if (fd < 0)
        return NULL;
    DiskPart *part = g_new(DiskPart, 1);

    *part = (DiskPart){fd, g_steal_pointer(&path)};
    if (!disk_sync_name(part->path, error))
        g_clear_pointer(&part, close_part);
    return part;
}

static bool append(void *self, const void *bytes, size_t size, Error **error)
{
    DiskPart *part = self;

    /* The disk works while rows still come, which leaves little for the sync to wait for. */
    if (part->unstarted >= WRITEBACK_BYTES) {
        sync_file_range(part->fd, 0, 0, SYNC_FILE_RANGE_WRITE);
        part->unstarted = 0;
    }
    part->unstarted += size;
    return disk_write(part->fd, part->path, bytes, size, error);
}

static bool sync_part(void *self, Error **error)
{
    DiskPart *part = self;

    part->unstarted = 0;
    return fdatasync(part->fd) == 0 || disk_error("sync", part->path, error);
}

static bool append_piece(Destination destination, int fd, const char *name, Piece piece, Error **error)
{
    if (!piece.part)
        return disk_write(fd, name, piece.bytes, (size_t)piece.size, error);
    g_autofree char *path = staged_path(destination, piece.part);

    return explain_missing(path, error) && disk_copy(fd, name, path, piece.size, error);
}

/* Opens the first piece at its end if it is the only part: then nothing need be copied. */
static int open_only_part(const char *path, const Piece *pieces, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        if (pieces[i].part)
            return -1;
    }
    int fd = open(path, O_WRONLY | O_CLOEXEC);

    if (fd < 0 || lseek(fd, 0, SEEK_END) == pieces[0].size)
        return fd;
    close(fd);
    return -1;
}

static bool assemble(Destination destination, const Piece *pieces, size_t count, const char *whole,
                     Error **error)
{
    g_autofree char *path = count > 0 && pieces[0].part ? staged_path(destination, pieces[0].part) : NULL;
    int fd = path ? open_only_part(path, pieces, count) : -1;
    size_t first = fd >= 0;
    bool ok = true;

    if (fd < 0) {
        g_autofree char *unique = g_uuid_string_random();

        g_free(path);
        path = staged_path(destination, unique);
        fd = create_like(path, destination.path, error);
    }
    if (fd < 0)
        return false;
    for (size_t i = first; i < count && ok; i++)
        ok = append_piece(destination, fd, path, pieces[i], error);
    if (disk_finish(fd, path, ok, error))
        return rename(path, whole) == 0 || disk_error("rename", path, error);
    if (first == 0)
        unlink(path);
    return false;
}

static bool mark(const char *path, Error **error)
{
    g_autofree char *folder = g_path_get_dirname(path);

    if (!disk_make_folder(folder, error))
        return false;
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);

    if (fd < 0)
        return disk_error("create", path, error);
    /* One left by an earlier export must not look older than the file. */
    futimens(fd, NULL);
    return disk_finish(fd, path, true, error) && disk_sync_name(path, error);
}

/* The seal says that the whole file was made. If that file is gone from here too, it has been published. */
static bool publish(Destination destination, const char *name, const Piece *pieces, size_t count,
                    Error **error)
{
    g_autofree char *whole = staged_path(destination, name);
    g_autofree char *seal = g_strconcat(whole, ".sealed", NULL);

    if (!disk_exists(seal)) {
        if (!disk_exists(whole) && !assemble(destination, pieces, count, whole, error))
            return false;
        if (!disk_sync_name(whole, error) || !mark(seal, error))
            return false;
    }
    if (disk_exists(whole) && rename(whole, destination.path) != 0)
        return disk_error("replace", destination.path, error);
    return disk_sync_name(destination.path, error);
}

static bool discard(Destination destination, Error **error)
{
    g_autofree char *folder = staged_path(destination, NULL);

    if (!disk_exists(folder))
        return true;
    g_autoptr(GDir) entries = g_dir_open(folder, 0, error);

    if (!entries)
        return false;
    for (const char *name; (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);

        if (unlink(path) != 0 && errno != ENOENT)
            return disk_error("remove", path, error);
    }
    return rmdir(folder) == 0 || errno == ENOENT || disk_error("remove", folder, error);
}

const Store disk_store = {prepare, open_part, append, sync_part, close_part, publish, mark, discard};
