/*
 * Preloaded into a server, this lets a test steer its syncs through files in its working folder.
 *
 *   sync.count   gets a byte for each sync
 *   sync.hold    while it is there, a sync waits
 *   sync.fail    is removed, and one sync fails
 */
#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

static void count_sync(void)
{
    int file = open("sync.count", O_WRONLY | O_CREAT | O_APPEND, 0600);
    if (file >= 0 && write(file, ".", 1) >= 0) {
        close(file);
    }
}

__attribute__((visibility("default"))) int fdatasync(int fildes)
{
    count_sync();
    while (access("sync.hold", F_OK) == 0) {
        usleep(1000);
    }
    if (unlink("sync.fail") == 0) {
        errno = EIO;
        return -1;
    }
    return (int)syscall(SYS_fdatasync, fildes);
}
