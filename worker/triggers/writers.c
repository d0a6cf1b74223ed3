#include "worker/triggers/writers.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <signal.h>
#include <sys/vfs.h>
#include <unistd.h>

/* These refuse a lease whenever their server has not granted them one. */
static bool is_remote(int fd)
{
    struct statfs system;

    if (fstatfs(fd, &system) != 0)
        return true;
    unsigned type = (unsigned)system.f_type;

    return type == NFS_SUPER_MAGIC || type == CIFS_SUPER_MAGIC || type == SMB2_SUPER_MAGIC;
}

bool file_is_being_written(const char *path, bool guess)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
    bool written = guess;

    if (fd < 0)
        return guess;
    /* A writer that comes while we hold the lease sends us a signal: let it be one that is ignored. */
    if (!is_remote(fd) && fcntl(fd, F_SETSIG, SIGURG) == 0) {
        if (fcntl(fd, F_SETLEASE, F_RDLCK) == 0) {
            fcntl(fd, F_SETLEASE, F_UNLCK);
            written = false;
        } else if (errno == EAGAIN) {
            written = true;
        }
    }
    close(fd);
    return written;
}
