#include "cli/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/system.h"

enum {
    MEMORY_BYTES = 1024 * 1024,
    READ_BYTES = 64 * 1024,
};

void spool_init(Spool *spool, Memory *memory)
{
    spool->descriptor = -1;
    buffer_init(&spool->newest, memory);
}

void spool_release(Spool *spool)
{
    if (spool->descriptor >= 0) {
        close(spool->descriptor);
        spool->descriptor = -1;
    }
    buffer_release(&spool->newest);
}

static const char *temporary_directory(void)
{
    const char *directory = getenv("TMPDIR");
    return directory != NULL && directory[0] != '\0' ? directory : "/tmp";
}

static bool fail(Error *error, int error_number)
{
    error_set(error, SQLSTATE_IO_ERROR, "cannot keep a result in a temporary file in \"%s\": %s",
              temporary_directory(), strerror(error_number));
    return error_hint(error, "a result waits there until the ones before it end; "
                             "TMPDIR names another folder");
}

static bool create_file(Spool *spool, Error *error)
{
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/weir-XXXXXX", temporary_directory()) >= PATH_MAX) {
        return fail(error, ENAMETOOLONG);
    }
    spool->descriptor = mkostemp(path, O_CLOEXEC);
    if (spool->descriptor < 0) {
        return fail(error, errno);
    }
    unlink(path);
    return true;
}

static bool move_to_file(Spool *spool, Error *error)
{
    if (spool->descriptor < 0 && !create_file(spool, error)) {
        return false;
    }
    int error_number = system_write(spool->descriptor, spool->newest.bytes, spool->newest.length);
    buffer_clear(&spool->newest);
    return error_number == 0 || fail(error, error_number);
}

bool spool_write(Spool *spool, const char *bytes, size_t length, Error *error)
{
    buffer_append(&spool->newest, bytes, length);
    if (spool->newest.failed) {
        return false;
    }
    return spool->newest.length < MEMORY_BYTES || move_to_file(spool, error);
}

static bool copy_file(int descriptor, Output *output, Error *error)
{
    char bytes[READ_BYTES];
    off_t offset = 0;
    while (output->error_number == 0) {
        ssize_t length = pread(descriptor, bytes, sizeof bytes, offset);
        if (length > 0) {
            output_write(output, bytes, (size_t)length);
            offset += length;
        } else if (length == 0) {
            break;
        } else if (errno != EINTR) {
            return fail(error, errno);
        }
    }
    return true;
}

bool spool_drain(Spool *spool, Output *output, Error *error)
{
    if (spool->descriptor >= 0 && !copy_file(spool->descriptor, output, error)) {
        return false;
    }
    output_write(output, spool->newest.bytes, spool->newest.length);
    spool_release(spool);
    return true;
}
