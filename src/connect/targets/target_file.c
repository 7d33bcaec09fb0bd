#include "connect/targets/target_file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "base/hash.h"
#include "connect/targets/file_guard.h"
#include "engine/durable/durable.h"

enum {
    OPEN_PATIENCE_MS = 2000,   /* for a FIFO to get a reader */
    WRITE_PATIENCE_MS = 10000, /* for a reader to take anything */
    PAUSE_MS = 10,
};

static const char *cure_for(int number)
{
    switch (number) {
    case ENOENT:
        return "make its folder first, or correct the path";
    case EACCES:
    case EPERM:
    case EROFS:
        return "choose a file and a folder that you may write to";
    case ENOSPC:
    case EDQUOT:
        return "free some space, or write to another disk";
    case EFBIG:
        return "raise the limit on a file's size, or use the option roll_size";
    case EMFILE:
        return "each target keeps a file open, so raise the limit with ulimit -n";
    case EISDIR:
        return "name a file in that folder";
    case ENXIO:
    case EPIPE:
        return "start the program that reads it first, and keep that running";
    case EAGAIN:
        return "make the program that reads it keep up, or write to a regular file";
    default:
        return "check the path and the device, or write to another file";
    }
}

bool target_file_error(const char *name, int number, Error *error)
{
    char text[128];
    const char *cause = strerror_r(number, text, sizeof text);
    if (number == ENXIO || number == EPIPE) {
        cause = "nothing is reading it";
    } else if (number == EAGAIN) {
        cause = "its reader has stopped taking rows";
    }
    error_set(error, number == ENOENT ? SQLSTATE_UNDEFINED_FILE : SQLSTATE_IO_ERROR,
              "could not write to \"%s\": %s", name, cause);
    return error_hint(error, "%s", cure_for(number));
}

static bool is_interrupted(const TargetFile *file)
{
    return atomic_load(&file->target->engine->is_interrupted);
}

void target_file_init(TargetFile *file, const Target *target, const char *name, const char *path)
{
    *file = (TargetFile){.target = target, .name = name, .path = path, .descriptor = -1};
    buffer_init(&file->unsent, &target->engine->memory);
}

static void close_descriptor(TargetFile *file)
{
    if (file->descriptor >= 0) {
        close(file->descriptor);
        file->descriptor = -1;
    }
}

void target_file_release(TargetFile *file)
{
    close_descriptor(file);
    buffer_release(&file->unsent);
}

/* ---- Opening -------------------------------------------------------------------------------- */

/* What the process itself prints to must be neither emptied nor written at another offset. */
static int inherited_descriptor(const struct stat *status)
{
    if (S_ISREG(status->st_mode) || S_ISSOCK(status->st_mode)) {
        for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++) {
            if (file_is_at_descriptor(status, descriptor)) {
                return descriptor;
            }
        }
    }
    return -1;
}

static int open_path(const TargetFile *file, int patience_ms)
{
    int flags = O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
    int descriptor = open(file->path, flags, 0666);
    for (; descriptor < 0 && errno == ENXIO && patience_ms > 0 && !is_interrupted(file);
         patience_ms -= PAUSE_MS) {
        poll(NULL, 0, PAUSE_MS);
        descriptor = open(file->path, flags, 0666);
    }
    return descriptor;
}

static bool open_within(TargetFile *file, int patience_ms, Error *error)
{
    int inherited = stat(file->path, &file->status) == 0 ? inherited_descriptor(&file->status) : -1;
    file->descriptor =
        inherited >= 0 ? fcntl(inherited, F_DUPFD_CLOEXEC, 0) : open_path(file, patience_ms);
    if (file->descriptor < 0 || fstat(file->descriptor, &file->status) != 0) {
        target_file_error(file->name, errno, error);
        close_descriptor(file);
        return false;
    }
    file->is_seekable = inherited < 0 && S_ISREG(file->status.st_mode);
    file->is_stalled = false;
    buffer_clear(&file->unsent);
    if (!file->is_seekable) {
        buffer_append_text(&file->unsent, target_header(file->target));
    }
    if (file->unsent.failed) {
        close_descriptor(file);
    }
    return !file->unsent.failed;
}

/* Whether the file starts as one of ours would. A header may end in CR LF. */
static bool starts_alike(const TargetFile *file, int descriptor)
{
    bool is_json = file->target->options.style.format == WEIR_JSON_LINES;
    const char *start = is_json ? "{" : target_header(file->target);
    for (off_t offset = 0; start[offset] != '\0'; offset++) {
        char byte = '\n';
        if (pread(descriptor, &byte, 1, offset) < 0 ||
            (byte != start[offset] && !(byte == '\r' && start[offset] == '\n'))) {
            return false;
        }
    }
    return true;
}

