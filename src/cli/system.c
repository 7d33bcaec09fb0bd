#include "cli/system.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

int system_write(int descriptor, const char *bytes, size_t length)
{
    while (length > 0) {
        ssize_t written = write(descriptor, bytes, length);
        if (written >= 0) {
            bytes += written;
            length -= (size_t)written;
        } else if (errno == EAGAIN) {
            struct pollfd target = {.fd = descriptor, .events = POLLOUT};
            poll(&target, 1, -1);
        } else if (errno != EINTR) {
            return errno;
        }
    }
    return 0;
}

void system_hold_standard_descriptors(void)
{
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++) {
        if (fcntl(descriptor, F_GETFD) < 0) {
            /* Opened the wrong way round, so that using it still fails. */
            open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY);
        }
    }
}

/* The file holds a quota and its period, or "max" for no quota. */
static long cores_within_quota(void)
{
    int descriptor = open("/sys/fs/cgroup/cpu.max", O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return LONG_MAX;
    }
    char text[64] = {0};
    ssize_t length = read(descriptor, text, sizeof text - 1);
    close(descriptor);

    char *rest;
    long quota = strtol(text, &rest, 10);
    long period = strtol(rest, NULL, 10);
    if (length <= 0 || quota <= 0 || period <= 0) {
        return LONG_MAX;
    }
    return (quota + period - 1) / period;
}

long system_usable_cores(void)
{
    cpu_set_t allowed;
    long cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                     ? CPU_COUNT(&allowed)
                     : sysconf(_SC_NPROCESSORS_ONLN);
    if (cores <= 1) {
        return 1;
    }
    long quota = cores_within_quota();
    return quota < cores ? quota : cores;
}
