#include "connect/file_bytes.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

enum {
    FINITE_HEAD_BYTES = 64 << 10,
    LIVE_HEAD_BYTES = 512 << 10, /* it is all that inference will see of a live file */
    LARGEST_KEPT_BYTES = 1 << 20,
    INTAKE_BYTES = 64 << 10,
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
    int descriptor = file_descriptor_open(file, error);
    if (descriptor < 0) {
        return false;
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
    file_descriptor_close(bytes->file, bytes->descriptor);
    unwrapper_release(&bytes->unwrapper);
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
    const File *file = bytes->file;
    if (!file->is_live) {
        return pread(bytes->descriptor, target, size, (off_t)(file->start + bytes->raw_bytes));
    }
    if (file->tail != NULL) {
        return tail_read(file->tail, bytes->raw_bytes, target, size);
    }
    if (!file_bytes_wait(bytes, 0)) {
        errno = EAGAIN;
        return -1;
    }
    return read(bytes->descriptor, target, size);
}

/* What one read gives. With no bytes, the file has ended or has none for now. */
typedef struct Portion {
    size_t count;
    bool is_end;
} Portion;

static bool read_raw(FileBytes *bytes, char *target, size_t size, Portion *portion, Error *error)
{
    ssize_t count = TEMP_FAILURE_RETRY(read_once(bytes, target, size));
    *portion = (Portion){count > 0 ? (size_t)count : 0, count == 0};
    bytes->raw_bytes += portion->count;
    return count >= 0 || (errno == EAGAIN && bytes->file->is_live) ||
           file_error(bytes->file, "read", error);
}

static bool read_unwrapped(FileBytes *bytes, char *target, size_t size, Portion *portion,
                           Error *error)
{
    Unwrapper *unwrapper = &bytes->unwrapper;
    for (;;) {
        if (!unwrapper_take(unwrapper, target, size, &portion->count, error)) {
            return false;
        }
        portion->is_end = portion->count == 0 && unwrapper_has_ended(unwrapper);
        if (portion->count > 0 || portion->is_end) {
            return true;
        }
        Basin *intake = unwrapper_intake(unwrapper);
        char *room = buffer_reserve(&intake->bytes, INTAKE_BYTES);
        Portion raw;
        if (room == NULL || !read_raw(bytes, room, INTAKE_BYTES, &raw, error)) {
            return false;
        }
        intake->bytes.length += raw.count;
        intake->has_ended = raw.is_end;
        if (raw.count == 0 && !raw.is_end) {
            return true;
        }
    }
}

/* What is inside a wrapping cannot be jumped over, and is read to be dropped. */
static bool read_portion(FileBytes *bytes, char *target, size_t size, Portion *portion,
                         Error *error)
{
    if (!file_bytes_are_wrapped(bytes)) {
        return read_raw(bytes, target, size, portion, error);
    }
    while (bytes->unwanted_bytes > 0) {
        size_t part = bytes->unwanted_bytes < size ? (size_t)bytes->unwanted_bytes : size;
        if (!read_unwrapped(bytes, target, part, portion, error)) {
            return false;
        }
        if (portion->count == 0) {
            return true;
        }
        bytes->unwanted_bytes -= portion->count;
    }
    return read_unwrapped(bytes, target, size, portion, error);
}

static bool has_given_line_feed(const FileBytes *bytes)
{
    return bytes->has_ended && bytes->is_within_line && !bytes->is_binary &&
           !file_is_snapshot(bytes->file);
}

static bool read_descriptor(FileBytes *bytes, size_t size, Buffer *text, Error *error)
{
    if (buffer_reserve(text, size + TEXT_PADDING_BYTES) == NULL) {
        return false;
    }
    size_t end = text->length + size;
    while (text->length < end && !bytes->has_ended) {
        Portion portion;
        if (!read_portion(bytes, text->bytes + text->length, end - text->length, &portion, error)) {
            return false;
        }
        if (portion.count > 0) {
            text->length += portion.count;
            bytes->read_bytes += portion.count;
            bytes->is_within_line = text->bytes[text->length - 1] != '\n';
        } else if (portion.is_end) {
            bytes->has_ended = true;
            text->bytes[text->length] = '\n';
            text->length += has_given_line_feed(bytes);
        } else {
            break;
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

bool file_bytes_unwrap(FileBytes *bytes, Wrapping wrapping, Error *error)
{
    bytes->ahead.length -= has_given_line_feed(bytes);
    bool has_ended = bytes->has_ended;
    bytes->read_bytes = 0;
    bytes->is_within_line = false;
    bytes->has_ended = false;
    return unwrapper_add(&bytes->unwrapper, wrapping, bytes->file->name, &bytes->ahead, has_ended,
                         error);
}

void file_bytes_keep_exact(FileBytes *bytes)
{
    bytes->ahead.length -= has_given_line_feed(bytes);
    bytes->is_binary = true;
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
    *head = (Head){bytes->file->name,
                   ahead->bytes,
                   ahead->length,
                   bytes->has_ended,
                   bytes->unwrapper.innermost,
                   file_is_snapshot(bytes->file)};
    return true;
}

void file_bytes_jump(FileBytes *bytes, uint64_t offset, bool is_within_line)
{
    uint64_t here = file_bytes_offset(bytes);
    if (file_bytes_are_wrapped(bytes) && offset <= bytes->read_bytes) {
        file_bytes_skip(bytes, offset > here ? (size_t)(offset - here) : 0);
        return;
    }
    file_bytes_skip(bytes, ahead_length(bytes));
    if (file_bytes_are_wrapped(bytes)) {
        bytes->unwanted_bytes = offset - bytes->read_bytes;
    } else {
        bytes->raw_bytes = offset;
    }
    bytes->read_bytes = offset;
    bytes->is_within_line = is_within_line;
    bytes->has_ended = false;
}

uint64_t file_bytes_offset(const FileBytes *bytes)
{
    return bytes->read_bytes + has_given_line_feed(bytes) - ahead_length(bytes);
}

uint64_t file_bytes_known_size(const FileBytes *bytes)
{
    uint64_t size =
        file_bytes_are_wrapped(bytes) || bytes->file->tail != NULL ? 0 : bytes->file->size;
    return bytes->read_bytes > size ? bytes->read_bytes : size;
}

bool file_bytes_are_spent(const FileBytes *bytes)
{
    return bytes->has_ended && ahead_length(bytes) == 0;
}
