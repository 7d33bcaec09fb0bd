#include "connect/follow/tail.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/steady_clock.h"

enum {
    SHORTEST_HOLE_BYTES = 4, /* fewer zeros can start a wide encoding */
};

/* A failure reads as nothing. */
static size_t read_at(const Tail *tail, uint64_t offset, char *target, size_t size)
{
    ssize_t count =
        TEMP_FAILURE_RETRY(pread(tail->descriptor, target, size, (off_t)(tail->start + offset)));
    return count > 0 ? (size_t)count : 0;
}

static void read_first(Tail *tail)
{
    for (;;) {
        tail->first_length = read_at(tail, 0, tail->first, sizeof tail->first);
        size_t zero_count = 0;
        while (zero_count < tail->first_length && tail->first[zero_count] == '\0') {
            zero_count++;
        }
        if (zero_count < (tail->start > 0 ? 1 : SHORTEST_HOLE_BYTES)) {
            return;
        }
        off_t data = lseek(tail->descriptor, (off_t)(tail->start + zero_count), SEEK_DATA);
        tail->start = data > 0 ? (uint64_t)data : tail->start + zero_count;
    }
}

Tail *tail_hold(const char *path, Memory *memory)
{
    Tail *tail = memory_allocate_zeroed(memory, 1, sizeof *tail);
    if (tail == NULL) {
        errno = ENOMEM;
        return NULL;
    }
    tail->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    int failure = tail->descriptor < 0 ? errno : ENOENT;
    struct stat status;
    if (tail->descriptor < 0 || fstat(tail->descriptor, &status) != 0 || !S_ISREG(status.st_mode)) {
        tail_close(tail);
        errno = failure;
        return NULL;
    }
    tail->inode = status.st_ino;
    return tail;
}

bool tail_begin(Tail *tail)
{
    tail->heard_ms = steady_clock_ms();
    read_first(tail);
    return tail->first_length > 0;
}

Tail *tail_open(const char *path, Memory *memory)
{
    Tail *tail = tail_hold(path, memory);
    if (tail != NULL && !tail_begin(tail)) {
        tail_close(tail);
        errno = ENOENT;
        return NULL;
    }
    return tail;
}

void tail_close(Tail *tail)
{
    if (tail != NULL && tail->descriptor >= 0) {
        close(tail->descriptor);
    }
    memory_free(tail);
}

static bool still_has(const Tail *tail, uint64_t offset, const char *bytes, size_t length)
{
    char now[TAIL_FIRST_BYTES];
    return read_at(tail, offset, now, length) == length && memcmp(now, bytes, length) == 0;
}

bool tail_check(Tail *tail)
{
    tail->is_cut =
        tail->is_cut || !still_has(tail, 0, tail->first, tail->first_length) ||
        !still_has(tail, tail->offset - tail->last_length, tail->last, tail->last_length);
    return !tail->is_cut;
}

static void remember(Tail *tail, const char *bytes, size_t count)
{
    uint64_t end = tail->offset + count;
    if (tail->offset <= tail->first_length && tail->first_length < end) {
        size_t length = end < sizeof tail->first ? (size_t)end : sizeof tail->first;
        memcpy(tail->first + tail->offset, bytes, length - (size_t)tail->offset);
        tail->first_length = length;
    }
    size_t added = count < sizeof tail->last ? count : sizeof tail->last;
    size_t kept = tail->last_length < sizeof tail->last - added ? tail->last_length
                                                                : sizeof tail->last - added;
    memmove(tail->last, tail->last + tail->last_length - kept, kept);
    memcpy(tail->last + kept, bytes + count - added, added);
    tail->last_length = kept + added;
    tail->offset = end;
    tail->heard_ms = steady_clock_ms();
}

ssize_t tail_read(Tail *tail, uint64_t offset, char *target, size_t size)
{
    if (offset != tail->offset) {
        tail->offset = offset;
        tail->last_length = 0;
    }
    ssize_t count = pread(tail->descriptor, target, size, (off_t)(tail->start + offset));
    if (count < 0) {
        return count;
    }
    if (tail_check(tail) && count > 0) {
        remember(tail, target, (size_t)count);
        return count;
    }
    errno = EAGAIN;
    return tail->is_sealed ? 0 : -1;
}

size_t tails_common_start(const Tail *left, const Tail *right)
{
    size_t length =
        left->first_length < right->first_length ? left->first_length : right->first_length;
    return memcmp(left->first, right->first, length) == 0 ? length : 0;
}

bool tail_is_start_of(const Tail *tail, const Tail *whole)
{
    struct stat status;
    if (fstat(tail->descriptor, &status) != 0 || tails_common_start(tail, whole) == 0) {
        return false;
    }
    char end[TAIL_LAST_BYTES];
    uint64_t size = (uint64_t)status.st_size - tail->start;
    size_t length = size < sizeof end ? (size_t)size : sizeof end;
    return read_at(tail, size - length, end, length) == length &&
           still_has(whole, size - length, end, length);
}

bool tail_is_deleted(const Tail *tail)
{
    struct stat status;
    return fstat(tail->descriptor, &status) == 0 && status.st_nlink == 0;
}

/* If more was read than the copy holds, the next check finds it cut, and so ends it. */
void tail_move_to(Tail *tail, Tail *copy)
{
    dup3(copy->descriptor, tail->descriptor, O_CLOEXEC);
    tail->inode = copy->inode;
    tail->is_cut = false;
    tail->has_moved = true;
    tail_close(copy);
}

FileMark tail_mark(const Tail *tail)
{
    return (FileMark){tail->inode, tail->first_length,
                      hash_bytes(0, tail->first, tail->first_length)};
}

bool tail_has_mark(const Tail *tail, FileMark mark)
{
    return mark.length > 0 && mark.length <= tail->first_length &&
           hash_bytes(0, tail->first, mark.length) == mark.hash;
}

bool tail_has_telling_mark(const Tail *tail, FileMark mark)
{
    const char *line_feed =
        tail_has_mark(tail, mark) ? memchr(tail->first, '\n', mark.length) : NULL;
    return line_feed != NULL ? line_feed + 1 < tail->first + mark.length
                             : mark.length == TAIL_FIRST_BYTES && tail_has_mark(tail, mark);
}