static bool refuse_other_contents(const TargetFile *file, Error *error)
{
    const char *header = target_header(file->target);
    if (header[0] == '\0') {
        error_set(error, SQLSTATE_BAD_FILE_FORMAT,
                  "cannot append to \"%s\": it does not hold JSON Lines", file->name);
    } else {
        error_set(error, SQLSTATE_BAD_FILE_FORMAT, "cannot append to \"%s\": its header is not %s",
                  file->name, excerpt_of(header, strlen(header) - 1).text);
    }
    return error_hint(error, "write the same columns in the same format, or name another file");
}

/* Checks that rows can be appended to what is there. */
static bool examine_contents(const TargetFile *file, Error *error)
{
    if (!file->is_seekable || !file->target->options.appends) {
        return true;
    }
    int descriptor = open(file->path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return target_file_error(file->name, errno, error);
    }
    off_t size = lseek(descriptor, 0, SEEK_END);
    bool fits = size <= 0 || starts_alike(file, descriptor);
    close(descriptor);
    return fits || refuse_other_contents(file, error);
}

bool target_file_open(TargetFile *file, Error *error)
{
    return open_within(file, OPEN_PATIENCE_MS, error) && examine_contents(file, error);
}

/* ---- Writing -------------------------------------------------------------------------------- */

/* As write(2), but the signal that may come with a failure never reaches the application. */
static ssize_t write_without_signal(int descriptor, const char *bytes, size_t length)
{
    sigset_t signals;
    sigset_t before;
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &signals, &before);
    ssize_t written = write(descriptor, bytes, length);
    int number = errno;
    if (written < (ssize_t)length) {
        sigtimedwait(&signals, NULL, &(struct timespec){0});
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = number;
    return written;
}

/* Returns 0 or an errno, which is EAGAIN if the reader has stalled. */
static int send_bytes(TargetFile *file, const char *bytes, size_t length, size_t *sent)
{
    int waited_ms = 0;
    for (*sent = 0; *sent < length;) {
        ssize_t written = write_without_signal(file->descriptor, bytes + *sent, length - *sent);
        if (written > 0) {
            *sent += (size_t)written;
            file->is_stalled = false;
            waited_ms = 0;
            continue;
        }
        if (written < 0 && errno != EAGAIN && errno != EINTR) {
            return errno;
        }
        if (file->is_stalled || waited_ms >= WRITE_PATIENCE_MS || is_interrupted(file)) {
            file->is_stalled = true;
            return EAGAIN;
        }
        poll(&(struct pollfd){.fd = file->descriptor, .events = POLLOUT}, 1, PAUSE_MS);
        waited_ms += PAUSE_MS;
    }
    return 0;
}

static int send_text(TargetFile *file, const char *text)
{
    size_t sent;
    return send_bytes(file, text, strlen(text), &sent);
}

/* Whether the bytes before an offset are none, or end a line. */
static bool is_line_start(const TargetFile *file, off_t offset)
{
    char last = '\n';
    int descriptor = offset > 0 ? open(file->path, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor >= 0) {
        bool is_read = pread(descriptor, &last, 1, offset - 1) == 1;
        close(descriptor);
        return !is_read || last == '\n';
    }
    return true;
}

/* A replay cuts back only the files that it comes to, and only those that are the target's alone.
 */
static bool announce(const TargetFile *file, off_t offset, const char *bytes, size_t length)
{
    const Target *target = file->target;
    bool is_split = target->class == &SPLIT_TARGET_CLASS;
    if (length == 0 || !(is_split || target->options.appends) ||
        !folder_is_concluded(target->engine)) {
        return true;
    }
    TentativeWrite write = {file->path, (uint64_t)offset, length, hash_bytes(0, bytes, length),
                            is_split};
    return journal_tentative_write(target->engine, &write);
}

