#include "connect/file_bytes.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

enum {
    FINITE_HEAD_BYTES = 64 << 10,
    LIVE_HEAD_BYTES = 512 << 10, /* it is all that inference will see of a live file */
    LARGEST_KEPT_BYTES = 1 << 20,
    PIPE_BYTES = 256 << 10,
    LARGE_PIPE_BYTES = 1 << 20, /* the most that Linux gives any user, by default */
};

/* With the usual 64 KiB, a fast writer and the reader mostly wait for each other. */
static void enlarge_pipe(int descriptor, int wanted_bytes)
{
#ifdef F_SETPIPE_SZ
    int size = fcntl(descriptor, F_GETPIPE_SZ);
    if (size > 0 && size < wanted_bytes) {
        fcntl(descriptor, F_SETPIPE_SZ, wanted_bytes);
    }
#else
    (void)descriptor;
    (void)wanted_bytes;
#endif
}

bool file_bytes_open(FileBytes *bytes, const File *file, Memory *memory, Error *error)
{
    /* Without O_NONBLOCK, opening a FIFO waits for its writer. */
    int descriptor = file->path == NULL
                         ? STDIN_FILENO
                         : open(file->path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (descriptor < 0) {
        return file_error(file, "open", error);
    }
    if (file->is_live) {
        enlarge_pipe(descriptor, PIPE_BYTES);
    }
    if (file->is_live && file->must_not_block_sender) {
        enlarge_pipe(descriptor, LARGE_PIPE_BYTES);
    }
    *bytes = (FileBytes){.file = file, .descriptor = descriptor};
    buffer_init(&bytes->ahead, memory);
    return true;
}

void file_bytes_close(FileBytes *bytes)
{
    if (bytes->file != NULL && bytes->file->path != NULL) {
        close(bytes->descriptor);
    }
    buffer_release(&bytes->ahead);
    *bytes = (FileBytes){.descriptor = -1};
}

bool file_bytes_wait(const FileBytes *bytes, int timeout_ms)
{
    struct pollfd watched = {.fd = bytes->descriptor, .events = POLLIN};
    return poll(&watched, 1, timeout_ms) > 0;
}

/* A regular file is read by position, so that it can be read twice even as standard input. */
static ssize_t read_once(const FileBytes *bytes, char *target, size_t size)
{
    if (!bytes->file->is_live) {
        off_t position = (off_t)(bytes->file->start + bytes->read_bytes);
        return pread(bytes->descriptor, target, size, position);
    }
    if (!file_bytes_wait(bytes, 0)) {
        errno = EAGAIN;
        return -1;
    }
    return read(bytes->descriptor, target, size);
}

static bool read_descriptor(FileBytes *bytes, size_t size, Buffer *text, Error *error)
{
    if (buffer_reserve(text, size + TEXT_PADDING_BYTES) == NULL) {
        return false;
    }
    size_t end = text->length + size;
    while (text->length < end && !bytes->has_ended) {
        ssize_t count = read_once(bytes, text->bytes + text->length, end - text->length);
        if (count > 0) {
            text->length += (size_t)count;
            bytes->read_bytes += (size_t)count;
            bytes->is_within_line = text->bytes[text->length - 1] != '\n';
        } else if (count == 0) {
            bytes->has_ended = true;
            text->bytes[text->length] = '\n';
            text->length += bytes->is_within_line && !bytes->is_binary;
        } else if (errno == EAGAIN && bytes->file->is_live) {
            break;
        } else if (errno != EINTR) {
            return file_error(bytes->file, "read", error);
        }
    }
    memset(text->bytes + text->length, 0, TEXT_PADDING_BYTES);
    return true;
}

static size_t ahead_length(const FileBytes *bytes)
{
    return bytes->ahead.length - bytes->ahead_start;
}

void file_bytes_skip(FileBytes *bytes, size_t size)
{
    bytes->ahead_start += size;
    if (ahead_length(bytes) > 0) {
        return;
    }
    if (bytes->ahead.capacity > LARGEST_KEPT_BYTES) {
        buffer_release(&bytes->ahead);
    }
    buffer_clear(&bytes->ahead);
    bytes->ahead_start = 0;
}

void file_bytes_keep_exact(FileBytes *bytes)
{
    bytes->is_binary = true;
    bytes->ahead.length -= bytes->has_ended && bytes->is_within_line;
}

void file_bytes_abandon(FileBytes *bytes)
{
    bytes->has_ended = true;
    file_bytes_skip(bytes, ahead_length(bytes));
}

bool file_bytes_take(FileBytes *bytes, size_t size, Buffer *text, Error *error)
{
    size_t waiting = ahead_length(bytes) < size ? ahead_length(bytes) : size;
    if (waiting > 0) {
        buffer_append(text, bytes->ahead.bytes + bytes->ahead_start, waiting);
        file_bytes_skip(bytes, waiting);
    }
    return read_descriptor(bytes, size - waiting, text, error);
}

bool file_bytes_give_back(FileBytes *bytes, Buffer *text, size_t length)
{
    size_t excess = text->length - length;
    text->length = length;

    /* While bytes lie ahead, all that was taken came from just before them, and is still there. */
    if (ahead_length(bytes) > 0) {
        bytes->ahead_start -= excess;
        return true;
    }
    buffer_append(&bytes->ahead, text->bytes + length, excess);
    return !bytes->ahead.failed;
}

bool file_bytes_look_ahead(FileBytes *bytes, Head *head, Error *error)
{
    Buffer *ahead = &bytes->ahead;
    size_t size = bytes->file->is_live ? LIVE_HEAD_BYTES : FINITE_HEAD_BYTES;
    size = ahead->length > size ? ahead->length : size;
    size = ahead->length + size > RECORD_MAX_BYTES ? RECORD_MAX_BYTES - ahead->length : size;
    if (!read_descriptor(bytes, size, ahead, error)) {
        return false;
    }
    *head = (Head){bytes->file->name, ahead->bytes, ahead->length, bytes->has_ended};
    return true;
}

void file_bytes_jump(FileBytes *bytes, uint64_t offset, bool is_within_line)
{
    file_bytes_skip(bytes, ahead_length(bytes));
    bytes->read_bytes = offset;
    bytes->is_within_line = is_within_line;
    bytes->has_ended = false;
}

uint64_t file_bytes_offset(const FileBytes *bytes)
{
    bool has_given_line_feed = bytes->has_ended && bytes->is_within_line && !bytes->is_binary;
    return bytes->read_bytes + has_given_line_feed - ahead_length(bytes);
}

uint64_t file_bytes_known_size(const FileBytes *bytes)
{
    return bytes->read_bytes > bytes->file->size ? bytes->read_bytes : bytes->file->size;
}

bool file_bytes_are_spent(const FileBytes *bytes)
{
    return bytes->has_ended && ahead_length(bytes) == 0;
}