static int append_to_disk(TargetFile *file, const char *bytes, size_t length)
{
    off_t size = lseek(file->descriptor, 0, SEEK_END);
    if (size < 0) {
        return errno;
    }
    size_t sent;
    bool lacks_line_feed = file->may_lack_line_feed && !is_line_start(file, size);
    int number = lacks_line_feed ? send_text(file, "\n") : 0;
    if (number == 0) {
        number = announce(file, size + lacks_line_feed, bytes, length)
                     ? send_bytes(file, bytes, length, &sent)
                     : EIO;
    }
    off_t whole_size = size - (off_t)file->torn_length;
    if (number != 0 && ftruncate(file->descriptor, whole_size) != 0) {
        /* The torn line stays, so let it at least end. */
        send_text(file, "\n");
    }
    file->progress.length =
        number == 0 ? (uint64_t)size + lacks_line_feed + length : (uint64_t)whole_size;
    file->may_lack_line_feed &= number != 0;
    file->torn_length = 0;
    return number;
}

static int put_on_disk(TargetFile *file, const char *bytes, size_t length)
{
    size_t skipped = 0;
    file->progress.is_unsynced = true;
    if (file->progress.replay != REPLAY_NONE) {
        int number = progress_skip(file, bytes, length, &skipped);
        if (number != 0 || skipped == length) {
            return number;
        }
    }
    return append_to_disk(file, bytes + skipped, length - skipped);
}

/* Where the next bytes belong. Returns 0 or an errno. */
static int find_end(TargetFile *file, off_t *end)
{
    if (file->progress.replay == REPLAY_UNCHECKED) {
        int number = progress_check(file);
        if (number != 0) {
            return number;
        }
    }
    *end = file->progress.replay != REPLAY_NONE ? (off_t)file->progress.length
                                                : lseek(file->descriptor, 0, SEEK_END);
    return *end < 0 ? errno : 0;
}

static int begin_on_disk(TargetFile *file)
{
    if (!file->target->options.appends) {
        return file->progress.replay != REPLAY_NONE || ftruncate(file->descriptor, 0) == 0 ? 0
                                                                                           : errno;
    }
    off_t end = 0;
    int number = find_end(file, &end);
    return number != 0 || is_line_start(file, end) ? number : put_on_disk(file, "\n", 1);
}

/* A source may have been opened since the file was, so it is looked for again. */
static bool begin(TargetFile *file, Error *error)
{
    if (!file_guard_check(file->target->engine, file->name, &file->status, error) ||
        !examine_contents(file, error)) {
        return false;
    }
    int number = file->is_seekable ? begin_on_disk(file) : 0;
    file->progress.has_begun = number == 0;
    return number == 0 || target_file_error(file->name, number, error);
}

static int write_to_disk(TargetFile *file, const Buffer *lines)
{
    const char *header = target_header(file->target);
    off_t end = 0;
    int number = find_end(file, &end);
    if (number == 0 && end == 0) {
        file->progress.is_name_safe = false;
        number = put_on_disk(file, header, strlen(header));
    }
    return number != 0 ? number
                       : put_on_disk(file, lines->length > 0 ? lines->bytes : "", lines->length);
}

static int write_to_pipe(TargetFile *file, const Buffer *lines)
{
    Buffer *unsent = &file->unsent;
    size_t sent;
    int number = send_bytes(file, unsent->bytes, unsent->length, &sent);
    if (sent > 0) {
        unsent->length -= sent;
        memmove(unsent->bytes, unsent->bytes + sent, unsent->length);
    }
    if (number == 0) {
        number = send_bytes(file, lines->bytes, lines->length, &sent);
        if (number == EAGAIN) {
            buffer_append(unsent, lines->bytes + sent, lines->length - sent);
        }
    }
    if (unsent->failed || (number != 0 && number != EAGAIN)) {
        close_descriptor(file);
    }
    return number;
}

/* A later line after a gap could never be put in its place. */
static bool fall_behind(const TargetFile *file, int number, Error *error)
{
    Target *target = (Target *)file->target;
    target->is_behind = true;
    engine_notice(target->engine, "make room, and start Weir again",
                  "\"%s\" takes no more rows in this run; the log keeps them for the next",
                  file->name);
    return target_file_error(file->name, number, error);
}

bool target_file_write(TargetFile *file, const Buffer *lines, Error *error)
{
    const Target *target = file->target;
    if (target->is_behind) {
        return true;
    }
    if ((target->gate != NULL && !target->gate(target->engine, error)) ||
        (file->descriptor < 0 && !open_within(file, 0, error)) ||
        (!file->progress.has_begun && !begin(file, error))) {
        return false;
    }
    int number = file->is_seekable ? write_to_disk(file, lines) : write_to_pipe(file, lines);
    if ((number == ENOSPC || number == EDQUOT || number == EFBIG) && file->is_seekable &&
        target->engine->folder != NULL) {
        return fall_behind(file, number, error);
    }
    return number == 0 || target_file_error(file->name, number, error);
}
